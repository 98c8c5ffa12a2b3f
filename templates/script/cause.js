// Puts what the filter keeps of one cause on the page: its index entry and its section.

import { drawChain } from "./chain.js";
import { copyOnClick } from "./clipboard.js";
import { SEVERITIES } from "./data.js";
import { append, element, elements, find, newButton, nonzeroCounts } from "./dom.js";
import { Pager } from "./pager.js";
import { ticketText } from "./ticket.js";

/** @import { Finding } from "./data.js" */
/** @import { Kept } from "./selection.js" */

/** How many findings a "Show more" button adds. */
export const MORE_FINDINGS = 200;

/**
 * @param {Kept} kept
 * @param {DOMStringMap} settings
 */
export function insertCause(kept, { firstFindings, chainRows }) {
  const entry = append(element("#index"), kept.cause.entry);
  const section = append(element("#causes"), kept.cause.section);
  const pagers = elements(".objects", section).map((list, position) => {
    const footer = /** @type {HTMLElement} */ (list.nextElementSibling);
    const options = { footer, noun: "object", first: Number(firstFindings), more: MORE_FINDINGS };
    return new Pager([kept.findings, kept.symptoms][position], (finding) => insertFinding(list, finding), options);
  });
  section.querySelector("details")?.toggleAttribute("open", true);
  const impact = elements(".chain", section).flatMap((figure) => drawChain(figure, kept, Number(chainRows)));
  const affected = impact.length > 0 ? ` (affects ${new Intl.ListFormat("en-GB").format(impact)})` : "";
  if (!kept.isWhole) for (const part of [entry, section]) recount(part, kept, affected);
  offerTickets(section, kept, affected);
  return { section, pagers };
}

/** @param {HTMLElement} list @param {Finding} finding */
function insertFinding(list, { html }) {
  const details = append(list, html);
  for (const command of elements(".command", details)) {
    copyOnClick(command.appendChild(newButton("Copy")), () => element("pre", command).textContent);
  }
  return details;
}

/**
 * Makes the severity, title and counts of an entry or a section tell of what is kept.
 * @param {HTMLElement} part
 * @param {Kept} kept
 * @param {string} affected What follows the title.
 */
function recount(part, { cause, findings, symptoms }, affected) {
  const all = [...findings, ...symptoms];
  const severity = element(".severity", part);
  severity.textContent = SEVERITIES.find((level) => all.some((each) => each.severity === level)) ?? "";
  severity.dataset.severity = severity.textContent;
  const isSome = findings.length < cause.findings.length;
  const title = (findings.length === 1 && findings[0].title) || cause.titles[Number(isSome)];
  element(".title", part).textContent = title + affected;
  if (isSome) {
    const extent = element(".extent", part);
    extent.prepend(`${findings.length} of `);
    extent.hidden = false;
  }
  const changes = [...new Set(all.map(({ change }) => change))];
  const number = (/** @type {string} */ word) => all.filter(({ change }) => word && change === word).length;
  element(".news", part).textContent =
    changes.length === 1 ? changes[0] : nonzeroCounts(changes.map((word) => [number(word), word]));
}

/** @param {HTMLElement} section @param {Kept} kept @param {string} affected */
function offerTickets(section, { cause, findings, symptoms }, affected) {
  element(".meta", section).append(find("#copy", HTMLTemplateElement).content.cloneNode(true));
  const buttons = element(".copy", section);
  for (const button of buttons.querySelectorAll("button")) {
    copyOnClick(button, async () => {
      const text = await ticketText(cause.position, [...findings, ...symptoms], affected, Number(button.dataset.copy));
      if (text === null) buttons.textContent = "No room for this ticket: use -o markdown or -o jira.";
      return text;
    });
  }
}
