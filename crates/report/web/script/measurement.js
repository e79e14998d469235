// Reads a subject's measurement from the page, and answers questions about it.

import { lookUp } from "./address.js";

export const MISSED = ["survived", "uncovered"];
export const DETECTED = ["killed", "timeout"];
export const STATUSES = [...MISSED, ...DETECTED, "unviable", "unmeasured"];

/** @type {Map<number, Measurement>} */
const parsedMeasurements = new Map();
/** @type {WeakMap<Measurement, Uint8Array[]>} */
const decodedSets = new WeakMap();
/** @type {WeakMap<SourceFile, string[]>} */
const splitSources = new WeakMap();

/**
 * The measurement of the subject at this position, or undefined if the page has only its scores.
 * @param {number} subject
 */
export function measurementOf(subject) {
  const element = document.getElementById(`data-${subject}`);
  if (element && !parsedMeasurements.has(subject)) {
    parsedMeasurements.set(subject, JSON.parse(element.textContent));
  }
  return parsedMeasurements.get(subject);
}

/** @param {Measurement} data @param {TestSet} set */
function bitsOf(data, set) {
  const decoded = decodedSets.get(data) ?? [];
  decodedSets.set(data, decoded);
  if (!decoded[set]) {
    const text = atob(data.sets[set]);
    decoded[set] = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) {
      decoded[set][index] = text.charCodeAt(index);
    }
  }
  return decoded[set];
}

/** @param {Measurement} data @param {TestSet} set @param {number} test */
export function holds(data, set, test) {
  return (bitsOf(data, set)[test >> 3] & (1 << (test & 7))) !== 0;
}

/** @param {Measurement} data @param {TestSet} set */
export function testsIn(data, set) {
  const bits = bitsOf(data, set);
  const tests = [];
  for (let index = 0; index < bits.length; index++) {
    for (let byte = bits[index]; byte !== 0; byte &= byte - 1) {
      tests.push(8 * index + 31 - Math.clz32(byte & -byte));
    }
  }
  return tests;
}

/** @param {Measurement} data @param {TestSet} set */
export function sizeOf(data, set) {
  const bits = bitsOf(data, set);
  let size = 0;
  for (let index = 0; index < bits.length; index++) {
    for (let byte = bits[index]; byte !== 0; byte &= byte - 1) {
      size++;
    }
  }
  return size;
}

/**
 * The text of each line of a file. The list is empty if the measurement does not hold the text.
 * @param {SourceFile} file
 */
export function textLines(file) {
  const lines = splitSources.get(file) ?? file.source?.replace(/\n$/, "").split("\n") ?? [];
  splitSources.set(file, lines);
  return lines;
}

/** @param {Mutant[]} mutants @param {string[]} statuses */
export function withStatus(mutants, statuses) {
  return mutants.filter((mutant) => statuses.includes(mutant.status));
}

/**
 * The mutants that no test detects come first. Those of one status keep their order.
 * @param {Mutant[]} mutants
 */
export function sortedByStatus(mutants) {
  return STATUSES.flatMap((status) => withStatus(mutants, [status]));
}

/** @param {Measurement} data */
export function askedFile(data) {
  return lookUp("file", "file", data.files, (file) => file.path);
}

/** @param {Measurement} data */
export function askedMutant(data) {
  return lookUp("mutant", "mutant", data.mutants, (mutant) => mutant.id);
}

/**
 * The position of the test that the address names.
 * @param {Measurement} data
 */
export function askedTest(data) {
  return lookUp("test", "test", [...data.tests.keys()], (test) => data.tests[test]);
}
