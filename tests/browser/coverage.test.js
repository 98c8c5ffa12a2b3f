// What was and was not read, of one cluster and of a fleet.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, PHONE } from "./page.js";
import {
  cluster,
  fleet,
  range,
  render,
  report,
  run,
  spread,
  threeClusters,
  withMissingCluster,
  write,
} from "./reports.js";

test("a merged report gives each check once, with its status on each cluster", async (t) => {
  const page = await open(t, render("html", ...threeClusters()));
  assert.deepEqual(await page.texts(".check-status"), [
    "uid-root Incomplete on stage No pods. Passed on dev, prod",
    "uid-duplicate Found something on every cluster",
  ]);
  await page.filter({ cluster: "dev" });
  assert.deepEqual(await page.texts(".check-status b"), ["Passed", "Found something"]);
});

test("under a cluster filter, the checks tell nothing of other clusters", async (t) => {
  const clusters = range(7).map((each) =>
    cluster({ name: `c-${each}`, checks: [{ id: "uid-root", status: "incomplete", reason: `Reason ${each}.` }] }),
  );
  const page = await open(t, report([], { clusters }), { fragment: "#?cluster=c-1" });
  // biome-ignore lint/performance/useDomNodeTextContent: only what is rendered counts
  const shown = () => page.tab.$eval(".check-status li", (row) => row.innerText.trim().replace(/\s+/g, " "));
  assert.equal(await shown(), "Incomplete Reason 1.");
  assert.equal(await page.text("#checks h2"), "What was checked on c-1");
  await page.visit("#?cluster=c-6");
  assert.equal(await shown(), "Incomplete The JSON report has 2 more reasons.");
});

test("no check has passed on a missing cluster", async (t) => {
  const page = await open(t, withMissingCluster());
  assert.equal(await page.text(".check-status"), "uid-root Passed on prod Not run on edge The cluster is missing.");
  await page.click("#fleet [data-value=edge]");
  assert.deepEqual(await page.texts(".check-status b"), ["Not run"]);
  assert.equal(await page.text("#status"), "No open finding matches. There may be more on edge (missing).");
});

test("a filter for what was unread or left out does not pass for clean", async (t) => {
  const [dev, prod, stage] = threeClusters();
  dev.clusters[0].scope = { namespaces: ["team-*"], excludedNamespaces: ["team-x*"] };
  prod.clusters[0].leftOutNamespaces = ["mail"];
  const page = await open(t, render("html", dev, prod, stage));
  assert.match(await page.text("#fleet tbody tr:last-child"), /^dev Partly examined/);
  const warnings = {
    "cluster=stage&severity=low": " There may be more on stage (incomplete).",
    "cluster=prod&namespace=shop": "",
    "cluster=dev&namespace=team-a": "",
    "cluster=dev&namespace=shop": " The contents of shop were not examined on dev.",
    "cluster=dev&namespace=team-a,team-x1": " The contents of team-x1 were not examined on dev.",
    "cluster=prod&namespace=mail": " The contents of mail were not examined on prod.",
  };
  for (const [filter, warning] of Object.entries(warnings)) {
    await page.visit(`#?${filter}`);
    assert.equal(await page.text("#status"), `No open finding matches.${warning}`);
  }
});

test("a fleet opens with its clusters by severity and completeness, and a name filters to its cluster", async (t) => {
  const page = await open(t, render("html", ...threeClusters()));
  const rows = ["stage Incomplete ? 3+ ? ?", "prod Complete 0 2 0 0", "dev Complete 0 1 0 0"];
  assert.equal((await page.texts("#fleet tbody tr > :not(:last-child)")).join(" "), rows.join(" "));
  assert.ok((await page.box("#fleet tbody tr:last-child")).isInView);
  await page.click("#fleet [data-value=prod]");
  assert.deepEqual(
    await page.texts(".subject"),
    [10, 11].map((each) => `Deployment team-${each}/app-0 on prod`),
  );
});

test("two hundred clusters fit a screen, the unread and the worst first, and each can be reached", async (t) => {
  const page = await open(t, fleet(200));
  assert.deepEqual((await page.texts("#fleet tbody th")).slice(0, 2), ["c-9", "c-7"]);
  assert.deepEqual(await page.texts("#fleet summary"), [
    "92 more clusters whose worst finding is high",
    "98 more clusters whose worst finding is low",
  ]);
  assert.ok((await page.box("#fleet")).height < 600);
  await page.click("#fleet details:last-child summary");
  await page.click("#fleet [data-value=c-199]");
  assert.deepEqual(await page.texts(".subject"), ["Deployment team-199/app-0 on c-199"]);
});

/** The page of two hosted clusters whose pods run as root, from a file that ends before the last pod. */
function cutShort() {
  const items = ["clusters-a", "clusters-b"].flatMap((namespace) => [
    {
      kind: "Namespace",
      metadata: { name: namespace, labels: { "hypershift.openshift.io/hosted-control-plane": "true" } },
    },
    ...["api", "dns"].map((name) => ({
      kind: "Pod",
      metadata: { name, namespace },
      spec: { securityContext: { runAsUser: 0 }, containers: [{ name }] },
      status: { phase: "Running" },
    })),
  ]);
  const whole = JSON.stringify({
    apiVersion: "v1",
    kind: "List",
    items: items.map((item) => ({ apiVersion: "v1", ...item })),
  });
  return run("scan", write("json", whole.slice(0, whole.lastIndexOf("dns"))), "-o", "html");
}

test("of a dump that is cut short, the UID matrix says what was unread", async (t) => {
  const page = await open(t, cutShort());
  assert.match(await page.text("#grids td"), /unread/);
  assert.doesNotMatch(await page.text("#grids"), /absent|no such workload/);
});

test("of a dump that is cut short, the checks that found something are counted as having run", async (t) => {
  const page = await open(t, cutShort());
  const finders = new Set(await page.texts(".meta code:not(.id)")).size;
  assert.ok(finders > 0 && Number((await page.text("#coverage")).match(/\d+/)) >= finders);
});

test("the banner of an incomplete scan leaves most of a phone's screen, and opens to every problem", async (t) => {
  const checks = range(38).map((each) => ({ id: `check-${each}`, status: "incomplete" }));
  const problems = range(30).map((each) => `File ${each} is damaged: ${"and so on ".repeat(40)}end.`);
  const source = { ...spread(1, 1), complete: false, clusters: [cluster({ checks, problems })] };
  const page = await open(t, source, { viewport: PHONE });
  assert.match(await page.text("#incomplete h2"), /38 checks/);
  assert.ok((await page.box("#incomplete")).height < PHONE.height * 0.4);
  await page.click("#incomplete summary");
  assert.deepEqual((await page.texts("#incomplete li")).sort(), problems.sort());
});
