// What the scans left unread of the chosen cluster and namespace, which would otherwise pass for clean.

import { globTest } from "./filters.js";

/** @import { Cluster } from "./data.js" */

const MAX_NAMED_CLUSTERS = 3;

/** @param {string[]} names */
function listSome(names) {
  const more = names.length - MAX_NAMED_CLUSTERS;
  return names.slice(0, MAX_NAMED_CLUSTERS).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** @param {Cluster} cluster @param {string} namespace */
function leavesOut({ scope: { namespaces, excludedNamespaces }, leftOutNamespaces }, namespace) {
  const isIn = (/** @type {string[]} */ globs) => globTest(globs.join())(namespace);
  return (
    leftOutNamespaces.includes(namespace) || isIn(excludedNamespaces) || (namespaces.length > 0 && !isIn(namespaces))
  );
}

/**
 * @param {Cluster[]} clusters
 * @param {URLSearchParams} chosen
 * @returns {string[]} Sentences.
 */
export function gapsUnder(clusters, chosen) {
  const wanted = chosen.get("cluster");
  const among = clusters.filter(({ name }) => wanted === null || name === wanted);
  if (wanted !== null && among.length === 0) return [`This report has no cluster named ${wanted}.`];
  const doubts = among.flatMap(({ name, doubt }) => (doubt ? [`${name} (${doubt})`] : []));
  const gaps = doubts.length > 0 ? [`There may be more on ${listSome(doubts)}.`] : [];
  const named = (chosen.get("namespace") ?? "").toLowerCase().split(/ *, */);
  for (const namespace of named.filter((each) => /^[\w-]+$/.test(each))) {
    const names = among.filter((cluster) => leavesOut(cluster, namespace)).map(({ name }) => name);
    if (names.length > 0) gaps.push(`The contents of ${namespace} were not examined on ${listSome(names)}.`);
  }
  return gaps;
}
