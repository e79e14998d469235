// A long table with filters, a search box and pages.

import { FIRST_PAGE, controlBar, searchBox, searchedWords } from "./controls.js";
import { make } from "./dom.js";
import { publishHeight } from "./focus.js";
import { pageOf } from "./paging.js";
import { textOf } from "./table.js";

/** A shorter start of an id, such as a line's number, would match rows by chance. */
const SHORTEST_ID = 6;

/**
 * @template Item
 * @typedef {object} Listing
 * @property {string} noun
 * @property {Item[]} items
 * @property {(item: Item) => string} nameOf gives the name or id by which the address knows a row
 * @property {Column<Item>[]} columns what the search reads
 * @property {(shown: Item[]) => Node} render
 * @property {Child[]} filters the controls before the search box
 * @property {Child[]} [extras] the controls after it
 * @property {() => Child[]} [advice] what to try if no row is left
 * @property {number} [pageSize]
 */

/**
 * Typing replaces only the rows. The controls stay, so that none loses the focus or a click.
 * @template Item
 * @param {Listing<Item>} options
 */
export function listing(options) {
  const {
    noun,
    items,
    nameOf,
    columns,
    render,
    filters,
    extras = [],
    advice,
    pageSize = 100,
  } = options;
  const search = searchOf(items, columns, nameOf);
  const range = make("span", { role: "status" });
  const buttons = make("span");
  const results = make("div", { id: "results" });
  const refresh = () => {
    const page = pageOf(search(searchedWords("text")), {
      noun,
      key: "from",
      size: pageSize,
      nameOf,
      resets: FIRST_PAGE,
    });
    range.textContent = page.range;
    buttons.replaceChildren(page.buttons("top"));
    if (page.shown.length === 0) {
      const sentences = [`No ${noun} matches. `, ...(advice?.() ?? [])];
      results.replaceChildren(make("p", { className: "empty" }, sentences));
      return;
    }
    const below = [page.range, page.buttons("bottom")];
    results.replaceChildren(
      render(page.shown),
      make("p", { className: "pager", hidden: !page.hasPages }, below),
    );
  };
  const box = searchBox("Search", "text", FIRST_PAGE, () => {
    refresh();
    // Of the new rows, the first must be in sight.
    scrollBy(0, Math.min(results.getBoundingClientRect().top - bar.offsetHeight, 0));
  });
  const pager = make("span", { className: "pager" }, [range, buttons]);
  const bar = controlBar([...filters, box, ...extras, pager]);
  publishHeight(bar);
  refresh();
  return { element: make("div", {}, [bar, results]), refresh };
}

/**
 * Gives a function that finds the items whose rows hold all of some words.
 * @template Item
 * @param {Item[]} items @param {Column<Item>[]} columns @param {(item: Item) => string} nameOf
 */
function searchOf(items, columns, nameOf) {
  /** @type {string[]} */
  const texts = [];
  /** @param {Item} item */
  const rowText = (item) =>
    columns
      .map((column) => column.cell(item).map(textOf).join(""))
      .join("\n")
      .toLowerCase();
  /** @param {string[]} words */
  return (words) =>
    items.filter((item, position) =>
      words.every(
        (word) =>
          (texts[position] ??= rowText(item)).includes(word) ||
          (word.length >= SHORTEST_ID && nameOf(item).startsWith(word)),
      ),
    );
}
