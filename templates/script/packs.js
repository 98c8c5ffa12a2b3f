// Reads the data that src/render/html/pack.rs embeds.

/** @param {string} name */
export const packs = (name) => [...document.scripts].filter((script) => script.dataset.pack === name);

/**
 * @param {HTMLScriptElement} pack
 * @returns {Promise<unknown[]>}
 */
export function unpack(pack) {
  const text = atob(pack.text);
  const bytes = new Uint8Array(text.length).map((_, position) => text.charCodeAt(position));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
