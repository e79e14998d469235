// What a line of the source opens to: its states, its tests and its mutants.

import { link } from "../address.js";
import { make } from "../dom.js";
import { diffOf } from "../edits.js";
import { sizeOf, sortedByStatus, testsIn } from "../measurement.js";
import { badge, nodeOf } from "../table.js";
import { counted } from "../words.js";

/** How many tests a sentence names. */
const NAMED_TESTS = 4;

/**
 * A paragraph that counts some tests and names the first, or nothing if there are none.
 * @param {Measurement} data @param {string} opening @param {number[]} tests
 * @param {Place | null} listPlace where all of them are listed
 */
export function testSentence(data, opening, tests, listPlace) {
  if (tests.length === 0) {
    return [];
  }
  const names = tests.slice(0, NAMED_TESTS).flatMap((number, position) => {
    const test = data.tests[number];
    return [position > 0 ? ", " : "", link({ view: "tests", test }, make("code", {}, [test]))];
  });
  if (tests.length > NAMED_TESTS) {
    const more = `${tests.length - NAMED_TESTS} more`;
    names.push(", and ", listPlace ? link(listPlace, more) : more);
  }
  return [make("p", {}, [`${opening} ${counted(tests.length, "test")}: `, ...names])];
}

/**
 * @param {Measurement} data @param {SourceFile} file
 * @param {Line | undefined} line @param {Mutant[]} mutants
 */
export function lineDetails(data, file, line, mutants) {
  const panels = sortedByStatus(mutants).map((mutant) => mutantPanel(data, mutant));
  return make("div", { className: "about" }, [...(line ? runs(data, file, line) : []), ...panels]);
}

/** @param {Measurement} data @param {SourceFile} file @param {Line} line */
function runs(data, file, { number, states, tests }) {
  if (states === null) {
    const doubt = "This line is not measured. It counts as not covered, though a test may run it.";
    return [make("p", {}, [doubt])];
  }
  if (sizeOf(data, tests) === 0) {
    return [make("p", {}, ["No test runs this line."])];
  }
  const amount = data.hasStates
    ? `${states === data.cap ? "at least " : ""}${counted(states, "distinct state")}`
    : "an unknown number of states";
  const listPlace = { view: "tests", file: file.path, line: number };
  return testSentence(data, `It runs in ${amount}, in`, testsIn(data, tests), listPlace);
}

/** @param {Measurement} data @param {Mutant} mutant */
function mutantPanel(data, mutant) {
  /** @param {string} opening @param {Relation} show */
  const sentence = (opening, show) => {
    const listPlace = { view: "tests", mutant: mutant.id, show };
    return testSentence(data, opening, testsIn(data, mutant[show]), listPlace);
  };
  const why = mutant.why?.join("; ") ?? mutant.detail;
  // Equal sets have the same number, and a list is not given twice.
  const isReachedByMore = ![mutant.killed, mutant.differed, mutant.unmeasured].includes(
    mutant.reached,
  );
  const properties = {
    id: `mutant-${mutant.id}`,
    className: "mutant",
    tabIndex: -1,
    role: "group",
    ariaLabel: `Mutant at line ${mutant.line}, column ${mutant.column}: ${mutant.status}`,
  };
  return make("div", properties, [
    make("p", {}, [nodeOf(badge(mutant.status)), why ? ` ${why}.` : ""]),
    diffOf(data, mutant),
    ...sentence("Detected by", "killed"),
    ...sentence("Its value differed in", "differed"),
    ...sentence("Not measured with", "unmeasured"),
    ...(isReachedByMore ? sentence("Reached by", "reached") : []),
    make("p", { className: "small" }, [
      "To try it again: ",
      make("code", { className: "command" }, [`lab mutants --id ${mutant.id}`]),
    ]),
  ]);
}
