// Reading the page on paper, on a phone, by keyboard, with assistive tools and without scripts.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { open, PHONE } from "./page.js";
import { cluster, DEMO, finding, fleet, range, render, report, run, saved, spread, threeClusters } from "./reports.js";

const demo = run("scan", DEMO, "-o", "html");

/** @param {string} text */
const commandsIn = (text) => new Set(text.match(/kubectl get deployment\/\S+ -n team-\d+/g)).size;

test("paper has the details of every finding that the filter keeps, and states the filter", async (t) => {
  // More causes, and more findings of one, than the screen shows at first.
  const page = await open(t, report(range(80).map((each) => finding(each, Math.max(each, 20)))));
  const whole = await page.printed();
  assert.equal(commandsIn(whole), 80);
  assert.doesNotMatch(whole, /Show more|Filtered/);
  assert.equal((await page.texts(".finding")).length, 60);
  await page.filter({ namespace: "team-1*" });
  const filtered = await page.printed();
  assert.equal(commandsIn(filtered), 11);
  assert.match(filtered, /Filtered by namespace: team-1\*/);
  assert.equal(commandsIn(await (await open(t, spread(8, 2), { scripts: false })).printed()), 8);
});

test("a matrix of long taints fits the paper", async (t) => {
  const roles = ["control-plane", "infrastructure", "storage", "accelerator"];
  const groups = roles.map((role) => ({
    taints: [`node-role.kubernetes.io/${role}=reserved:NoSchedule`],
    nodes: 3,
    examples: [],
  }));
  const rows = range(4).map((row) => ({
    daemonSets: [`openshift-cluster-node-tuning-operator/tuned-${row}`],
    cells: range(4).map((column) => (column === row ? "keptOff" : "runs")),
  }));
  const source = { ...spread(1, 1), clusters: [cluster({ taintMatrix: { groups, rows } })] };
  const paper = { width: 718, height: 1000 };
  const page = await open(t, source, { viewport: paper });
  await page.tab.emulateMediaType("print");
  assert.ok((await page.box("#grids table")).right <= paper.width);
  const printed = (await page.printed()).replace(/[ -]/g, "");
  for (const { taints } of groups) assert.ok(printed.includes(taints[0].replaceAll("-", "")), taints[0]);
});

test("on a phone, the first column of a matrix stays while the others scroll", async (t) => {
  const page = await open(t, demo, { viewport: PHONE });
  const lefts = () => Promise.all(["th", "td"].map(async (cell) => (await page.box(`#grids tbody ${cell}`)).left));
  const before = await lefts();
  await page.tab.$eval("#grids .scrolls", (matrix) => matrix.scrollBy(200, 0));
  assert.deepEqual(await lefts(), [before[0], before[1] - 200]);
  assert.equal(await page.tab.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
});

test("the keyboard alone copies each command, and goes on from where Show more was", async (t) => {
  const page = await open(t, spread(30, 1));
  const { keyboard } = page.tab;
  const tabTo = async (/** @type {string} */ selector) => {
    for (const _ of range(40)) {
      await keyboard.press("Tab");
      if (await page.tab.$(`${selector}:focus`)) return;
    }
    assert.fail(`the keyboard does not reach ${selector}`);
  };
  const commands = await page.texts(".command pre");
  assert.equal(commands.length, 2);
  for (const command of commands) {
    await tabTo(".command button");
    assert.equal(await page.copiedBy(() => keyboard.press("Enter")), command);
  }
  await tabTo(".more button");
  await keyboard.press("Enter");
  assert.equal(await page.text(":focus .subject"), (await page.texts(".subject"))[10]);
});

for (const scheme of ["light", "dark"]) {
  test(`axe-core finds no fault in ${scheme} mode`, async (t) => {
    const whatIf = run("what-if", "--from", DEMO, "-o", "html", "drain", "worker-1");
    const sources = [demo, whatIf, render("html", ...threeClusters()), fleet(40), saved("compared")];
    const pages = [
      ...sources.map((source) => () => open(t, source)),
      () => open(t, demo, { viewport: PHONE, fragment: "#cause-gone?severity=critical" }),
      () => open(t, run("uids", DEMO, "-o", "html")),
    ];
    for (const next of pages) {
      const { tab } = await next();
      await tab.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
      await tab.$$eval("details", (all) => all.map((each) => each.toggleAttribute("open", true)));
      await tab.evaluate(axe.source);
      const { violations, passes } = /** @type {axe.AxeResults} */ (await tab.evaluate("axe.run({ preload: false })"));
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`),
        [],
      );
      assert.ok(passes.some(({ id }) => id === "color-contrast"));
    }
  });
}

test("without scripts it reads the same", async (t) => {
  const words = async (/** @type {boolean} */ scripts) => {
    const page = await open(t, saved("dead-node"), { scripts });
    await page.click(".symptoms details:last-of-type summary");
    assert.match(await page.text(".symptoms .confirm"), /app-3 -n team-3/);
    assert.equal((await page.texts("button, input, select")).length > 0, scripts);
    // biome-ignore lint/performance/useDomNodeTextContent: only what is rendered is compared
    const text = await page.tab.$eval("#causes", (causes) => /** @type {HTMLElement} */ (causes).innerText);
    return text.replace(/Copy( Markdown| Jira)?/g, "").split(/\s+/);
  };
  assert.deepEqual(await words(false), await words(true));
});
