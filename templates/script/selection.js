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
 * which are its impact.
 * @param {Cause} cause
 * @param {Filter} filter
 * @returns {Kept | undefined}
 */
export function keptOf(cause, { matches, isInScope }) {
  let findings = cause.findings.filter(matches);
  let { symptoms } = cause;
  if (symptoms.length > 0) {
    const matched = new Set([...findings, ...symptoms.filter(matches)]);
    const follows = (/** @type {Finding} */ symptom) => causesOf(cause, symptom).some((each) => matched.has(each));
    symptoms = symptoms.filter((symptom) => matched.has(symptom) || (isInScope(symptom) && follows(symptom)));
    const origins = new Set(symptoms.flatMap((symptom) => causesOf(cause, symptom)));
    findings = cause.findings.filter((finding) => matched.has(finding) || origins.has(finding));
  }
  const number = findings.length + symptoms.length;
  const isWhole = number === cause.findings.length + cause.symptoms.length;
  return number > 0 ? { cause, findings, symptoms, isWhole } : undefined;
}
