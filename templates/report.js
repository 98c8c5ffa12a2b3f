// Search, filters and copy buttons. Text from the report reaches the page only through `textContent`.

/**
 * The views of src/render/html/view.rs, as far as they are read here by name.
 * @typedef {Record<string, unknown>} View
 * @typedef {View & {anchor: string, severity: string, headline: string}} CauseView
 * @typedef {"severity" | "check" | "cluster" | "namespace"} Facet
 * @typedef {View & Record<Facet | "id" | "subject" | "note" | "message", string>
 *   & {facts: {value: string}[]}} FindingView
 * @typedef {{cause: number, opens: CauseView | null, isSymptom: boolean, finding: FindingView}} PackedFinding
 *
 * @typedef {{view: FindingView, text: string}} Finding `text` is what a search looks at.
 * @typedef {{view: CauseView, position: number, findings: Finding[], symptoms: Finding[]}} Cause
 */

const SEVERITIES = ["critical", "high", "medium", "low"];
/** How many findings a "show more" button adds. */
const MORE_FINDINGS = 200;
/** How many namespaces are suggested. Any can be typed. */
const MOST_SUGGESTIONS = 1000;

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

/** @param {Element | null} pattern */
const copyOf = (pattern) => /** @type {HTMLElement} */ (pattern?.cloneNode(true));

/** @param {string} name */
const pattern = (name) => find(`template#${name}`, HTMLTemplateElement).content.firstElementChild;

/** @param {number} number @param {string} noun */
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} name */
const packs = (name) => [...document.scripts].filter((script) => script.dataset.pack === name);

/**
 * @param {HTMLScriptElement} pack
 * @returns {Promise<unknown[]>}
 */
function unpack(pack) {
  const text = atob(pack.text);
  const bytes = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @returns {Promise<Cause[]>} */
async function loadCauses() {
  /** @type {Cause[]} */
  const causes = [];
  const records = /** @type {PackedFinding[]} */ ((await Promise.all(packs("findings").map(unpack))).flat());
  for (const { cause: position, opens, isSymptom, finding: view } of records) {
    if (opens) causes.push({ view: opens, position, findings: [], symptoms: [] });
    const cause = causes[position];
    const parts = [cause.view.headline, view.id, view.check, view.subject, view.note, view.message];
    const text = [...parts, ...view.facts.map((fact) => fact.value)].join("\n").toLowerCase();
    (isSymptom ? cause.symptoms : cause.findings).push({ view, text });
  }
  return causes;
}

/**
 * Fills markup from a view, as its `data-` attributes say, and returns it.
 * @param {HTMLElement} node
 * @param {View} view
 */
function fill(node, view) {
  const { text, each, list, severity } = node.dataset;
  if (severity) node.dataset.severity = String(view.severity);
  if (node instanceof HTMLAnchorElement) node.setAttribute("href", `#${view.anchor}`);
  if (text) {
    node.textContent = String(view[text]);
  } else if (each) {
    const items = /** @type {View[]} */ (view[each]);
    node.replaceChildren(...items.map((item) => fill(copyOf(node.firstElementChild), item)));
  } else if (!list) {
    for (const child of node.children) if (child instanceof HTMLElement) fill(child, view);
  }
  return node;
}

/**
 * Shows the first findings in a list, and a button for more.
 * @param {HTMLElement} list
 * @param {Finding[]} findings
 * @param {number} first
 */
function fillList(list, findings, first) {
  const { children, open: startsOpen } = find("details", HTMLDetailsElement, list);
  const [summary, body] = children;
  const button = Object.assign(document.createElement("button"), { type: "button" });
  /** @param {number} number */
  const add = (number) => {
    for (const { view } of findings.slice(list.childElementCount, list.childElementCount + number)) {
      const details = document.createElement("details");
      details.append(fill(copyOf(summary), view));
      // Most are never opened, and the bodies are most of the work.
      const complete = () => details.append(fill(copyOf(body), view));
      if (startsOpen && list.childElementCount === 0) {
        details.open = true;
        complete();
      } else {
        details.addEventListener("toggle", complete, { once: true });
      }
      list.append(details);
    }
    const left = findings.length - list.childElementCount;
    button.textContent = `Show more (${count(left, "object")} not shown)`;
    list.nextElementSibling?.replaceChildren(...(left > 0 ? [button] : []));
  };
  button.addEventListener("click", () => add(MORE_FINDINGS));
  list.replaceChildren();
  add(first);
}

/**
 * Makes the buttons of a section copy its tickets, which were written along with the page.
 * @param {HTMLElement} section
 * @param {number} position
 */
function offerTickets(section, position) {
  const pack = packs("tickets").find(({ dataset }) => position < Number(dataset.end));
  const buttons = element(".copy", section);
  buttons.hidden = false;
  if (!pack) {
    buttons.textContent = "No room for this ticket: use -o markdown or -o jira.";
    return;
  }
  for (const button of buttons.querySelectorAll("button")) {
    const label = button.textContent;
    button.addEventListener("click", async () => {
      const tickets = /** @type {string[][]} */ (await unpack(pack));
      if (await copy(tickets[position - Number(pack.dataset.start)][Number(button.dataset.copy)])) {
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
    const area = find("#by-hand textarea", HTMLTextAreaElement);
    area.value = text;
    find("#by-hand", HTMLDialogElement).showModal();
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
    const values = (facet) => new Set(findings.map(({ view }) => view[facet]).filter(Boolean));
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
    element("#namespaces").append(...options([...this.namespaces].sort().slice(0, MOST_SUGGESTIONS)));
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
      if (value) tests.push(({ view }) => view[facet] === value);
    }
    // A whole name means that namespace alone; part of one, all that contain it.
    const namespace = chosen("namespace").trim();
    if (this.namespaces.has(namespace)) tests.push(({ view }) => view.namespace === namespace);
    else if (namespace) tests.push(({ view }) => view.namespace.includes(namespace));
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
      const section = fill(copyOf(pattern("cause")), cause.view);
      section.id = cause.view.anchor;
      for (const list of /** @type {const} */ (["findings", "symptoms"])) {
        fillList(element(`[data-list=${list}]`, section), cause[list], this.firstFindings);
      }
      offerTickets(section, cause.position);
      element("#index").append(fill(copyOf(pattern("entry")), cause.view));
      element("#causes").append(section);
    }
    this.more.textContent = `Show more (${count(this.waiting.length, "cause")} not shown)`;
    this.more.hidden = this.waiting.length === 0;
  }

  /** Brings the cause that the address names onto the page, wherever it ranks and whatever is filtered. */
  reveal() {
    const anchor = location.hash.slice(1);
    const cause = this.causes.find(({ view }) => view.anchor === anchor);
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
