// On paper nothing can be opened, so all that the filter keeps is put on the page and unfolded first.

import { elements } from "./dom.js";

/** @import { Listing } from "./listing.js" */

/** About 600 sheets. A browser may never finish laying out more, so the lists then say how much they leave out. */
const MAX_PRINTED = 2000;

/** @param {Listing} listing */
export function unfoldForPrint({ kept, causePager, findingPagers, otherPagers }) {
  let room = MAX_PRINTED;
  for (const cause of kept) {
    if (room <= 0) break;
    causePager.reveal(cause);
    for (const pager of findingPagers.get(cause) ?? []) {
      pager.add(Math.max(0, room - pager.shown.size));
      room -= pager.shown.size;
    }
  }
  for (const pager of otherPagers) pager.add(Math.max(0, MAX_PRINTED - pager.shown.size));
  const folded = elements("details:not([open])");
  for (const details of folded) details.toggleAttribute("open", true);
  const refold = () => {
    for (const details of folded) details.toggleAttribute("open", false);
  };
  addEventListener("afterprint", refold, { once: true });
}
