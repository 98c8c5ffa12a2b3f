// The drawing from a cause to its impact.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, PHONE } from "./page.js";
import { DEMO, outage, run } from "./reports.js";

/** The boxes of the first branch, from the cause outwards. */
const BRANCH = [1, 2, 3, 4].map(
  (depth) => `.tree${" > li:first-child > ul".repeat(depth - 1)} > li:first-child > .step`,
);

test("hundreds of symptoms are counted, and the branches that reach furthest are drawn", async (t) => {
  const drawings = [];
  for (const scripts of [true, false]) {
    const page = await open(t, outage(300), { scripts });
    assert.deepEqual(await page.texts(".stages li"), ["1 Node", "300 workloads", "2 Services", "1 Ingress"]);
    const places = ["Node", "Deployment in team-300", "Service in team-300", "Ingress in team-300"];
    assert.deepEqual(await page.texts(BRANCH.map((step) => `${step} small:first-child`).join()), places);
    const boxes = await Promise.all(BRANCH.map((step) => page.box(step)));
    assert.ok(boxes.slice(1).every(({ left, top }, before) => left > boxes[before].right && top === boxes[before].top));
    assert.ok((await page.box(".chain")).height < 600);
    drawings.push(await page.texts(".step, .chain .more"));
  }
  assert.deepEqual(drawings[0], drawings[1]);
  assert.match(drawings[0].join(), /Not drawn: 294 more findings/);
});

test("on a phone each step stands under its cause", async (t) => {
  const page = await open(t, outage(300), { viewport: PHONE });
  const boxes = await Promise.all(BRANCH.map((step) => page.box(step)));
  assert.ok(boxes.slice(1).every(({ left, top }, before) => left > boxes[before].left && top >= boxes[before].bottom));
  assert.ok(boxes.every(({ left, right }) => right < PHONE.width && right - left > 180));
});

test("the chain and the title follow the filter, and a step leads to its finding", async (t) => {
  const page = await open(t, outage(300));
  await page.click(BRANCH[1]);
  assert.match(await page.text(".target .confirm"), /team-300 /);
  await page.filter({ namespace: "team-299" });
  assert.deepEqual(await page.texts(".stages li"), ["1 Node", "1 workload", "1 Service"]);
  assert.deepEqual(await page.texts(".step b"), ["worker-3", "app-299", "app-299"]);
  assert.match(await page.text("h3"), /affects 1 workload and 1 Service\)$/);
});

test("a Service that is linked straight to the node is drawn behind its workload", async (t) => {
  const page = await open(t, run("scan", DEMO, "-o", "html"), { fragment: "#?check=node-not-ready" });
  const kinds = await page.texts(BRANCH.map((step) => `${step} small:first-child`).join());
  assert.deepEqual(
    kinds.slice(0, 4).map((place) => place.split(" ")[0]),
    ["Node", "StatefulSet", "Service", "Ingress"],
  );
});
