// The report as the script sees it. The `Packed` types are what src/render/html/ writes.

import { elements } from "./dom.js";
import { packs, unpack } from "./packs.js";

/**
 * @typedef {Record<"id" | "anchor" | "severity" | "subject" | "text" | "html", string>
 *   & {facets: [check: string, cluster: string, namespace: string]}} PackedRecord
 * @typedef {Record<"anchor" | "entry" | "section", string> & {titles: [all: string, some: string]}} PackedCause
 * @typedef {{name: string, doubt: string | null, namespaces: string[] | null, leftOutNamespaces: string[],
 *   scope: Record<"namespaces" | "excludedNamespaces", string[]>}} Cluster
 * @typedef {{position: number, parent: number | null, stage: number | null}} StepPlace
 * @typedef {object} PackedFinding
 * @property {number} cause
 * @property {PackedCause | null} opens
 * @property {boolean} isSymptom
 * @property {string} change
 * @property {string | null} title
 * @property {[StepPlace, string] | null} step
 * @property {PackedRecord} record
 */

/**
 * @typedef {"severity" | "check" | "change" | "cluster" | "namespace"} Facet
 * @typedef {Record<Facet | "id" | "anchor" | "subject" | "text" | "html", string>} Item Any finding, open or not.
 * @typedef {Item & {isSymptom: boolean, rank: number, title: string | null,
 *   step: (StepPlace & {html: string}) | null}} Finding An open one.
 * @typedef {PackedCause & {position: number, findings: Finding[], symptoms: Finding[], steps: Finding[]}} Cause
 * @typedef {{section: HTMLElement, items: Item[]}} OtherList Pending, resolved, unverified or waived findings.
 * @typedef {Awaited<ReturnType<typeof loadReport>>} Report
 */

export const SEVERITIES = ["critical", "high", "medium", "low"];

/** @param {string} name */
const unpackAll = async (name) => (await Promise.all(packs(name).map(unpack))).flat();

/**
 * @param {PackedRecord} record
 * @param {string} change
 * @returns {Item}
 */
function toItem({ id, anchor, severity, subject, facets: [check, cluster, namespace], text: own, html }, change = "") {
  const text = [subject, check, own].join("\n").toLowerCase();
  return { id, anchor, severity, subject, check, cluster, namespace, change, text, html };
}

async function loadCauses() {
  /** @type {Cause[]} */
  const causes = [];
  for (const packed of /** @type {PackedFinding[]} */ (await unpackAll("findings"))) {
    const { cause: position, opens, isSymptom, change, title, step: place, record } = packed;
    if (opens) causes.push({ ...opens, position, findings: [], symptoms: [], steps: [] });
    const { findings, symptoms, steps } = causes[position];
    const list = isSymptom ? symptoms : findings;
    const step = place && { ...place[0], html: place[1] };
    const finding = Object.assign(toItem(record, change), { isSymptom, rank: list.length, title, step });
    list.push(finding);
    if (step) steps[step.position] = finding;
  }
  for (const { findings, titles } of causes)
    if (findings.length === 1) findings[0].text += `\n${titles[0].toLowerCase()}`;
  return causes;
}

async function loadOthers() {
  /** @type {OtherList[]} */
  const lists = elements(".others").map((section) => ({ section, items: [] }));
  for (const [list, record] of /** @type {[number, PackedRecord][]} */ (await unpackAll("others"))) {
    lists[list].items.push(toItem(record));
  }
  return lists;
}

export async function loadReport() {
  const [causes, others, packedClusters] = await Promise.all([loadCauses(), loadOthers(), unpackAll("clusters")]);
  const clusters = /** @type {Cluster[]} */ (packedClusters);
  const findings = causes.flatMap((cause) => [...cause.findings, ...cause.symptoms]);
  const items = [...findings, ...others.flatMap((list) => list.items)];
  return { causes, others, clusters, findings, items };
}
