// A list of which only the start is on the page, which keeps filtering quick.

import { count, focusOn, newButton } from "./dom.js";

/** @template T */
export class Pager {
  /** @type {Map<T, HTMLElement>} */
  shown = new Map();

  /**
   * @param {T[]} items
   * @param {(item: T) => HTMLElement} insert Puts an item on the page.
   * @param {{footer: HTMLElement, noun: string, first: number, more: number}} options
   */
  constructor(items, insert, { footer, noun, first, more }) {
    /** @type {T[]} */
    this.waiting = [...items];
    /** @type {(item: T) => HTMLElement} */
    this.insert = insert;
    this.footer = footer;
    this.noun = noun;
    this.button = newButton("");
    this.button.addEventListener("click", () => focusOn(this.add(more)[0]));
    this.add(first);
  }

  /**
   * Returns the new elements.
   * @param {number} number
   */
  add(number) {
    const added = this.waiting.splice(0, number).map((item) => {
      const inserted = this.insert(item);
      this.shown.set(item, inserted);
      return inserted;
    });
    this.button.textContent = `Show more (${count(this.waiting.length, this.noun)} not shown)`;
    this.footer.replaceChildren(...(this.waiting.length > 0 ? [this.button] : []));
    return added;
  }

  /**
   * The element of one item, which need not wait for its turn.
   * @param {T} item
   */
  reveal(item) {
    const position = this.waiting.indexOf(item);
    if (position >= 0) {
      this.waiting.unshift(...this.waiting.splice(position, 1));
      this.add(1);
    }
    return this.shown.get(item);
  }
}
