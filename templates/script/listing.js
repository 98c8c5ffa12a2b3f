// The causes, and the lists of other findings, as the filter leaves them.

import { insertCause, MORE_FINDINGS } from "./cause.js";
import { SEVERITIES } from "./data.js";
import { append, count, element, nonzeroCounts } from "./dom.js";
import { gapsUnder } from "./gaps.js";
import { updateOverview } from "./overview.js";
import { Pager } from "./pager.js";
import { keptOf } from "./selection.js";

/** @import { Finding, Item, OtherList, Report } from "./data.js" */
/** @import { Filter } from "./filters.js" */
/** @import { Kept } from "./selection.js" */

/** Making one replaces the one before on the page. */
export class Listing {
  settings = element("#findings").dataset;
  /** @type {Map<Kept, Pager<Finding>[]>} Those of each cause that is on the page. */
  findingPagers = new Map();

  /** @param {Report} report @param {Filter} filter */
  constructor(report, filter) {
    this.chosen = filter.chosen;
    this.kept = report.causes.flatMap((cause) => keptOf(cause, filter) ?? []);
    element("#index").replaceChildren();
    element("#causes").replaceChildren();
    const first = Number(this.settings.firstCauses);
    const options = { footer: element("#more-causes"), noun: "cause", first, more: first };
    this.causePager = new Pager(this.kept, (kept) => this.insert(kept), options);
    this.otherPagers = report.others.map((list) => this.listOthers(list, filter));

    const open = report.findings.filter(filter.matches);
    /** @type {[number, string][]} */
    const others = this.otherPagers.map(({ shown, waiting }, position) => [
      shown.size + waiting.length,
      report.others[position].section.id,
    ]);
    const matches = new Map(others.map(([number, list]) => [list, number]));
    for (const level of SEVERITIES) matches.set(level, open.filter(({ severity }) => severity === level).length);
    updateOverview(report, filter.chosen, matches);
    this.describe(report, filter, open.length, nonzeroCounts(others));
  }

  /** @param {Kept} kept */
  insert(kept) {
    const { section, pagers } = insertCause(kept, this.settings);
    this.findingPagers.set(kept, pagers);
    return section;
  }

  /** @param {OtherList} list @param {Filter} filter */
  listOthers({ section, items }, filter) {
    const [matching, rows] = [items.filter(filter.matches), element(".rows", section)];
    section.hidden = matching.length === 0 && filter.chosen.size > 0;
    const isWhole = matching.length === Number(section.dataset.total);
    element(".kept", section).textContent = isWhole ? "" : `${matching.length} of `;
    rows.replaceChildren();
    const [footer, first] = [element(".more", section), Number(this.settings.firstRows)];
    return new Pager(matching, ({ html }) => append(rows, html), {
      footer,
      noun: "finding",
      first,
      more: MORE_FINDINGS,
    });
  }

  /**
   * @param {Report} report
   * @param {Filter} filter
   * @param {number} open How many open findings match.
   * @param {string} others How many other findings do, in words.
   */
  describe(report, { chosen, remark }, open, others) {
    const [total, causes] = [Number(this.settings.total), count(this.kept.length, "cause")];
    const missing =
      report.others.reduce((sum, { section }) => sum + Number(section.dataset.total), total) - report.items.length;
    const isFiltered = chosen.size > 0;
    const linked = this.kept.reduce((sum, { findings, symptoms }) => sum + findings.length + symptoms.length, -open);
    const status = [
      isFiltered && open > 0 && `${open} of ${count(total, "finding")}, from ${causes}.`,
      isFiltered && this.kept.length === 0 && "No open finding matches.",
      linked > 0 && `${open > 0 ? "Also shown" : "Shown"}, as cause or symptom: ${linked}.`,
      isFiltered && others && `Listed apart: ${others}.`,
      ...(isFiltered ? gapsUnder(report.clusters, chosen) : []),
      remark,
      this.causePager.waiting.length > 0 && `The worst of ${causes} come first; the others follow on request.`,
      missing > 0 &&
        `To stay under 10 MB, this file lacks the details of ${count(missing, "finding")}. The JSON report has them.`,
    ];
    element("#status").textContent = status.filter(Boolean).join(" ");
    const summary = element("#filter-summary");
    summary.textContent = `Filtered by ${[...chosen].map(([name, value]) => `${name}: ${value}`).join("; ")}.`;
    summary.hidden = !isFiltered;
  }

  /**
   * Brings a cause onto the page, wherever it ranks, unless the filter drops it.
   * @param {string} anchor
   */
  revealCause(anchor) {
    const kept = this.kept.find(({ cause }) => cause.anchor === anchor);
    return kept && this.causePager.reveal(kept);
  }

  /**
   * The same for a finding.
   * @param {Item} item
   */
  revealItem(item) {
    const isIt = (/** @type {Item} */ each) => each === item;
    const kept = this.kept.find(({ findings, symptoms }) => findings.some(isIt) || symptoms.some(isIt));
    if (!kept) return this.otherPagers.map((pager) => pager.reveal(item)).find(Boolean);
    this.causePager.reveal(kept);
    return this.findingPagers
      .get(kept)
      ?.map((pager) => pager.reveal(/** @type {Finding} */ (item)))
      .find(Boolean);
  }
}
