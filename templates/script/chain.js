// Draws what the filter keeps of a chain, in the order that src/render/html/chain.rs gave it.

import { append, count, element, elements } from "./dom.js";
import { causesOf } from "./selection.js";

/** @import { Finding } from "./data.js" */
/** @import { Kept } from "./selection.js" */

/**
 * Returns what the symptoms strike, such as "14 workloads" and "3 Services".
 * @param {HTMLElement} figure
 * @param {Kept} kept
 * @param {number} maxRows
 */
export function drawChain(figure, { cause, symptoms }, maxRows) {
  const onTheWay = new Set(symptoms.flatMap((symptom) => [symptom, ...causesOf(cause, symptom)]));
  const steps = cause.steps.filter((finding) => onTheWay.has(finding));
  figure.hidden = steps.length === 0;
  const left = steps.length - drawTree(element(".tree", figure), steps, maxRows);
  element(".more", figure).textContent = left > 0 ? `Not drawn: ${count(left, "more finding")}, listed below.` : "";
  return elements(".stages li", figure).flatMap((stage, position) => {
    const objects = (/** @type {Finding[]} */ findings) =>
      new Set(findings.filter(({ step }) => step?.stage === position).map(({ subject }) => subject)).size;
    const noun = (/** @type {number} */ number) => stage.dataset[number === 1 ? "one" : "many"] ?? "";
    const [drawn, struck] = [objects(steps), objects(symptoms)];
    stage.hidden = drawn === 0;
    element("b", stage).textContent = String(drawn);
    element("span", stage).textContent = noun(drawn);
    return struck > 0 ? [`${struck} ${noun(struck)}`] : [];
  });
}

/**
 * Returns how many steps fit.
 * @param {HTMLElement} tree
 * @param {Finding[]} steps
 * @param {number} rows
 */
function drawTree(tree, steps, rows) {
  /** @type {Map<number | null, HTMLElement>} The list of what follows from each step. */
  const branches = new Map();
  for (const { step } of steps) {
    const branch = branches.get(step?.parent ?? null) ?? tree;
    if (branch === tree || branch.childElementCount > 0) rows -= 1;
    if (!step || rows < 0) break;
    const item = branch.appendChild(document.createElement("li"));
    append(item, step.html);
    branches.set(step.position, item.appendChild(document.createElement("ul")));
  }
  return branches.size;
}
