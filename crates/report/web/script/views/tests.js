// The list of a subject's tests, with what each runs and kills.

import { asked, changedAddress, link, lookUp } from "../address.js";
import { FIRST_PAGE, filterChoice } from "../controls.js";
import { lead, make } from "../dom.js";
import { listing } from "../listing.js";
import { askedFile, askedMutant, askedTest, holds, sizeOf } from "../measurement.js";
import { mutantLink } from "../mutant-rows.js";
import { badge, linkedCount, nodeOf, scrolling, table } from "../table.js";
import { testRecords } from "../test-records.js";
import { counted } from "../words.js";
import { oneTestView } from "./one-test.js";

/** @type {Record<Exclude<TestRecord["role"], "unknown">, string>} */
const ROLES = {
  essential: "the only test to kill some mutant",
  kept: "needed beside those, to keep every kill",
  redundant: "all can go together, and no kill is lost",
  "kills nothing": "fails on no mutant",
};

/** @type {{key: "lines" | "reached" | "killed" | "alone", heading: string}[]} */
const FIGURES = [
  { key: "killed", heading: "Kills" },
  { key: "alone", heading: "Only it kills" },
  { key: "reached", heading: "Mutants reached" },
  { key: "lines", heading: "Lines run" },
];

/** @type {{key: Relation, verb: string}[]} */
const RELATIONS = [
  { key: "reached", verb: "that reach the mutant at" },
  { key: "killed", verb: "that kill the mutant at" },
  { key: "differed", verb: "in which the value differed for the mutant at" },
  { key: "unmeasured", verb: "that could not be measured on the mutant at" },
];

/** @param {Measurement} data @returns {View} */
export function testsView(data) {
  const records = testRecords(data);
  const named = askedTest(data);
  if (named !== undefined) {
    return oneTestView(data, records[named]);
  }
  const scope = askedScope(data);
  const inScope = records.filter((test) => !scope || holds(data, scope.set, test.number));
  const chosen = filterChoice("Role", "role", inScope, [
    { value: "all", admits: () => true },
    ...Object.keys(ROLES).map((role) => ({
      value: role,
      admits: (/** @type {TestRecord} */ test) => test.role === role,
    })),
  ]);
  const order = lookUp("sort", "column", FIGURES, (figure) => figure.key)?.key;
  const columns = testColumns(data, order);
  const { element } = listing({
    noun: "test",
    items: order ? chosen.items.toSorted((one, other) => other[order] - one[order]) : chosen.items,
    nameOf: (test) => test.name,
    columns,
    render: (shown) => scrolling(table("tests", columns, shown)),
    filters: [chosen.control],
  });
  if (!scope) {
    return { content: [...roleSummary(data, records), element] };
  }
  const all = link({ view: "tests" }, "Show all tests.");
  return { content: [lead("Only the tests ", ...scope.words, ". ", all), element] };
}

/**
 * The tests of the mutant or the line that the address names, with words that say which they are.
 * @param {Measurement} data @returns {{set: TestSet, words: Child[]} | undefined}
 */
function askedScope(data) {
  const mutant = askedMutant(data);
  if (mutant) {
    const { key, verb } = lookUp("show", "list", RELATIONS, ({ key }) => key) ?? RELATIONS[0];
    return { set: mutant[key], words: [`${verb} `, nodeOf(mutantLink(data, mutant))] };
  }
  const file = askedFile(data);
  const line = file && lookUp("line", "line", file.lines, ({ number }) => `${number}`);
  if (file && line) {
    const place = { view: "source", file: file.path, line: line.number };
    return { set: line.tests, words: ["that run ", link(place, `${file.path}:${line.number}`)] };
  }
  return undefined;
}

/** @param {Measurement} data @param {TestRecord[]} records */
function roleSummary(data, records) {
  if (data.firstKills) {
    return [
      lead(
        "Only the first kill of each mutant was imported, so a test may kill more than is counted ",
        "here. Which tests could go is unknown without a full matrix.",
      ),
    ];
  }
  const cards = Object.entries(ROLES).map(([role, meaning]) => {
    const count = records.filter((test) => test.role === role).length;
    return make("li", {}, [
      link({ view: "tests", role }, make("b", {}, [`${count}`]), " ", nodeOf(badge(role))),
      make("span", { className: "small" }, [meaning]),
    ]);
  });
  return [
    lead(
      "A test kills a ",
      link({ view: "terms", term: "mutant" }, "mutant"),
      ", one small edit of the source, if it fails on it. ",
      `It takes ${sizeOf(data, data.minimal)} of ${counted(records.length, "test")} to keep every kill. `,
      "Any test may also guard against faults that no mutant stands for.",
    ),
    make("ul", { className: "cards" }, cards),
  ];
}

/** @param {Measurement} data @param {string | undefined} order @returns {Column<TestRecord>[]} */
function testColumns(data, order) {
  /** @param {string} heading @param {string} sort */
  const sorter = (heading, sort) => {
    const anchor = make("a", { id: `sort-${sort}`, title: "Sort by this column" }, [heading]);
    // The search text changes without a new view, so the address is worked out late.
    const update = () => (anchor.href = changedAddress({ ...FIRST_PAGE, sort }));
    anchor.onclick = anchor.onfocus = update;
    update();
    return anchor;
  };
  /** @param {TestRecord} test @returns {Place} */
  const placeOfTest = (test) => ({ view: "tests", test: test.name });
  const known = FIGURES.filter(({ key }) => !data.firstKills || key !== "alone");
  /** @type {Column<TestRecord>[]} */
  const figures = known.map(({ key, heading }) => ({
    heading: sorter(heading, key),
    sorted: order === key ? "descending" : undefined,
    cell: (test) =>
      key === "lines"
        ? [`${test.lines}`]
        : linkedCount(test[key], { ...placeOfTest(test), show: key }),
  }));
  return [
    {
      heading: sorter("Test", ""),
      className: "name",
      sorted: asked("sort") ? undefined : "ascending",
      cell: (test) => [{ text: test.name, place: placeOfTest(test) }],
    },
    {
      heading: "Role",
      className: "name",
      cell: (test) => [
        badge(test.role),
        test.unmeasured > 0 ? ` ${test.unmeasured} not measured` : "",
      ],
    },
    ...figures,
  ];
}
