// The text of a cause's ticket, from what src/render/html/tickets.rs packs.

import { packs, unpack } from "./packs.js";

/**
 * @param {number} causePosition
 * @param {{isSymptom: boolean, rank: number}[]} _shown The findings of the cause that the filter keeps.
 * @param {number} markup 0 for Markdown, and 1 for Jira.
 * @returns {Promise<string | null>} Null if the page had no room for it.
 */
export async function ticketText(causePosition, _shown, markup) {
  const pack = packs("tickets").find(({ dataset }) => causePosition < Number(dataset.end));
  if (!pack) return null;
  const tickets = /** @type {string[][]} */ (await unpack(pack));
  return tickets[causePosition - Number(pack.dataset.start)][markup];
}
