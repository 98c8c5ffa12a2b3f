// Makes the parts around the findings follow the filter: the counts on top, the fleet, the matrices and the checks.

import { element, elements } from "./dom.js";

/** @import { Report } from "./data.js" */

/**
 * @param {Report} report
 * @param {URLSearchParams} chosen
 * @param {Map<string, number>} matches How many there are of each severity, and in each list of other findings.
 */
export function updateOverview({ clusters }, chosen, matches) {
  const isFiltered = chosen.size > 0;
  for (const item of elements("[data-count]")) {
    const figure = element(".figure", item);
    const total = figure.dataset.total ?? figure.textContent;
    const number = isFiltered ? String(matches.get(item.dataset.count ?? "") ?? 0) : total;
    figure.dataset.total = total;
    element("b", figure).textContent = number;
    figure.replaceChildren(element("b", figure), number === total ? "" : ` of ${total}`);
    item.classList.toggle("none", number === "0");
  }
  for (const link of elements("[data-facet]")) {
    link.ariaCurrent = chosen.get(link.dataset.facet ?? "") === link.dataset.value ? "true" : null;
  }

  const cluster = chosen.get("cluster");
  // A matrix is about a whole cluster.
  element("#grids").hidden = chosen.size > (cluster ? 1 : 0);
  for (const grid of elements("#grids .grid")) grid.hidden = cluster !== null && grid.dataset.cluster !== cluster;
  const position = String(clusters.findIndex(({ name }) => name === cluster));
  for (const outcome of elements("[data-clusters]")) {
    outcome.hidden = cluster !== null && !outcome.dataset.clusters?.split(" ").includes(position);
  }
  element("#checks h2 span").textContent = cluster === null ? "" : ` on ${cluster}`;
  for (const names of elements(".check-status .where")) names.hidden = cluster !== null;
  for (const row of elements(".check-status")) row.hidden = !row.querySelector("li:not([hidden])");
}
