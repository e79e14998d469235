// Tables whose cells are pieces of text.

import { link } from "./address.js";
import { make } from "./dom.js";

/** @param {Piece} piece */
export function textOf(piece) {
  return typeof piece === "string" ? piece : piece.text;
}

/** @param {Piece} piece @returns {Child} */
export function nodeOf(piece) {
  if (typeof piece === "string") {
    return piece;
  }
  // A long name or path breaks between its parts, if it must.
  const parts = piece.text
    .split(/(?<=::|\/)/)
    .flatMap((part) => [make("wbr"), part])
    .slice(1);
  const element = piece.place ? link(piece.place, ...parts) : make(piece.tag ?? "span", {}, parts);
  if (piece.className) {
    element.className = piece.className;
  }
  return element;
}

/**
 * A mutant's status or a test's role, as a coloured label.
 * @param {string} kind @returns {Piece}
 */
export function badge(kind, text = kind) {
  return { text, className: `badge ${kind.replace(" ", "-")}` };
}

/**
 * A count, which leads to what it counts unless it is 0.
 * @param {number} count @param {Place} place @returns {Piece[]}
 */
export function linkedCount(count, place) {
  return [count > 0 ? { text: `${count}`, place } : "0"];
}

/**
 * A table whose first column names the rows.
 * @template Item
 * @param {string} className @param {Column<Item>[]} columns @param {Item[]} items
 */
export function table(className, columns, items) {
  const headings = columns.map(({ heading, className = "", sorted = null }) =>
    make("th", { scope: "col", className, ariaSort: sorted }, [heading]),
  );
  /** @param {Item} item */
  const row = (item) => {
    const cells = columns.map(({ cell, className = "" }, position) => {
      const content = cell(item).map(nodeOf);
      return position === 0
        ? make("th", { scope: "row", className }, content)
        : make("td", { className }, content);
    });
    return make("tr", {}, cells);
  };
  return make("table", { className }, [
    make("thead", {}, [make("tr", {}, headings)]),
    make("tbody", {}, items.map(row)),
  ]);
}

/**
 * A box in which a wide table scrolls sideways, while the names of its rows stay.
 * @param {HTMLTableElement} wide
 */
export function scrolling(wide) {
  return make("div", { className: "scrolls" }, [wide]);
}
