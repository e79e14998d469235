#!/usr/bin/env python3
"""Times what safety costs: confinement and confirmation, long runs, doctests and rebuilds.

The first table compares the matrix of the peer benchmark with that of an earlier binary, which
neither confines nor confirms. The second adds doctests and then rebuilds to a plain `lab mutants`.
Every run is cold, and has two jobs.
"""

import json
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from bench_peers import CRATES
from lab_command import PLAIN_TESTS, Run, parser, print_heading, print_row, succeed, unpack

MUTANTS = ["mutants", "--jobs=2", "--format=json"]


def cold(lab: Path, options: list[str], crate: Path) -> Run:
    with tempfile.TemporaryDirectory() as cache:
        return succeed([lab, *MUTANTS, *options], crate, Path(cache))


def detected(run: Run) -> dict[str, bool]:
    mutants: list[Any] = json.loads(run.stdout)["mutants"]
    return {it["id"]: it["status"] in ("killed", "timeout") for it in mutants}


def compare_matrix(before: Path, lab: Path, crates: list[Path], repeats: int) -> None:
    columns = ["before", "now", "ratio", "verdicts changed"]
    print_heading(["crate", *columns])
    ratios = []
    for crate in crates:
        old, new = [], []
        for _ in range(repeats):
            old.append(cold(before, ["--matrix"], crate))
            new.append(cold(lab, ["--matrix", *PLAIN_TESTS], crate))
        base = median(run.seconds for run in old)
        seconds = median(run.seconds for run in new)
        verdicts = detected(old[0])
        changed = sum(verdicts.get(id, now) != now for id, now in detected(new[0]).items())
        ratios.append(seconds / base)
        figures = [f"{base:.1f}", f"{seconds:.1f}", f"{seconds / base:.2f}"]
        print_row([crate.name, *figures, changed])
    print(f"\nThe geometric mean of the ratios is {geometric_mean(ratios):.2f}.\n")


def compare_defaults(lab: Path, crates: list[Path]) -> None:
    print_heading(["crate", "tests alone", "with doctests", "with rebuilds"])
    for crate in crates:
        runs = [cold(lab, options, crate) for options in (PLAIN_TESTS, ["--no-rebuild"], [])]
        print_row([crate.name, *(f"{run.seconds:.1f}" for run in runs)])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    options.add_argument("--before", type=Path, help="the binary for the first table")
    options.add_argument("--repeats", type=int, default=3, help="runs for each median")
    options.add_argument("--no-defaults", action="store_true", help="leave out the second table")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        crates = [unpack(crate, Path(scratch)) for crate in arguments.crates]
        for crate in crates:
            succeed(["cargo", "fetch"], crate)
        if arguments.before:
            compare_matrix(arguments.before.resolve(), arguments.lab, crates, arguments.repeats)
        if not arguments.no_defaults:
            compare_defaults(arguments.lab, crates)


if __name__ == "__main__":
    main()
