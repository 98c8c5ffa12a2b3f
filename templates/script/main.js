// Search, filters and copy buttons. Causes and findings come as finished, escaped markup, which is only inserted.

import { packs, unpack } from "./packs.js";
import { ticketText } from "./ticket.js";

/**
 * @typedef {object} PackedFinding As src/render/html/cause.rs writes it.
 * @property {number} cause
 * @property {[anchor: string, headline: string, entry: string, section: string] | null} opens
 * @property {boolean} isSymptom
 * @property {string} severity
 * @property {[check: string, cluster: string, namespace: string]} facets
 * @property {string} text
 * @property {string} html
 */

/**
 * @typedef {"severity" | "check" | "cluster" | "namespace"} Facet
 * @typedef {Record<Facet | "text" | "html", string> & {isSymptom: boolean, rank: number}} Finding
 *   `text` is what a search looks at.
 * @typedef {Record<"anchor" | "headline" | "entry" | "section", string>
 *   & {position: number, findings: Finding[], symptoms: Finding[]}} Cause
 * @typedef {{createHTML: (html: string) => string}} Policy
 */

const SEVERITIES = ["critical", "high", "medium", "low"];
/** How many findings a "show more" button adds. */
const MORE_FINDINGS = 200;
/** How many namespaces are suggested. Any can be typed. */
const MAX_SUGGESTIONS = 1000;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} root
 * @returns {T}
 */
function find(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`the page lacks ${selector}`);
}

/** @param {string} selector @param {ParentNode} root */
const element = (selector, root = document) => find(selector, HTMLElement, root);

/** @type {Policy} */
const unchanged = { createHTML: (html) => html };
/** @type {Policy} The only one that the page allows, and private to this module. Older browsers need none. */
const policy = Reflect.get(window, "trustedTypes")?.createPolicy("packs", unchanged) ?? unchanged;

/**
 * Appends one element and returns it.
 * @param {HTMLElement} parent
 * @param {string} html From a pack, and never from anywhere else.
 */
function append(parent, html) {
  parent.insertAdjacentHTML("beforeend", policy.createHTML(html));
  return /** @type {HTMLElement} */ (parent.lastElementChild);
}

/** @param {number} number @param {string} noun */
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** @returns {Promise<Cause[]>} */
async function loadCauses() {
  /** @type {Cause[]} */
  const causes = [];
  const records = /** @type {PackedFinding[]} */ ((await Promise.all(packs("findings").map(unpack))).flat());
  for (const { cause: position, opens, isSymptom, severity, facets, text: own, html } of records) {
    if (opens) {
      const [anchor, headline, entry, section] = opens;
      causes.push({ anchor, headline, entry, section, position, findings: [], symptoms: [] });
    }
    const { headline, findings, symptoms } = causes[position];
    const [check, cluster, namespace] = facets;
    const text = [headline, check, own].join("\n").toLowerCase();
    const list = isSymptom ? symptoms : findings;
    list.push({ severity, check, cluster, namespace, text, html, isSymptom, rank: list.length });
  }
  return causes;
}

/**
 * Shows the first findings in a list, and a button for more.
 * @param {HTMLElement} list
 * @param {Finding[]} findings
 * @param {number} first
 */
function fillList(list, findings, first) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  /** @param {number} number */
  const add = (number) => {
    for (const { html } of findings.slice(list.childElementCount, list.childElementCount + number)) append(list, html);
    const left = findings.length - list.childElementCount;
    button.textContent = `Show more (${count(left, "object")} not shown)`;
    list.nextElementSibling?.replaceChildren(...(left > 0 ? [button] : []));
  };
  button.addEventListener("click", () => add(MORE_FINDINGS));
  add(first);
}

/**
 * Makes the buttons of a section copy the ticket for what the filter keeps of its cause.
 * @param {HTMLElement} section
 * @param {Cause} cause
 */
function offerTickets(section, { position, findings, symptoms }) {
  element(".meta", section).append(find("#copy", HTMLTemplateElement).content.cloneNode(true));
  const buttons = element(".copy", section);
  for (const button of buttons.querySelectorAll("button")) {
    const label = button.textContent;
    button.addEventListener("click", async () => {
      const text = await ticketText(position, [...findings, ...symptoms], Number(button.dataset.copy));
      if (text === null) buttons.textContent = "No room for this ticket: use -o markdown or -o jira.";
      else if (await copy(text)) {
        button.textContent = "Copied";
        setTimeout(() => (button.textContent = label), 1500);
      }
    });
  }
}

/**
 * A page that is served over plain HTTP, or in a frame, may have no clipboard.
 * @param {string} text
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const area = find("#manual-copy textarea", HTMLTextAreaElement);
    area.value = text;
    find("#manual-copy", HTMLDialogElement).showModal();
    area.select();
    return false;
  }
}

/** The controls that choose findings. */
class Filters {
  form = find("#filters", HTMLFormElement);

  /** @param {Finding[]} findings */
  constructor(findings) {
    /** @param {Facet} facet */
    const values = (facet) => new Set(findings.map((finding) => finding[facet]).filter(Boolean));
    const options = (/** @type {string[]} */ names) => names.map((name) => new Option(name, name));
    const severities = values("severity");
    const choices = {
      severity: SEVERITIES.filter((severity) => severities.has(severity)),
      check: [...values("check")].sort(),
      cluster: [...values("cluster")].sort(),
    };
    for (const [facet, names] of Object.entries(choices)) {
      const select = element(`[name=${facet}]`, this.form);
      select.append(...options(names));
      select.hidden = facet === "cluster" && names.length < 2;
    }
    this.namespaces = values("namespace");
    element("#namespaces").append(...options([...this.namespaces].sort().slice(0, MAX_SUGGESTIONS)));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.hidden = false;
  }

  /** @returns {((finding: Finding) => boolean)[]} One test for each thing that was asked for. */
  tests() {
    const data = new FormData(this.form);
    const chosen = (/** @type {string} */ name) => String(data.get(name));
    const words = chosen("search").toLowerCase().split(/\s+/).filter(Boolean);
    const tests = words.map(
      (word) =>
        (/** @type {Finding} */ { text }) =>
          text.includes(word),
    );
    for (const facet of /** @type {Facet[]} */ (["severity", "check", "cluster"])) {
      const value = chosen(facet);
      if (value) tests.push((finding) => finding[facet] === value);
    }
    // A whole name means that namespace alone; part of one, all that contain it.
    const namespace = chosen("namespace").trim();
    if (this.namespaces.has(namespace)) tests.push((finding) => finding.namespace === namespace);
    else if (namespace) tests.push((finding) => finding.namespace.includes(namespace));
    return tests;
  }
}

/** The index and the sections. Only the first causes that match are on the page, so filtering stays quick. */
class Listing {
  more = element("#more-causes");
  /** @type {Cause[]} The causes that match and are not on the page yet. */
  waiting = [];

  /** @param {DOMStringMap} settings @param {Cause[]} causes */
  constructor(settings, causes) {
    this.causes = causes;
    this.firstCauses = Number(settings.firstCauses);
    this.firstFindings = Number(settings.firstFindings);
    const findings = causes.flatMap((cause) => [...cause.findings, ...cause.symptoms]);
    this.total = Number(settings.total);
    this.missing = this.total - findings.length;
    if (this.missing === 0) document.querySelector("#names")?.remove();
    this.filters = new Filters(findings);
    this.filters.form.addEventListener("input", () => this.filter());
    // The controls are cleared only after the event.
    this.filters.form.addEventListener("reset", () => setTimeout(() => this.filter()));
    this.more.addEventListener("click", () => this.add(this.waiting.splice(0, this.firstCauses)));
    addEventListener("hashchange", () => this.reveal());
  }

  filter() {
    const tests = this.filters.tests();
    const matches = (/** @type {Finding} */ finding) => tests.every((test) => test(finding));
    let matched = 0;
    this.waiting = this.causes.flatMap((cause) => {
      const [findings, symptoms] = [cause.findings.filter(matches), cause.symptoms.filter(matches)];
      matched += findings.length + symptoms.length;
      if (findings.length + symptoms.length === 0) return [];
      // A symptom is never shown without its cause, where the fix is.
      return [{ ...cause, symptoms, findings: findings.length > 0 ? findings : cause.findings }];
    });
    const causes = this.waiting.length;
    const status = [
      tests.length > 0 && `${matched} of ${count(this.total, "finding")}, from ${count(causes, "cause")}.`,
      causes > this.firstCauses &&
        `The worst ${this.firstCauses} of ${count(causes, "cause")} come first; the others follow on request.`,
      this.missing > 0 &&
        `To stay under 10 MB, this file lacks the details of ${count(this.missing, "finding")}. The CSV and JSON reports have them.`,
    ];
    element("#status").textContent = status.filter(Boolean).join(" ");
    element("#grids").hidden = tests.length > 0;
    element("#index").replaceChildren();
    element("#causes").replaceChildren();
    this.add(this.waiting.splice(0, this.firstCauses));
  }

  /** @param {Cause[]} causes */
  add(causes) {
    for (const cause of causes) {
      append(element("#index"), cause.entry);
      const section = append(element("#causes"), cause.section);
      fillList(element(".objects", section), cause.findings, this.firstFindings);
      find("details", HTMLDetailsElement, section).open = true;
      if (cause.symptoms.length > 0)
        fillList(element(".symptoms .objects", section), cause.symptoms, this.firstFindings);
      offerTickets(section, cause);
    }
    this.more.textContent = `Show more (${count(this.waiting.length, "cause")} not shown)`;
    this.more.hidden = this.waiting.length === 0;
  }

  /** Brings the cause that the address names onto the page, wherever it ranks and whatever is filtered. */
  reveal() {
    const anchor = location.hash.slice(1);
    const cause = this.causes.find((cause) => cause.anchor === anchor);
    if (cause && !document.getElementById(anchor)) {
      this.waiting = this.waiting.filter(({ position }) => position !== cause.position);
      this.add([cause]);
    }
    document.getElementById(anchor)?.scrollIntoView();
  }
}

// Without findings there is nothing to filter, and without packs the plain markup is all there is.
if (packs("findings").length > 0) {
  const listing = new Listing(element("#findings").dataset, await loadCauses());
  listing.filter();
  listing.reveal();
}
