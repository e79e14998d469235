// The list of a subject's mutants.

import { asked, changedAddress, link } from "../address.js";
import { FIRST_PAGE } from "../controls.js";
import { lead, make } from "../dom.js";
import { listing } from "../listing.js";
import { MISSED, DETECTED, STATUSES, sortedByStatus, withStatus } from "../measurement.js";
import { fileFilter, mutantColumns, statusFilter } from "../mutant-rows.js";
import { table } from "../table.js";
import { counted } from "../words.js";

/** @param {Measurement} data @returns {View} */
export function mutantsView(data) {
  const inFile = fileFilter(data, data.mutants);
  const chosen = statusFilter(inFile.items, STATUSES, "missed");
  const columns = mutantColumns(data);
  const { element } = listing({
    noun: "mutant",
    items: sortedByStatus(chosen.items),
    nameOf: (mutant) => mutant.id,
    columns,
    render: (shown) => table("mutants", columns, shown),
    filters: [chosen.control, inFile.control],
    advice: () => widerSearch(chosen.value),
  });
  const [missed, detected] = [MISSED, DETECTED].map((group) => withStatus(data.mutants, group));
  const introduction = lead(
    "A ",
    link({ view: "terms", term: "mutant" }, "mutant"),
    " is one small edit of the source, which some test should notice. The tests detect ",
    `${detected.length} of ${counted(detected.length + missed.length, "mutant")}. `,
    "A survivor is run by tests that still pass. An uncovered mutant is run by none.",
  );
  return { content: [introduction, element] };
}

/**
 * A link that keeps the search and drops the other filters, if any is on.
 * @param {string} status
 */
export function widerSearch(status) {
  if (status === "all" && asked("file") === "") {
    return [];
  }
  const href = changedAddress({ ...FIRST_PAGE, status: "all", file: "" });
  return [make("a", { href }, ["Look among all statuses and files."])];
}
