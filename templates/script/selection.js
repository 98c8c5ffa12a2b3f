// What a filter keeps of a cause.

/** @import { Cause, Finding } from "./data.js" */
/** @import { Filter } from "./filters.js" */
/**
 * @typedef {object} Kept
 * @property {Cause} cause
 * @property {Finding[]} findings
 * @property {Finding[]} symptoms
 * @property {boolean} isWhole
 */

/**
 * What a finding follows from, nearest first.
 * @param {Cause} cause
 * @param {Finding} finding
 * @returns {Finding[]}
 */
export function causesOf(cause, finding) {
  const parent = cause.steps[finding.step?.parent ?? -1];
  return parent ? [parent, ...causesOf(cause, parent)] : [];
}

/**
 * A symptom brings its own cause, where the fix is. A cause brings its symptoms in the chosen cluster and namespace,
 * which are its impact, even if it lies outside that namespace itself, as a node does.
 * @param {Cause} cause
 * @param {Filter} filter
 * @returns {Kept | undefined}
 */
export function keptOf(cause, { matches, fits, isInScope }) {
  let findings = cause.findings.filter(matches);
  let { symptoms } = cause;
  if (symptoms.length > 0) {
    symptoms = symptoms.filter((symptom) => isInScope(symptom) && [symptom, ...causesOf(cause, symptom)].some(fits));
    const kept = new Set([...findings, ...symptoms.flatMap((symptom) => causesOf(cause, symptom))]);
    findings = cause.findings.filter((finding) => kept.has(finding));
  }
  const number = findings.length + symptoms.length;
  const isWhole = number === cause.findings.length + cause.symptoms.length;
  return number > 0 ? { cause, findings, symptoms, isWhole } : undefined;
}
