// The table of a subject's files, which leads to their source.

import { lead } from "../dom.js";
import { DETECTED, MISSED, sizeOf, withStatus } from "../measurement.js";
import { linkedCount, scrolling, table } from "../table.js";
import { percent } from "../words.js";

/** @param {Measurement} data @returns {View} */
export function filesView(data) {
  const byFile = Map.groupBy(data.mutants, (mutant) => data.files[mutant.file]);
  /** @param {SourceFile} file @param {string[]} statuses */
  const count = (file, statuses) => withStatus(byFile.get(file) ?? [], statuses).length;
  /** @param {SourceFile} file */
  const viable = (file) => count(file, [...DETECTED, ...MISSED]);
  /** @param {SourceFile} file */
  const covered = (file) => file.lines.filter((line) => sizeOf(data, line.tests) > 0).length;
  /** @param {string} heading @param {string} status @returns {Column<SourceFile>} */
  const missed = (heading, status) => ({
    heading,
    cell: (file) =>
      linkedCount(count(file, [status]), { view: "mutants", status, file: file.path }),
  });
  /** @type {Column<SourceFile>[]} */
  const columns = [
    {
      heading: "File",
      className: "name",
      cell: ({ path }) => [{ text: path, place: { view: "source", file: path } }],
    },
    { heading: "Mutation score", cell: (file) => [percent(count(file, DETECTED), viable(file))] },
    missed("Survived", "survived"),
    missed("Uncovered", "uncovered"),
    { heading: "Viable mutants", cell: (file) => [`${viable(file)}`] },
    { heading: "Line coverage", cell: (file) => [percent(covered(file), file.lines.length)] },
    { heading: "Lines", cell: (file) => [`${file.lines.length}`] },
  ];
  return {
    content: [
      lead("Each file opens to its source, with the tests and the mutants of every line."),
      scrolling(table("files", columns, data.files)),
    ],
  };
}
