// Orders the tests of the kill matrix, so that the first columns explain the rows that are shown.

import { holds } from "../measurement.js";
import { countByTest } from "../test-records.js";

/**
 * First come a few tests that together kill every killed row. The others follow by how many of the
 * rows they kill, and then reach. No test is left out.
 * @param {Measurement} data @param {Mutant[]} rows @param {number[]} tests
 */
export function orderedColumns(data, rows, tests) {
  const killerSets = rows.map((mutant) => mutant.killed);
  const reachingSets = rows.map((mutant) => mutant.reached);
  const [kills, reaches] = [killerSets, reachingSets].map((sets) => countByTest(data, sets));
  const rest = tests.toSorted(
    (one, other) => kills[other] - kills[one] || reaches[other] - reaches[one],
  );
  const first = [];
  let unexplained = killerSets;
  while (rest.length > 0) {
    const gains = countByTest(data, unexplained);
    const best = rest.reduce((leader, test) => (gains[test] > gains[leader] ? test : leader));
    if (gains[best] === 0) {
      break;
    }
    first.push(best);
    rest.splice(rest.indexOf(best), 1);
    unexplained = unexplained.filter((set) => !holds(data, set, best));
  }
  return [...first, ...rest];
}
