// Keeps the page and its address in step. The address ends in `#ANCHOR?FILTERS`, and either part may be missing.

import { element, elements, focusOn } from "./dom.js";
import { Filters } from "./filters.js";
import { Listing } from "./listing.js";

/** @import { Item, Report } from "./data.js" */

/** @param {string} anchor @param {URLSearchParams} chosen */
const toFragment = (anchor, chosen) => `#${anchor}${chosen.size > 0 ? `?${chosen}` : ""}`;

/** @param {string} fragment */
function parseFragment(fragment) {
  const [anchor, ...query] = fragment.slice(1).split("?");
  return { anchor, chosen: new URLSearchParams(query.join("?")) };
}

export class Router {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.filters = new Filters(report);
    this.filters.chosen = parseFragment(location.hash).chosen;
    this.listing = new Listing(report, this.filters.current());
    const showChoice = () => {
      this.refilter("");
      // The controls stay on screen far down the page, where the new list may have ended.
      const findings = element("#findings");
      if (findings.getBoundingClientRect().top < 0) findings.scrollIntoView();
    };
    this.filters.form.addEventListener("input", showChoice);
    // The controls are cleared only after the event.
    this.filters.form.addEventListener("reset", () => setTimeout(showChoice));
    addEventListener("hashchange", () => this.follow());
    for (const link of elements("[data-facet]")) link.setAttribute("href", "#findings");
    for (const type of ["click", "auxclick", "contextmenu"]) addEventListener(type, (event) => this.aim(event));
    this.follow();
  }

  /**
   * Gives a link the present filters, just before it is followed or copied.
   * @param {Event} event
   */
  aim({ target, type }) {
    const link = target instanceof Element ? target.closest("a[href]") : null;
    if (!(link instanceof HTMLAnchorElement)) return;
    const [{ facet, value = "" }, { chosen }] = [link.dataset, this.filters];
    if (facet && chosen.get(facet) === value) chosen.delete(facet);
    else if (facet) chosen.set(facet, value);
    link.hash = toFragment(parseFragment(link.hash).anchor, chosen);
    // The browser tells of no change then.
    if (type === "click" && link.hash === location.hash) this.follow();
  }

  /**
   * Shows what the controls say, and writes that into the address.
   * @param {string} anchor
   */
  refilter(anchor) {
    element("#notice").hidden = true;
    this.listing = new Listing(this.report, this.filters.current());
    try {
      history.replaceState(null, "", toFragment(anchor, this.filters.chosen));
    } catch {
      // A sandboxed frame may not change its address, and filters all the same.
    }
  }

  /** @param {string} anchor */
  clearFilters(anchor) {
    this.filters.chosen = new URLSearchParams();
    this.refilter(anchor);
  }

  /** Shows what the address says. */
  follow() {
    const { anchor, chosen } = parseFragment(location.hash);
    this.filters.chosen = chosen;
    if (String(this.filters.chosen) !== String(this.listing.chosen)) this.refilter(anchor);
    element("#notice").hidden = true;
    for (const earlier of elements(".target")) earlier.classList.remove("target");
    const sort = anchor.match(/^(cause|finding)-./)?.[1];
    const target = sort ? this.reveal(anchor) : document.getElementById(anchor);
    if (target) {
      if (target.hidden) this.clearFilters(anchor);
      target.classList.toggle("target", Boolean(sort));
      if (target instanceof HTMLDetailsElement) target.open = true;
      target.scrollIntoView();
      focusOn(target);
    } else if (sort) {
      const notice = element("#notice");
      notice.textContent = `The ${sort} that this link names is not in this report. It may have been fixed, or left out of the scan.`;
      if (sort === "cause") notice.append(" If only its wording has changed, a search for the object finds it.");
      notice.hidden = false;
      notice.scrollIntoView({ block: "center" });
    }
  }

  /**
   * The element of a cause or a finding. Filters that hide it are cleared.
   * @param {string} anchor
   */
  reveal(anchor) {
    const { causes, items } = this.report;
    const isNamed = (/** @type {Item} */ item) => item.anchor === anchor || `finding-${item.id}`.startsWith(anchor);
    const isOpenCause = causes.some((cause) => cause.anchor === anchor);
    // A cause may since have become a symptom, or be resolved or waived.
    const item = isOpenCause ? undefined : items.find(isNamed);
    if (!isOpenCause && !item) return undefined;
    const revealed = () => (item ? this.listing.revealItem(item) : this.listing.revealCause(anchor));
    if (!revealed()) this.clearFilters(anchor);
    return revealed();
  }
}
