// The buttons that copy a ticket.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./page.js";
import { finding, outage, render, report, spread, threeClusters, withMissingCluster } from "./reports.js";

test("the buttons copy what the ticket formats print", async (t) => {
  const page = await open(t, spread(6, 2));
  const second = report([1, 3, 5].map((number) => finding(number, 1)));
  const press = (/** @type {number} */ button) => page.click(`.cause:nth-child(2) [data-copy='${button}']`);
  for (const [button, format] of ["markdown", "jira"].entries()) {
    assert.equal(await page.copiedBy(() => press(button)), render(format, second));
  }
  await page.allowClipboard("denied");
  await press(0);
  await page.tab.waitForSelector("dialog[open]");
  assert.equal(await page.tab.$eval("textarea", (area) => area.value), render("markdown", second));
});

test("a ticket that is copied under a namespace filter has nothing of other namespaces", async (t) => {
  // Every finding is related to team-0.
  const page = await open(t, report([1, 2, 3].map((number) => finding(number, 0))));
  await page.filter({ namespace: "team-3" });
  const ticket = await page.ticket();
  assert.match(ticket, /kubectl get deployment\/app-0 -n team-3/);
  assert.doesNotMatch(ticket, /team-[12]/);
});

test("a ticket that is copied under a cluster filter has no version or read error of other clusters", async (t) => {
  const page = await open(t, render("html", ...threeClusters()));
  await page.filter({ cluster: "prod" });
  const ticket = await page.ticket();
  assert.match(ticket, /v1\.31\.0/);
  assert.doesNotMatch(ticket, /v1\.3[02]\.0|forbidden|stage|team-2\d/);
});

test("a ticket about the only cluster that was scanned has nothing of the missing ones", async (t) => {
  const ticket = await (await open(t, withMissingCluster())).ticket();
  assert.match(ticket, /team-1/);
  assert.doesNotMatch(ticket, /edge|incomplete/);
});

test("a filtered ticket has the title that is on screen", async (t) => {
  const source = outage(5);
  source.findings[2].subject.kind = "[x](y)";
  const page = await open(t, source, { fragment: "#?namespace=team-1" });
  const [title, ticket] = [await page.text("h3"), await page.ticket()];
  assert.match(title, /affects 1 workload/);
  assert.equal(ticket.split("\n")[0], `# ${title}`);
  await page.visit("#?namespace=team-2");
  assert.doesNotMatch((await page.ticket()).split("\n")[0], /\[x\]\(y\)/);
});
