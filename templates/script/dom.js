// Finds and inserts elements. Markup comes finished and escaped from the packs; the script itself sets only text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} root
 * @returns {T}
 */
export function find(selector, type, root = document) {
  const found = root.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page lacks ${selector}`);
}

/** @param {string} selector @param {ParentNode} root */
export const element = (selector, root = document) => find(selector, HTMLElement, root);

/** @param {string} selector @param {ParentNode} root */
export const elements = (selector, root = document) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

const unchanged = { createHTML: (/** @type {string} */ html) => html };
/** @type {typeof unchanged} The only Trusted Types policy that the page allows. Older browsers need none. */
const policy = Reflect.get(window, "trustedTypes")?.createPolicy("packs", unchanged) ?? unchanged;

/**
 * Appends one element and returns it.
 * @param {HTMLElement} parent
 * @param {string} html From a pack, and never from anywhere else.
 */
export function append(parent, html) {
  parent.insertAdjacentHTML("beforeend", policy.createHTML(html));
  return /** @type {HTMLElement} */ (parent.lastElementChild);
}

/** @param {string} textContent */
export const newButton = (textContent) =>
  Object.assign(document.createElement("button"), { type: "button", textContent });

/**
 * Lets the keyboard go on from an element, without scrolling.
 * @param {HTMLElement} target
 */
export function focusOn(target) {
  const control = target.matches("details") ? element("summary", target) : target;
  if (control === target) control.tabIndex = -1;
  control.focus({ preventScroll: true });
}

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/**
 * "2 new, 1 worse", without the zeros.
 * @param {[number, string][]} numbers
 */
export const nonzeroCounts = (numbers) =>
  numbers.flatMap(([number, word]) => (number > 0 ? [`${number} ${word}`] : [])).join(", ");
