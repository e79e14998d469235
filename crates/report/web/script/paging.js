// Cuts a long list into pages. The address names a page by its first item.

import { go, lookUp } from "./address.js";
import { button } from "./controls.js";
import { make } from "./dom.js";
import { counted } from "./words.js";

/**
 * @template Item
 * @param {Item[]} items
 * @param {{noun: string, key: string, size: number, nameOf: (item: Item) => string, resets?: Place}} rules
 */
export function pageOf(items, { noun, key, size, nameOf, resets = {} }) {
  const first = lookUp(key, noun, items, nameOf);
  const start = first === undefined ? 0 : items.indexOf(first);
  const end = Math.min(start + size, items.length);
  /** @param {number} position */
  const turnTo = (position) => () =>
    go({ ...resets, [key]: position > 0 ? nameOf(items[position]) : "" });
  const hasPages = end - start < items.length;
  const all = counted(items.length, noun);
  return {
    shown: items.slice(start, end),
    hasPages,
    range: hasPages ? `${start + 1} to ${end} of ${all}` : all,
    /** @param {string} place tells apart the ids of two pairs of buttons */
    buttons: (place) =>
      make("span", { className: "buttons", hidden: !hasPages }, [
        button("Previous", start > 0 ? turnTo(start - size) : null, {
          id: `${place}-previous-${key}`,
          ariaLabel: `Previous ${noun}s`,
        }),
        button("Next", end < items.length ? turnTo(end) : null, {
          id: `${place}-next-${key}`,
          ariaLabel: `Next ${noun}s`,
        }),
      ]),
  };
}
