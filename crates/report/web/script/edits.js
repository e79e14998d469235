// Shows a mutant's edit amid the code around it.

import { make } from "./dom.js";
import { textLines } from "./measurement.js";
import { counted, firstCharacters, lastCharacters } from "./words.js";

/** How many characters are shown beside an edit and of an edit, in a row and in a diff. */
const IN_ROW = { context: 24, edit: 40 };
const IN_DIFF = { context: 80, edit: 600, lines: 8 };

/**
 * The code before the edit on its first line, and after it on its last.
 * @param {Measurement} data @param {Mutant} mutant @param {number} length
 */
function surroundings(data, { file, line, column, original }, length) {
  const lines = textLines(data.files[file]);
  const text = lines.slice(line - 1, line - 1 + original.split("\n").length).join("\n");
  // A column counts characters, of which some take two places in a string.
  const before = [...text.slice(0, 2 * column)].slice(0, column - 1).join("");
  const after = text.slice(before.length + original.length);
  return [lastCharacters(before.trimStart(), length), firstCharacters(after.trimEnd(), length)];
}

/** @param {string} code */
function excerpt(code) {
  return firstCharacters(code.replace(/\s+/g, " "), IN_ROW.edit);
}

/**
 * The edit alone, on one line.
 * @param {Mutant} mutant @returns {Piece[]}
 */
export function bareEdit({ original, replacement }) {
  if (original === "") {
    return [replacement];
  }
  /** @type {Piece} */
  const removed = { tag: "del", text: excerpt(original) };
  const added = replacement === "" ? "deleted" : excerpt(replacement);
  return [removed, " → ", { tag: "ins", text: added, className: replacement ? "" : "nothing" }];
}

/**
 * The edit within its line.
 * @param {Measurement} data @param {Mutant} mutant @returns {Piece[]}
 */
export function editInLine(data, mutant) {
  if (mutant.original === "") {
    return bareEdit(mutant);
  }
  const [before, after] = surroundings(data, mutant, IN_ROW.context);
  return [before, ...bareEdit(mutant), after];
}

/**
 * The code before the edit, and below it the code after.
 * @param {Measurement} data @param {Mutant} mutant
 */
export function diffOf(data, mutant) {
  if (mutant.original === "") {
    return make("pre", { className: "diff" }, [mutant.replacement]);
  }
  const [before, after] = surroundings(data, mutant, IN_DIFF.context);
  return make("pre", { className: "diff" }, [
    `- ${before}`,
    make("del", {}, [abridged(mutant.original)]),
    `${after}\n+ ${before}`,
    make("ins", {}, [abridged(mutant.replacement)]),
    after,
  ]);
}

/**
 * Cuts long code, so that it does not push the other half of a diff out of sight.
 * @param {string} code
 */
function abridged(code) {
  const lines = code.split("\n");
  const start = firstCharacters(lines.slice(0, IN_DIFF.lines).join("\n"), IN_DIFF.edit);
  const more = lines.length - start.split("\n").length;
  return more > 0 ? `${start}\n… ${counted(more, "more line")}` : start;
}
