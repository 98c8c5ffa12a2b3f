// The buttons that copy a command or a ticket.

import { find } from "./dom.js";

const COPIED_MILLISECONDS = 1500;

/**
 * @param {HTMLButtonElement} button
 * @param {() => string | null | Promise<string | null>} source Null if there is nothing to copy.
 */
export function copyOnClick(button, source) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const text = await source();
    if (text === null || !(await writeClipboard(text))) return;
    button.ariaLive = "polite";
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), COPIED_MILLISECONDS);
  });
}

/**
 * A page that is served over plain HTTP, or in a frame, may have no clipboard.
 * @param {string} text
 */
async function writeClipboard(text) {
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
