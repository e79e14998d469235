// The rows of a file's source, each with its states, tests and mutants at a glance.

import { make } from "../dom.js";
import { highlighted } from "../highlight.js";
import { DETECTED, holds, sizeOf, textLines, withStatus } from "../measurement.js";
import { badge, nodeOf } from "../table.js";

/**
 * @typedef {object} SourceRow
 * @property {number} number
 * @property {Line | undefined} line
 * @property {Mutant[]} mutants
 * @property {HTMLElement} element
 * @property {HTMLElement | null} opener the button of a row that has something to tell
 */

/**
 * @param {Measurement} data @param {SourceFile} file
 * @param {number | undefined} test a test whose lines are marked
 * @returns {SourceRow[]}
 */
export function sourceRows(data, file, test) {
  const inFile = data.mutants.filter((mutant) => data.files[mutant.file] === file);
  const mutantsAt = Map.groupBy(inFile, (mutant) => mutant.line);
  const lineAt = new Map(file.lines.map((line) => [line.number, line]));
  const code = highlighted(textLines(file));
  const length = [...lineAt.keys(), ...mutantsAt.keys()].reduce(
    (last, number) => Math.max(last, number),
    code.length,
  );
  return Array.from({ length }, (_, position) => {
    const number = position + 1;
    const [line, mutants] = [lineAt.get(number), mutantsAt.get(number) ?? []];
    const opener = line || mutants.length > 0 ? openerOf(number) : null;
    const element = make("div", { className: `line ${shadeOf(data, line, mutants, test)}` }, [
      opener ?? figure(`${number}`),
      ...(line ? figuresOf(data, line) : []),
      make("code", {}, code[position] ?? []),
      ...(mutants.length > 0 ? [tally(mutants)] : []),
    ]);
    element.classList.toggle("opens", opener !== null);
    return { number, line, mutants, element, opener };
  });
}

/** The headings of the three figures before each line. */
export function sourceHeadings() {
  return make("div", { className: "line headings" }, ["line", "states", "tests"].map(figure));
}

/** @param {string} text */
function figure(text) {
  return make("span", { className: "figure" }, [text]);
}

/** @param {number} number */
function openerOf(number) {
  const names = { id: `line-${number}`, className: "figure", ariaLabel: `Line ${number}` };
  return make("button", { ...names, ariaExpanded: "false" }, [`${number}`]);
}

/** @param {Measurement} data @param {Line} line */
function figuresOf(data, { states, tests }) {
  const count = data.hasStates ? `${states ?? "?"}${states === data.cap ? "+" : ""}` : "?";
  return [count, `${sizeOf(data, tests)}`].map(figure);
}

/**
 * @param {Measurement} data @param {Line | undefined} line
 * @param {Mutant[]} mutants @param {number | undefined} test
 */
function shadeOf(data, line, mutants, test) {
  if (test !== undefined) {
    return line && holds(data, line.tests, test) ? "run" : "";
  }
  if (withStatus(mutants, ["survived"]).length > 0) {
    return "weak";
  }
  return line && line.states !== null && sizeOf(data, line.tests) === 0 ? "cold" : "";
}

/** @param {Mutant[]} mutants */
function tally(mutants) {
  const groups = {
    survived: ["survived"],
    uncovered: ["uncovered"],
    unmeasured: ["unmeasured"],
    detected: DETECTED,
  };
  const badges = [];
  for (const [name, statuses] of Object.entries(groups)) {
    const count = withStatus(mutants, statuses).length;
    if (count > 0) {
      badges.push(nodeOf(badge(name, `${count} ${name}`)));
    }
  }
  return make("span", { className: "tally" }, badges);
}
