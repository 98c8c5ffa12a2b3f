// The reports that the tests open: those that main.rs saves, variations of them, and scans.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {{kind: string, name: string, namespace?: string}} Subject
 * @typedef {{id: string, subject: Subject} & Record<string, unknown>} Finding
 * @typedef {{name: string} & Record<string, unknown>} Cluster
 * @typedef {{clusters: Cluster[], findings: Finding[]} & Record<string, unknown>} Report
 */

const { CLUSTER_AUDIT, REPORTS } = process.env;
if (!CLUSTER_AUDIT || !REPORTS) throw new Error("run these tests with: cargo test --test browser -- --ignored");
const [binary, savedFolder] = [CLUSTER_AUDIT, REPORTS];

export const DEMO = fileURLToPath(new URL("../../samples/demo", import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "cluster-audit-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
let files = 0;

/**
 * Returns the path of a new file.
 * @param {string} extension
 * @param {string | Uint8Array} content
 */
export function write(extension, content) {
  const path = join(folder, `${files++}.${extension}`);
  writeFileSync(path, content);
  return path;
}

/**
 * What the binary prints. It has no environment, and so no kubeconfig.
 * @param {string[]} args
 */
export function run(...args) {
  const options = { env: { HOME: "/nonexistent" }, maxBuffer: 1e8 };
  const { status, stdout, stderr } = spawnSync(binary, args, { ...options, encoding: "utf8" });
  // An incomplete report gives 3.
  if ((status !== 0 && status !== 3) || !stdout) throw new Error(`exit ${status}: ${stderr}`);
  return stdout;
}

/** @param {string} format @param {Report[]} reports */
export const render = (format, ...reports) =>
  run("render", ...reports.map((report) => write("json", JSON.stringify(report))), "-o", format);

/** JavaScript would round the largest 64-bit number to one that no longer fits. */
const exact = (/** @type {string} */ _, /** @type {unknown} */ value) =>
  typeof value === "number" ? Math.min(value, Number.MAX_SAFE_INTEGER) : value;

/** @param {string} name @returns {Report} */
export const saved = (name) =>
  JSON.parse(readFileSync(join(savedFolder, `${name}.json`), "utf8"), name.startsWith("hostile") ? exact : undefined);

const many = saved("many");

/**
 * The finding of `app-CAUSE` in `team-NUMBER`, as `finding` in tests/testbed/src/reports.rs gives it.
 * @param {number} number
 * @param {number} cause
 * @param {Record<string, unknown>} fields
 * @returns {Finding}
 */
export function finding(number, cause, fields = {}) {
  const json = JSON.stringify(many.findings[number]).replaceAll(`app-${number}`, `app-${cause}`);
  return { ...JSON.parse(json), cause: `app-${cause} runs as UID ${1000 + cause}`, ...fields };
}

/** @param {Record<string, unknown>} fields @returns {Cluster} */
export const cluster = (fields = {}) => ({ ...many.clusters[0], ...fields });

/**
 * A complete report of the cluster `prod`.
 * @param {Finding[]} findings
 * @param {Record<string, unknown>} fields
 * @returns {Report}
 */
export const report = (findings, fields = {}) => ({ ...many, findings, ...fields });

/** @param {number} length */
export const range = (length) => [...Array(length).keys()];

/** @param {number} findings @param {number} causes */
export const spread = (findings, causes) => report(range(findings).map((number) => finding(number, number % causes)));

/**
 * A dead node with a Deployment in each of so many namespaces. The last two also have a Service, and the last an Ingress.
 * @param {number} workloads
 */
export function outage(workloads) {
  const [node] = saved("dead-node").findings;
  /** @param {Finding} cause @param {number} number @param {string} kind @param {string} check @returns {Finding} */
  const symptom = (cause, number, kind, check) => {
    const { id, subject, ...rest } = finding(number, number, { check, causedBy: cause.id });
    return { ...rest, id: `${kind[0]}${id}`, subject: { ...subject, kind } };
  };
  const down = range(workloads).map((each) => symptom(node, each + 1, "Deployment", "workload-unavailable"));
  const services = [workloads - 1, workloads].map((each) =>
    symptom(down[each - 1], each, "Service", "service-no-endpoints"),
  );
  return report([node, ...down, ...services, symptom(services[1], workloads, "Ingress", "ingress-backend-missing")]);
}

/** The reports of `dev`, `prod` and `stage`, which share one cause. Pods could not be listed on `stage`. */
export function threeClusters() {
  const checks = (/** @type {object} */ root) => [
    { id: "uid-duplicate", status: "failed" },
    { id: "uid-root", ...root },
  ];
  return ["dev", "prod", "stage"].map((name, number) => {
    const own = cluster({ name, version: `v1.3${number}.0`, checks: checks({ status: "passed" }) });
    const unread = {
      problems: ["Listing pods is forbidden."],
      checks: checks({ status: "incomplete", reason: "No pods." }),
    };
    const findings = range(number + 1).map((each) => finding(10 * number + each, 0, { cluster: name }));
    return report(
      findings,
      name === "stage" ? { complete: false, clusters: [{ ...own, ...unread }] } : { clusters: [own] },
    );
  });
}

/** `prod` was scanned, and `edge`, which the baseline had, was not. */
export const withMissingCluster = () =>
  report([finding(1, 0)], {
    complete: false,
    clusters: [cluster({ checks: [{ id: "uid-root", status: "passed" }] })],
    absentClusters: [cluster({ name: "edge", checks: [] })],
  });

/**
 * So many clusters with one finding each. That of `c-7` is critical, and `c-9` is incomplete.
 * @param {number} size
 */
export function fleet(size) {
  const severity = (/** @type {number} */ each) => (each === 7 ? "critical" : ["high", "low"][each % 2]);
  const findings = range(size).map((each) => finding(each, 0, { cluster: `c-${each}`, severity: severity(each) }));
  const clusters = range(size).map((each) =>
    cluster({ name: `c-${each}`, problems: each === 9 ? ["It is cut."] : [] }),
  );
  return report(findings, { clusters, complete: false });
}
