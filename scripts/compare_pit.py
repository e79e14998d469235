#!/usr/bin/env python3
"""Imports PIT's own matrix of a Java package, and lists the cells in which ours differs.

It fails if the import has other killers than PIT's report, or other tests or mutants than ours.
"""

import sys
from pathlib import Path

import paper_data
from lab_command import parser, print_heading, print_row
from paper_data import Matrix, part, tests_in


def main() -> None:
    options = parser(__doc__)
    options.add_argument("data", type=Path, help="the measurements; what it lacks is measured")
    options.add_argument("subject", nargs="?", default="math-fraction")
    arguments = options.parse_args()
    data = arguments.data.resolve()
    report = paper_data.measure(arguments.lab, data, arguments.subject)
    ours = Matrix.read(part(data / arguments.subject, "outcomes"))
    pit = paper_data.imported(arguments.lab, report)
    if list(pit.mutants.index) != list(ours.mutants.index) or not set(pit.tests) <= set(ours.tests):
        sys.exit("the import has other mutants or tests than our measurement")
    our_kills, pit_kills = ours.kills(), pit.kills()
    lost, cells, mutants = 0, 0, 0
    print_heading(["Mutant", "PIT says", "Only we kill", "of them unrun by PIT", "Only PIT kills"])
    for mutant, mutation in zip(
        ours.mutants.itertuples(), paper_data.mutations(report, ours), strict=True
    ):
        here, there = (set(kills.index[kills[mutant.Index]]) for kills in (our_kills, pit_kills))
        status = mutation.get("status")
        if status not in {"KILLED", "SURVIVED", "NO_COVERAGE"}:
            lost += 1
        elif there != set(tests_in(mutation, "killingTests")):
            sys.exit(f"the import has other killers of {mutant.Index} than PIT's report")
        elif here != there:
            cells, mutants = cells + len(here ^ there), mutants + 1
        if here != there:
            unrun = here - set(tests_in(mutation, "coveringTests"))
            name = f"{mutant.function}:{mutant.line} {mutant.operator}"
            print_row([name, status, len(here - there), len(unrun), len(there - here)])
    print(f"\nPIT lost the cells of {lost} mutants. {cells} cells of {mutants} others differ.")


if __name__ == "__main__":
    main()
