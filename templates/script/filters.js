// The controls that choose findings.

import { SEVERITIES } from "./data.js";
import { element, find } from "./dom.js";

/** @import { Facet, Item, Report } from "./data.js" */
/**
 * @typedef {object} Filter
 * @property {URLSearchParams} chosen The controls that are set.
 * @property {(item: Item) => boolean} isInScope Whether it is in the chosen cluster and namespace.
 * @property {(item: Item) => boolean} fits Whether it fits the other controls.
 * @property {(item: Item) => boolean} matches Whether both hold.
 * @property {string} remark How the namespace was understood, if that may surprise.
 */

/** How many namespaces are suggested. Any can be typed. */
const MAX_SUGGESTIONS = 1000;
/** A shorter word, such as `db`, would start some ids by chance. */
const MIN_ID_LENGTH = 4;
const NEW_OR_WORSE = "new or worse";
/** @type {Record<string, string>} */
const GLOB_SYNTAX = { "*": ".*", "?": ".", "[!": "[^", "{": "(?:", "}": ")", ",": "|", " ": "" };

/**
 * Several globs may be set apart by commas. One that is not finished matches nothing.
 * @param {string} globs
 * @returns {(name: string) => boolean}
 */
export function globTest(globs) {
  const translate = (/** @type {string} */ sign) => GLOB_SYNTAX[sign] ?? `\\${sign}`;
  const source = globs.replace(/\*+/g, "*").replace(/\[!|[*?{}, .+^$()|\\]/g, translate);
  try {
    const pattern = new RegExp(`^(?:${source})$`);
    return (name) => name !== "" && pattern.test(name);
  } catch {
    return () => false;
  }
}

/** @param {Item} item @param {string} word */
const hasWord = ({ text, id, anchor }, word) =>
  text.includes(word) || (word.length >= MIN_ID_LENGTH && (id.startsWith(word) || anchor.startsWith(`cause-${word}`)));

export class Filters {
  form = find("#filters", HTMLFormElement);

  /** @param {Report} report */
  constructor({ items, clusters }) {
    const values = (/** @type {Facet} */ facet) => new Set(items.map((item) => item[facet]).filter(Boolean));
    const options = (/** @type {string[]} */ names) => names.map((name) => new Option(name, name));
    const [severities, changes] = [values("severity"), values("change")];
    const choices = {
      severity: SEVERITIES.filter((severity) => severities.has(severity)),
      check: [...values("check")].sort(),
      change: [...(changes.has("new") || changes.has("worse") ? [NEW_OR_WORSE] : []), ...[...changes].sort()],
      cluster: [...new Set([...clusters.map(({ name }) => name), ...values("cluster")])].sort(),
    };
    for (const [facet, names] of Object.entries(choices)) {
      const select = element(`[name=${facet}]`, this.form);
      for (const option of options(names)) select.append(option);
      select.hidden = names.length < (facet === "cluster" ? 2 : 1);
    }
    const troubled = [...values("namespace")].sort();
    this.namespaces = new Set([...troubled, ...clusters.flatMap(({ namespaces }) => namespaces ?? [])]);
    // A report that does not list its namespaces cannot tell a clean one from a part of a name.
    this.knowsNamespaces = clusters.every(({ namespaces }) => namespaces?.length !== 0);
    element("#namespaces").append(...options([...this.namespaces].slice(0, MAX_SUGGESTIONS)));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.hidden = items.length === 0;
  }

  /** The controls that are set. */
  get chosen() {
    const fields = [...new FormData(this.form)].map(([name, value]) => [name, String(value).trim()]);
    return new URLSearchParams(fields.filter(([, value]) => value));
  }

  set chosen(chosen) {
    for (const control of this.form.elements) {
      if (!(control instanceof HTMLInputElement || control instanceof HTMLSelectElement)) continue;
      const value = chosen.get(control.name) ?? "";
      control.value = value;
      // A link from another night may name what this report lacks. That must match nothing, and not everything.
      if (control.value !== value && control instanceof HTMLSelectElement) {
        control.append(new Option(value, value, false, true));
      }
      if (value) control.hidden = false;
    }
  }

  /** @returns {Filter} */
  current() {
    const { chosen } = this;
    const { search = "", severity, check, change, cluster, namespace: typed = "" } = Object.fromEntries(chosen);
    const namespace = this.namespaces.has(typed) ? typed : typed.toLowerCase();
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const changes = change === NEW_OR_WORSE ? ["new", "worse"] : [change];
    const isPart = this.knowsNamespaces && /^[\w-]+$/.test(namespace) && !this.namespaces.has(namespace);
    const isNamespace = globTest(isPart ? `*${namespace}*` : namespace);
    const isInScope = (/** @type {Item} */ item) =>
      (!cluster || item.cluster === cluster) && (!namespace || isNamespace(item.namespace));
    const fits = (/** @type {Item} */ item) =>
      (!severity || item.severity === severity) &&
      (!check || item.check === check) &&
      (!change || changes.includes(item.change)) &&
      words.every((word) => hasWord(item, word));
    const matches = (/** @type {Item} */ item) => isInScope(item) && fits(item);
    const remark = isPart ? `No namespace is named ${namespace}, so all whose names contain that count.` : "";
    return { chosen, isInScope, fits, matches, remark };
  }
}
