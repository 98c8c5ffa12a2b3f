// Links to causes and findings, also from earlier reports.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./page.js";
import { finding, report, spread } from "./reports.js";

/** The link that the first release gave to the cause of `finding(_, 99)`. */
const LINK = "#cause-aeb30313cd025971";

test("a link leads to its cause in a later report, however low it ranks", async (t) => {
  const page = await open(t, spread(300, 300));
  assert.doesNotMatch(await page.text(".subject"), /app-99/);
  await page.visit(LINK);
  assert.equal(await page.text(".target .subject"), "Deployment team-99/app-99");
  assert.ok((await page.box(".target")).isInView);
  await page.click("#index a");
  assert.ok((await page.box(".cause:first-child.target")).isInView);
});

test("a link to a cause that is now resolved leads to its row, with scripts off too", async (t) => {
  for (const findings of [[], spread(20, 20).findings]) {
    for (const scripts of [true, false]) {
      const page = await open(t, report(findings, { resolved: [finding(99, 99)] }), { scripts, fragment: LINK });
      const row = `#resolved ${scripts ? ".target" : ":target"}`;
      assert.match(await page.text(row), /team-99\/app-99/);
      assert.ok((await page.box(row)).isInView);
    }
  }
});

test("a link to a cause that is now a symptom leads to that finding", async (t) => {
  const cause = finding(0, 0);
  const page = await open(t, report([cause, finding(99, 99, { causedBy: cause.id })]), { fragment: LINK });
  assert.match(await page.text(".symptoms .target .confirm"), /team-99/);
});

test("a link to what the report lacks gives a notice", async (t) => {
  for (const source of [report([]), spread(20, 20)]) {
    const page = await open(t, source);
    assert.equal(await page.text("#notice"), "");
    for (const link of [LINK, "#finding-00000000"]) {
      await page.visit(link);
      assert.match(await page.text("#notice"), /is not in this report/);
      assert.ok((await page.box("#notice")).isInView);
    }
  }
});

test("a short id leads to its finding, behind Show more and past a filter", async (t) => {
  const source = spread(300, 1);
  const id = source.findings[250].id.slice(0, 8);
  const page = await open(t, source, { fragment: `#finding-${id}?namespace=team-1` });
  assert.equal(await page.text(".target .id"), id);
  assert.match(await page.text(".target .confirm"), /team-250 /);
  assert.ok((await page.box(".target")).isInView);
});

test("a link on the page keeps the filters, and Back undoes one that sets a filter", async (t) => {
  const page = await open(t, spread(12, 3), { fragment: "#?namespace=team-1*" });
  await page.click("#index a");
  assert.match(await page.tab.evaluate(() => location.hash), /^#cause-\w+\?namespace=team-1\*$/);
  await page.click("[data-count=high] a");
  assert.equal(await page.tab.evaluate(() => location.hash), "#findings?severity=high&namespace=team-1*");
  await page.tab.evaluate(() => history.back());
  await page.tab.waitForSelector(".cause.target");
  assert.equal(await page.tab.$eval("select", (severity) => severity.value), "");
  assert.equal((await page.texts(".subject")).length, 3);
});

test("a link that filters for a cluster which the report lacks shows nothing", async (t) => {
  const page = await open(t, spread(2, 2), { fragment: "#?cluster=gone" });
  assert.equal(await page.text("#status"), "No open finding matches. This report has no cluster named gone.");
  assert.match(await page.text("[name=cluster]"), /gone/);
});

test("a count leads to its list although the filters hide that", async (t) => {
  const source = report(spread(20, 20).findings, { resolved: [finding(99, 99)] });
  const page = await open(t, source, { fragment: "#?namespace=team-1" });
  await page.click("[data-count=resolved] a");
  assert.match(await page.text("#resolved .subject"), /team-99/);
  assert.ok((await page.box("#resolved")).isInView);
});
