// Puts together the ticket for those findings of a cause that the filter keeps. All its words come as finished markup
// from src/render/html/tickets.rs.

import { packs, unpack } from "./packs.js";

/**
 * @typedef {{text: string, repeats: [key: string, shorter: string][]}} TicketPart
 * @typedef {{title: string, topics: Record<string, TicketPart | undefined>}} TicketParts
 * @typedef {"clusters" | "cause" | "findings" | "symptoms"} TicketSource
 * @typedef {{opening: string, topic: string | null, source: TicketSource, lengths: number[], isList: boolean,
 *   more: string}} TicketSection
 * @typedef {{room: number, cut: string, first: number, outlines: [check: string, TicketSection[]][],
 *   clusters: [name: string, TicketParts][]}} TicketForms
 * @typedef {{check: string, total: number, starts: number[][], whole: TicketParts,
 *   partial: Record<string, TicketParts>}} TicketCause
 * @typedef {Record<TicketSource, {loaded: TicketParts[], total: number}>} TicketSources
 * @typedef {{isSymptom: boolean, rank: number, cluster: string, severity: string}} TicketFinding
 */

/** @returns {(name: string, position: number) => Promise<unknown>} It unpacks each pack once at most. */
function packReader() {
  /** @type {Map<HTMLScriptElement, Promise<unknown[]>>} */
  const unpacked = new Map();
  return async (name, position) => {
    const pack = packs(name).find(({ dataset }) => position < Number(dataset.end));
    if (!pack) return undefined;
    const items = unpacked.get(pack) ?? unpack(pack);
    unpacked.set(pack, items);
    return (await items)[position - Number(pack.dataset.start)];
  };
}

/**
 * As `Ticket::write` does.
 * @param {TicketSection} section
 * @param {TicketSources} sources
 * @param {number} attempt
 */
function sectionBlocks({ opening, topic, source, lengths, isList, more }, sources, attempt) {
  if (topic === null) return [opening];
  let { loaded, total } = sources[source];
  if (source === "clusters") {
    loaded = loaded.filter(({ topics }) => topics[topic]);
    total = loaded.length;
  }
  const parts = loaded.slice(0, lengths[attempt]).flatMap(({ topics }) => topics[topic] ?? []);
  const texts = parts.map(
    ({ text, repeats }, position) =>
      repeats.find(([key], level) => key === parts[position - 1]?.repeats[level]?.[0])?.[1] ?? text,
  );
  if (total > lengths[attempt]) texts.push(more.replace("{}", String(total - lengths[attempt])));
  if (parts.length === 0) return [];
  return [opening, ...(isList ? [texts.join("\n")] : texts)];
}

/**
 * The leading blocks that a tracker takes, counted as `Body` does.
 * @param {string[]} blocks
 * @param {number} room
 */
function fittingBlocks(blocks, room) {
  let left = room;
  return blocks.filter((block) => {
    left -= new Blob([block]).size + block.split("\n").length + 3;
    return left >= 0;
  });
}

/**
 * @param {number} causePosition
 * @param {TicketFinding[]} shown The findings of the cause that the filter keeps.
 * @param {string} affected What follows their title on the page.
 * @param {number} markup 0 for Markdown, and 1 for Jira.
 * @returns {Promise<string | null>} Null if the page had no room for it.
 */
export async function ticketText(causePosition, shown, affected, markup) {
  const read = packReader();
  const forms = /** @type {TicketForms | undefined} */ (await read("ticket-forms", markup));
  const cause = /** @type {TicketCause[] | undefined} */ (await read("ticket-causes", causePosition))?.[markup];
  if (!forms || !cause) return null;
  /** @param {TicketFinding} finding */
  const partsOf = async ({ isSymptom, rank }) => {
    const [first, others] = cause.starts[Number(isSymptom)];
    const position = rank < forms.first ? first + rank : others + rank - forms.first;
    return /** @type {TicketParts[] | undefined} */ (await read("ticket-findings", position))?.[markup] ?? [];
  };
  /** @param {TicketFinding[]} all */
  const load = async (all) => ({
    loaded: (await Promise.all(all.slice(0, forms.first).map(partsOf))).flat(),
    total: all.length,
  });
  const own = shown.filter(({ isSymptom }) => !isSymptom);
  const [findings, symptoms] = await Promise.all([own, shown.filter(({ isSymptom }) => isSymptom)].map(load));
  if ([findings, symptoms].some(({ loaded, total }) => loaded.length < Math.min(total, forms.first))) return null;

  const isWhole = shown.length === cause.total;
  // They are packed from the mildest to the worst.
  const worst = Object.keys(cause.partial)
    .filter((severity) => own.some((finding) => finding.severity === severity))
    .pop();
  const summary = isWhole || !worst ? cause.whole : cause.partial[worst];
  const { title: heading } = !isWhole && own.length === 1 ? findings.loaded[0] : summary;
  // The kinds in it come from the cluster, and only a valid one is sure to be no markup.
  const title = !isWhole && /^ \([a-z\d, ]+\)$/i.test(affected) ? heading + affected : heading;
  const names = new Set(shown.map(({ cluster }) => cluster));
  const clusters = forms.clusters.filter(([name]) => names.has(name)).map(([, parts]) => parts);
  const sources = {
    clusters: { loaded: clusters, total: clusters.length },
    cause: { loaded: [summary], total: 1 },
    findings,
    symptoms,
  };
  const outline = new Map(forms.outlines).get(cause.check) ?? [];
  const attempts = outline[0].lengths.map((_, attempt) => {
    const all = [title, ...outline.flatMap((section) => sectionBlocks(section, sources, attempt))].filter(Boolean);
    const fitting = fittingBlocks(all, forms.room);
    return fitting.length === all.length ? all : [...fitting, forms.cut];
  });
  const blocks = attempts.find((each) => each.at(-1) !== forms.cut) ?? attempts[attempts.length - 1];
  return `${blocks.join("\n\n")}\n`;
}
