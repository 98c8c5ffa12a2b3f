// Search and filters.

import assert from "node:assert/strict";
import { test } from "node:test";
import { BROWSERS, open } from "./page.js";
import { cluster, finding, outage, range, report, saved, spread } from "./reports.js";

const SUBJECTS = ".cause .subject";

for (const browser of BROWSERS) {
  test(`filters and search narrow the findings, and a link brings them back, in ${browser}`, async (t) => {
    const mixed = { ...spread(12, 3), clusters: [cluster(), cluster({ name: "stage" })] };
    for (const each of mixed.findings) {
      if (each.subject.name === "app-1") Object.assign(each, { check: "uid-root", severity: "low" });
      if (each.subject.name === "app-2") each.cluster = "stage";
    }
    const page = await open(t, mixed, { browser });
    /** @type {[Record<string, string>, string, number][]} */
    const cases = [
      [{ severity: "low" }, "app-1", 4],
      [{ check: "uid-root" }, "app-1", 4],
      [{ cluster: "stage" }, "app-2", 4],
      [{ namespace: "team-1" }, "app-1", 1],
      [{ search: "TEAM-9 owns" }, "app-0", 1],
      [{ search: mixed.findings[5].id.slice(0, 8) }, "app-2", 1],
    ];
    for (const [filter, name, number] of cases) {
      assert.equal((await page.texts(SUBJECTS)).length, 12);
      await page.filter(filter);
      const subjects = await page.texts(SUBJECTS);
      assert.deepEqual(
        subjects.map((subject) => subject.match(/app-\d/)?.[0]),
        Array(number).fill(name),
      );
      assert.equal(await page.text("#status"), `${number} of 12 findings, from 1 cause.`);
      await page.visit(await page.tab.evaluate(() => location.hash));
      assert.deepEqual(await page.texts(SUBJECTS), subjects);
      await page.clearFilters();
    }
    await page.click(".cause details:nth-child(2) summary");
    assert.match(await page.text(".cause details:nth-child(2) .confirm pre"), /app-0 -n team-3 /);
  });
}

test("the counts in headings follow the filter", async (t) => {
  const findings = range(4).map((each) => finding(each, 0, { change: each < 2 ? "new" : "unchanged" }));
  findings[1].severity = "low";
  const page = await open(t, report(findings, { resolved: [] }));
  assert.deepEqual(await page.texts("#index .news, .meta .news"), ["2 new", "2 new"]);
  await page.filter({ namespace: "team-1" });
  for (const part of ["#index", ".meta"]) {
    assert.match(await page.text(`${part} .extent`), /^1 of 4 /);
    assert.deepEqual(await page.texts(`${part} :is(.severity, .news)`), ["low", "new"]);
  }
  assert.doesNotMatch(await page.text(".title"), /4/);
  assert.deepEqual(await page.texts(".counts .figure"), ["0", "0 of 3", "0", "1"]);
});

test("a symptom is shown with its own cause, and not with that cause's other findings", async (t) => {
  const causes = range(3).map((each) => finding(each, 0));
  const symptoms = causes.map(({ id, subject }, each) =>
    finding(each, 1, { id: `s${id}`, causedBy: id, check: "uid-root", subject: { ...subject, kind: "Service" } }),
  );
  const page = await open(t, report([...causes, ...symptoms]));
  await page.filter({ check: "uid-root", namespace: "team-2" });
  assert.deepEqual(await page.texts(SUBJECTS), ["Deployment team-2/app-0", "Service team-2/app-0"]);
  assert.deepEqual(await page.texts(".confirm pre"), ["kubectl get deployment/app-0 -n team-2 -o yaml"]);
});

test("a cause keeps its impact under a filter for its check", async (t) => {
  const page = await open(t, saved("dead-node"));
  await page.filter({ check: "node-not-ready" });
  assert.equal((await page.texts(SUBJECTS)).length, 4);
  assert.equal(await page.text("#status"), "1 of 4 findings, from 1 cause. Also shown, as cause or symptom: 3.");
});

/** Of 200 findings of one cause, one is new and one is worse. */
function twoChanged() {
  const findings = range(200).map((each) => finding(each, 0, { change: each === 151 ? "new" : "unchanged" }));
  findings[170].previousSeverity = "low";
  return report(findings, { resolved: [] });
}
const CHANGED = ["Deployment team-151/app-0", "Deployment team-170/app-0"];

test("new and worse findings can be filtered for", async (t) => {
  const page = await open(t, twoChanged());
  await page.filter({ change: "new or worse" });
  assert.deepEqual((await page.texts(SUBJECTS)).sort(), CHANGED);
  await page.filter({ change: "worse" });
  assert.deepEqual(await page.texts(SUBJECTS), [CHANGED[1]]);
});

test("new and worse findings come first, and the ticket names them", async (t) => {
  const page = await open(t, twoChanged());
  assert.deepEqual((await page.texts(SUBJECTS)).slice(0, 2).sort(), CHANGED);
  assert.match(await page.ticket(), /team-151\b/);
});

test("findings that are not open are counted on the first screen, and follow the filters", async (t) => {
  const page = await open(t, { ...saved("compared"), pending: [finding(6, 6)] });
  assert.deepEqual(await page.texts(".counts .apart"), ["1 Pending", "1 Resolved", "1 Unverified", "1 Waived"]);
  assert.ok((await page.box(".counts li:last-child")).isInView);
  for (const [list, number] of Object.entries({ resolved: 2, unverified: 3, waived: 4, pending: 6 })) {
    await page.filter({ namespace: `team-${number}` });
    assert.equal(await page.text("#status"), `No open finding matches. Listed apart: 1 ${list}.`);
    assert.deepEqual(await page.texts(".subject"), [`Deployment team-${number}/app-${number}`]);
    assert.equal((await page.text(".counts .apart:not(.none)")).toLowerCase(), `1 ${list}`);
    await page.clearFilters();
  }
});

test("a waived finding is found however long its list is", async (t) => {
  const waived = range(300).map((each) => finding(each, 0, { waiver: { reason: "Known" } }));
  const page = await open(t, report([], { waived }));
  await page.filter({ namespace: "team-299" });
  assert.deepEqual(await page.texts("#waived .subject"), ["Deployment team-299/app-0"]);
  assert.match(await page.text("#waived > p"), /^1 of 300 findings/);
});

test("an exact namespace wins even if it is clean, and globs work", async (t) => {
  const troubled = ["prod-eu", "prod-us", "test"];
  const findings = troubled.map((namespace, each) =>
    finding(each, 0, { subject: { kind: "Pod", namespace, name: "a" } }),
  );
  const page = await open(t, report(findings, { clusters: [cluster({ namespaces: ["prod", ...troubled] })] }));
  const cases = {
    prod: [],
    "prod-*": ["prod-eu", "prod-us"],
    "*-?s, test": ["prod-us", "test"],
    "prod-{eu,ap}": ["prod-eu"],
    "prod-[!e]*": ["prod-us"],
    "prod-[": [],
    "prod.eu": [],
    "Prod-EU": ["prod-eu"],
    rod: ["prod-eu", "prod-us"],
  };
  for (const [namespace, expected] of Object.entries(cases)) {
    await page.clearFilters();
    await page.filter({ namespace });
    assert.deepEqual(
      await page.texts(SUBJECTS),
      expected.map((each) => `Pod ${each}/a`),
      namespace,
    );
  }
  assert.match(await page.text("#status"), /No namespace is named rod/);
  const unlisted = await open(t, report(findings), { fragment: "#?namespace=prod" });
  assert.deepEqual(await unlisted.texts(SUBJECTS), []);
});

test("each of twenty thousand findings has its own commands", async (t) => {
  for (const causes of [20, 20_000]) {
    const page = await open(t, spread(20_000, causes));
    // What keeps filtering quick is that little is on the page.
    assert.ok((await page.tab.$$eval("*", (all) => all.length)) < 15_000);
    const shown = (await page.texts(SUBJECTS)).length;
    await page.click(".more button");
    assert.ok((await page.texts(SUBJECTS)).length > shown);
    await page.filter({ search: "team-19999" });
    assert.deepEqual(await page.texts(".confirm pre"), [
      `kubectl get deployment/app-${causes - 1} -n team-19999 -o yaml`,
    ]);
    assert.deepEqual(await page.texts(".copy button"), ["Copy Markdown", "Copy Jira"]);
  }
});

test("a search matches the start of an id, and not a short word or the middle of one", async (t) => {
  const ids = ["db00000000000000", "00dbdb0000000000", "dbdb000000000000"];
  const page = await open(t, report(ids.map((id, each) => finding(each, 0, { id }))), { fragment: "#?search=db" });
  assert.deepEqual(await page.texts(SUBJECTS), []);
  await page.visit("#?search=dbdb");
  assert.deepEqual(await page.texts(SUBJECTS), ["Deployment team-2/app-0"]);
});

test("a cause's check and a namespace give its impact there", async (t) => {
  const page = await open(t, outage(5), { fragment: "#?check=node-not-ready&namespace=team-2" });
  assert.deepEqual(await page.texts(SUBJECTS), ["Node worker-3", "Deployment team-2/app-2"]);
  assert.equal(await page.text("#status"), "Shown, as cause or symptom: 2.");
});

test("filtering from far down the page shows the start of what is kept", async (t) => {
  const page = await open(t, spread(40, 40));
  await page.click("#index li:last-child a");
  await page.filter({ namespace: "team-1*" });
  assert.ok((await page.box("#index")).isInView);
});

test("the index does not repeat the extent that a title gives", async (t) => {
  const page = await open(t, report(range(3).map((each) => finding(each, each, { cause: "no node fits" }))));
  assert.equal(await page.text("#index .title"), "3 Deployments in 3 namespaces: no node fits");
  assert.equal(await page.text("#index .extent"), "");
  await page.filter({ namespace: "team-[12]" });
  assert.equal(await page.text("#index .extent"), "2 of 3 Deployments in 3 namespaces");
});
