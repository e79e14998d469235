// What one test runs and kills.

import { link } from "../address.js";
import { filterChoice } from "../controls.js";
import { lead, make } from "../dom.js";
import { listing } from "../listing.js";
import { holds, sizeOf, sortedByStatus } from "../measurement.js";
import { mutantColumns } from "../mutant-rows.js";
import { badge, nodeOf, table } from "../table.js";
import { countByTest } from "../test-records.js";
import { counted } from "../words.js";
import { testSentence } from "./line-details.js";

/** @param {Measurement} data @param {TestRecord} test @returns {View} */
export function oneTestView(data, test) {
  const reached = data.mutants.filter((mutant) => holds(data, mutant.reached, test.number));
  const chosen = filterChoice("Mutants", "show", reached, relationFilters(data, test));
  const columns = mutantColumns(data);
  const { element } = listing({
    noun: "mutant",
    items: sortedByStatus(chosen.items),
    nameOf: (mutant) => mutant.id,
    columns,
    render: (shown) => table("mutants", columns, shown),
    filters: [chosen.control],
  });
  return {
    name: test.name,
    content: [
      make("h3", { className: "test-name" }, [test.name]),
      lead(nodeOf(badge(test.role)), ` ${judgement(test)}`),
      ...(data.firstKills ? [] : standIns(data, test, reached)),
      make("p", {}, linesRun(data, test)),
      element,
    ],
  };
}

/**
 * The filters of a test's mutants. The first that lets any through is the default.
 * @param {Measurement} data @param {TestRecord} test
 */
function relationFilters(data, { number, alone, killed }) {
  /** @param {Mutant} mutant */
  const kills = (mutant) => holds(data, mutant.killed, number);
  /** @param {Mutant} mutant */
  const isUnmeasured = (mutant) => holds(data, mutant.unmeasured, number);
  /** @type {{value: string, text: string, admits: (mutant: Mutant) => boolean}[]} */
  const filters = [
    {
      value: "alone",
      text: "that only it kills",
      admits: (mutant) => kills(mutant) && sizeOf(data, mutant.killed) === 1,
    },
    { value: "killed", text: "that it kills", admits: kills },
    { value: "reached", text: "that it reaches", admits: () => true },
    {
      value: "passed",
      text: "that it reaches and does not kill",
      admits: (mutant) => !kills(mutant) && !isUnmeasured(mutant),
    },
  ];
  if (data.firstKills) {
    return filters.filter(({ value }) => value === "killed" || value === "reached");
  }
  const initial = [alone, killed, 1].findIndex((count) => count > 0);
  return [filters[initial], ...filters.toSpliced(initial, 1)];
}

/** @param {TestRecord} test */
function judgement({ role, reached, killed, alone, unmeasured }) {
  const kills = `It kills ${killed} of the ${counted(reached, "mutant")} that it reaches`;
  const sentences = {
    essential: `${kills}. No other test kills ${alone} of them.`,
    kept: `${kills}. Other tests kill each of them too, but for some only redundant tests do.`,
    redundant: `${kills}. The essential and the kept tests kill all of those too.`,
    "kills nothing":
      reached > 0
        ? `It reaches ${counted(reached, "mutant")}, and fails on none.`
        : "It reaches no mutant. It may still check code of which no mutant was made.",
    unknown: `It is the first to kill ${counted(killed, "mutant")}. What else it kills was not imported.`,
  };
  const doubt = ` It could not be measured on ${counted(unmeasured, "mutant")}, which it may kill.`;
  return sentences[role] + (unmeasured > 0 ? doubt : "");
}

/**
 * A sentence on the tests that each kill all that this one kills, if there are any.
 * @param {Measurement} data @param {TestRecord} test @param {Mutant[]} reached
 */
function standIns(data, test, reached) {
  const killers = reached
    .map((mutant) => mutant.killed)
    .filter((set) => holds(data, set, test.number));
  const shared = countByTest(data, killers);
  const others = [...data.tests.keys()].filter(
    (other) => other !== test.number && killers.length > 0 && shared[other] === killers.length,
  );
  return testSentence(data, "All that it kills is also killed by each of", others, null);
}

/** @param {Measurement} data @param {TestRecord} test @returns {Child[]} */
function linesRun(data, test) {
  const links = [];
  for (const { path, lines } of data.files) {
    const run = lines.filter((line) => holds(data, line.tests, test.number));
    if (run.length > 0) {
      const place = { view: "source", file: path, line: run[0].number, test: test.name };
      links.push(links.length === 0 ? ": " : ", ", link(place, `${run.length} in ${path}`));
    }
  }
  return [`It runs ${counted(test.lines, "line")}`, ...links, "."];
}
