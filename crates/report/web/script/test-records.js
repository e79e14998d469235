// Works out what each test runs and kills, and whether the others could do without it.

import { DETECTED, holds, sizeOf, testsIn, withStatus } from "./measurement.js";

/** @type {WeakMap<Measurement, TestRecord[]>} */
const knownRecords = new WeakMap();

/**
 * One record for each test, in the order of their names.
 * @param {Measurement} data
 */
export function testRecords(data) {
  const records = knownRecords.get(data) ?? countRecords(data);
  knownRecords.set(data, records);
  return records;
}

/** @param {Measurement} data @returns {TestRecord[]} */
function countRecords(data) {
  /** @param {Relation} relation */
  const setsOf = (relation) => data.mutants.map((mutant) => mutant[relation]);
  const killers = withStatus(data.mutants, DETECTED).map((mutant) => mutant.killed);
  const runners = data.files.flatMap((file) => file.lines.map((line) => line.tests));
  const loneKillers = killers.filter((set) => sizeOf(data, set) === 1);
  const [lines, reached, killed, alone, unmeasured] = [
    runners,
    setsOf("reached"),
    killers,
    loneKillers,
    setsOf("unmeasured"),
  ].map((sets) => countByTest(data, sets));
  return data.tests.map((name, number) => ({
    number,
    name,
    role: data.firstKills
      ? "unknown"
      : roleOf(killed[number], alone[number], holds(data, data.minimal, number)),
    lines: lines[number],
    reached: reached[number],
    killed: killed[number],
    alone: alone[number],
    unmeasured: unmeasured[number],
  }));
}

/**
 * @param {number} killed @param {number} alone @param {boolean} isInMinimalSet
 * @returns {TestRecord["role"]}
 */
function roleOf(killed, alone, isInMinimalSet) {
  if (killed === 0) {
    return "kills nothing";
  }
  if (alone > 0) {
    return "essential";
  }
  return isInMinimalSet ? "kept" : "redundant";
}

/**
 * For each test, the number of these sets that hold it.
 * @param {Measurement} data @param {TestSet[]} sets
 */
export function countByTest(data, sets) {
  const counts = new Uint32Array(data.tests.length);
  for (const [set, repeats] of Map.groupBy(sets, (set) => set)) {
    for (const test of testsIn(data, set)) {
      counts[test] += repeats.length;
    }
  }
  return counts;
}
