// The kill matrix, cell by cell. It has as many columns as fit, so that its headings can stick.

import { link } from "../address.js";
import { searchBox, searchedWords } from "../controls.js";
import { byId, copyOfTemplate, lead, make } from "../dom.js";
import { bareEdit } from "../edits.js";
import { listing } from "../listing.js";
import { DETECTED, MISSED, holds, testsIn, withStatus } from "../measurement.js";
import { fileFilter, mutantLink, statusFilter } from "../mutant-rows.js";
import { pageOf } from "../paging.js";
import { badge, table } from "../table.js";
import { lastCharacters } from "../words.js";
import { orderedColumns } from "./matrix-columns.js";
import { widerSearch } from "./mutants.js";

const MATRIX_ROWS = 40;
/** The width in pixels of a test's column, which the style sheet has too. */
const CELL_WIDTH = 24;
/** The share of the width that the tests' columns take. */
const CELLS_SHARE = 0.5;
/** How many characters of a killer's name stand in a row. */
const KILLER_LENGTH = 32;

/** @param {Measurement} data @param {number} subject @returns {View} */
export function matrixView(data, subject) {
  const viable = [...MISSED, ...DETECTED];
  const inFile = fileFilter(data, withStatus(data.mutants, viable));
  const chosen = statusFilter(inFile.items, viable, "all");
  const names = nameColumns(data);
  const testSearch = searchBox("Tests", "tests", { column: "" }, () => refresh());
  const { element, refresh } = listing({
    noun: "mutant",
    items: chosen.items,
    nameOf: (mutant) => mutant.id,
    columns: names,
    render: (rows) => grid(data, names, rows),
    filters: [chosen.control, inFile.control],
    extras: [testSearch],
    advice: () => widerSearch(chosen.value),
    pageSize: MATRIX_ROWS,
  });
  refreshOnNewWidth(element, refresh);
  const introduction = lead(
    "Each row is a ",
    link({ view: "terms", term: "mutant" }, "mutant"),
    ", and each column a test. The test kills it (×), passes on it (·), could not be measured on it (?), ",
    "or does not reach it (blank). The tests that kill these rows come first.",
  );
  const picture = /** @type {Node} */ (copyOfTemplate(`matrix-${subject}`));
  return { content: [introduction, element, picture] };
}

function fittingColumns() {
  return Math.max(Math.floor((byId("view").clientWidth * CELLS_SHARE) / CELL_WIDTH), 1);
}

/** @param {HTMLElement} element @param {() => void} refresh */
function refreshOnNewWidth(element, refresh) {
  let columns = fittingColumns();
  const onResize = () => {
    if (!element.isConnected) {
      removeEventListener("resize", onResize);
    } else if (columns !== fittingColumns()) {
      columns = fittingColumns();
      refresh();
    }
  };
  addEventListener("resize", onResize);
}

/** @param {Measurement} data @returns {Column<Mutant>[]} */
function nameColumns(data) {
  return [
    {
      heading: "Mutant, and its killers",
      className: "name",
      cell: (mutant) => [
        mutantLink(data, mutant),
        " ",
        ...bareEdit(mutant),
        "\n",
        badge(mutant.status),
        ...killersOf(data, mutant),
      ],
    },
  ];
}

/** @param {Measurement} data @param {Mutant} mutant @returns {Piece[]} */
function killersOf(data, mutant) {
  const [first, ...others] = testsIn(data, mutant.killed);
  if (first === undefined) {
    return [];
  }
  const test = data.tests[first];
  const named = { text: lastCharacters(test, KILLER_LENGTH), place: { view: "tests", test } };
  if (others.length === 0) {
    return [" only by ", named];
  }
  const place = { view: "tests", mutant: mutant.id, show: "killed" };
  return [" by ", named, " and ", { text: `${others.length} more`, place }];
}

/** @param {Measurement} data @param {Column<Mutant>[]} names @param {Mutant[]} rows */
function grid(data, names, rows) {
  const words = searchedWords("tests");
  const found = [...data.tests.keys()].filter((test) =>
    words.every((word) => data.tests[test].toLowerCase().includes(word)),
  );
  const page = pageOf(orderedColumns(data, rows, found), {
    noun: "test",
    key: "column",
    size: fittingColumns(),
    nameOf: (test) => data.tests[test],
  });
  const [corner] = names;
  const heading = make("div", {}, [
    make("p", { className: "pager" }, [page.range, page.buttons("top")]),
    corner.heading,
  ]);
  const cells = page.shown.map((test) => testColumn(data, test));
  return table("grid", [{ ...corner, heading }, ...cells], rows);
}

/** @param {Measurement} data @param {number} test @returns {Column<Mutant>} */
function testColumn(data, test) {
  const name = data.tests[test];
  const heading = link({ view: "tests", test: name }, make("bdi", {}, [name]));
  heading.title = name;
  /** @type {[Relation, Piece][]} */
  const marks = [
    ["unmeasured", { text: "?", className: "unmeasured" }],
    ["killed", { text: "×", className: "kill" }],
    ["reached", { text: "·", className: "pass" }],
  ];
  return {
    heading,
    className: "test",
    cell: (mutant) => [marks.find(([relation]) => holds(data, mutant[relation], test))?.[1] ?? ""],
  };
}
