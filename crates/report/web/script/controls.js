// The list boxes, search boxes and buttons above a view.

import { asked, go, lookUp, rewrite } from "./address.js";
import { make } from "./dom.js";

/** The keys that name the first row and the first column. A new filter starts from the top. */
export const FIRST_PAGE = { from: "", column: "" };

/** @param {Child[]} controls */
export function controlBar(controls, className = "") {
  return make("div", { className: `bar ${className}` }, controls);
}

/**
 * A list box that sets one key of the address.
 * @param {string} name @param {string} key
 * @param {string[][]} options the value and the text of each
 * @param {string} value @param {Place} resets other keys that a choice changes
 */
export function choice(name, key, options, value, resets = FIRST_PAGE) {
  const select = make("select", { id: `choose-${key}` });
  for (const [optionValue, text] of options) {
    select.add(new Option(text, optionValue, false, optionValue === value));
  }
  select.onchange = () => go({ ...resets, [key]: select.value });
  return make("label", {}, [`${name} `, select]);
}

/**
 * A list box of filters, each with its count, and the items that the chosen one lets through.
 * The first filter is the default.
 * @template Item
 * @param {string} name @param {string} key @param {Item[]} items
 * @param {{value: string, text?: string, admits: (item: Item) => boolean}[]} filters
 */
export function filterChoice(name, key, items, filters) {
  const chosen = lookUp(key, key, filters, (filter) => filter.value) ?? filters[0];
  const options = filters.map(({ value, text = value, admits }) => [
    value,
    `${text} (${items.filter(admits).length})`,
  ]);
  return {
    control: choice(name, key, options, chosen.value),
    value: chosen.value,
    items: items.filter(chosen.admits),
  };
}

/**
 * A search box that keeps its text in one key of the address, and calls `refresh` on each change.
 * @param {string} name @param {string} key @param {Place} resets @param {() => void} refresh
 */
export function searchBox(name, key, resets, refresh) {
  const input = make("input", {
    id: `search-${key}`,
    type: "search",
    value: asked(key),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
  });
  input.oninput = () => {
    rewrite({ ...resets, [key]: input.value });
    refresh();
  };
  return make("label", { className: "search" }, [`${name} `, input]);
}

/**
 * The words in a search box, in lower case. A row must hold each of them.
 * @param {string} key
 */
export function searchedWords(key) {
  return asked(key).toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * A button that stays in the order of Tab when it has nothing to do, so that it keeps the focus.
 * @param {string} text @param {(() => void) | null} action
 * @param {Partial<HTMLButtonElement>} properties
 */
export function button(text, action, properties = {}) {
  const state = action ? { onclick: action } : { ariaDisabled: "true" };
  return make("button", { type: "button", ...state, ...properties }, [text]);
}
