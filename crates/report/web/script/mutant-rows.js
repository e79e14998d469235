// What the lists of mutants share: their columns and their filters.

import { choice, filterChoice } from "./controls.js";
import { editInLine } from "./edits.js";
import { DETECTED, MISSED, askedFile, sizeOf } from "./measurement.js";
import { badge } from "./table.js";
import { counted } from "./words.js";

/**
 * The line is part of the address, so that it still leads somewhere when the mutant is gone.
 * @param {Measurement} data @param {Mutant} mutant @returns {Place}
 */
export function placeOf(data, { id, file, line }) {
  return { view: "source", file: data.files[file].path, line, mutant: id };
}

/** @param {Measurement} data @param {Mutant} mutant @returns {Piece} */
export function mutantLink(data, mutant) {
  const text = `${data.files[mutant.file].path}:${mutant.line}:${mutant.column}`;
  return { text, place: placeOf(data, mutant) };
}

/** @param {Measurement} data @param {Mutant} mutant */
function outcomeOf(data, mutant) {
  const killers = sizeOf(data, mutant.killed);
  const detection = killers > 0 ? `detected by ${counted(killers, "test")}` : "";
  return mutant.why?.[0] ?? [detection, mutant.detail].filter(Boolean).join(": ");
}

/** @param {Measurement} data @returns {Column<Mutant>[]} */
export function mutantColumns(data) {
  return [
    { heading: "Place", className: "place", cell: (mutant) => [mutantLink(data, mutant)] },
    { heading: "Status", className: "status", cell: (mutant) => [badge(mutant.status)] },
    { heading: "Function", className: "owner", cell: (mutant) => [{ text: mutant.owner }] },
    { heading: "Edit", className: "edit", cell: (mutant) => editInLine(data, mutant) },
    { heading: "Why", className: "why", cell: (mutant) => [outcomeOf(data, mutant)] },
  ];
}

/**
 * The list box of files, and the mutants in the chosen one.
 * @param {Measurement} data @param {Mutant[]} mutants
 */
export function fileFilter(data, mutants) {
  const file = askedFile(data);
  const options = [["", "all"], ...data.files.map(({ path }) => [path, path])];
  return {
    control: choice("File", "file", options, file?.path ?? ""),
    items: mutants.filter((mutant) => !file || data.files[mutant.file] === file),
  };
}

/**
 * The list box of statuses, and the mutants with the chosen one.
 * @param {Mutant[]} mutants @param {string[]} statuses @param {"missed" | "all"} initial
 */
export function statusFilter(mutants, statuses, initial) {
  const groups = [
    { value: "missed", text: "not detected", members: MISSED },
    { value: "detected", members: DETECTED },
    ...statuses.map((status) => ({ value: status, members: [status] })),
  ];
  groups.splice(initial === "all" ? 0 : groups.length, 0, { value: "all", members: statuses });
  const filters = groups.map(({ members, ...names }) => ({
    ...names,
    admits: (/** @type {Mutant} */ mutant) => members.includes(mutant.status),
  }));
  return filterChoice("Status", "status", mutants, filters);
}
