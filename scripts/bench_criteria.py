#!/usr/bin/env python3
"""Times what each criterion costs: the measuring that it needs, and the scoring of a suite.

Each measuring is cold, and finds the crate downloaded.
"""

import json
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench_peers import CRATES
from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed, unpack

# With fewer, `lab` does not announce the phase that is timed.
SUITES_OF_EACH_SIZE = 40_000
REPEATS = 2
ALWAYS = ["lc", "psc", "decision", "size"]


def print_measuring(lab: Path, crates: list[str]) -> None:
    commands: dict[str, list[str | Path]] = {
        "cargo test": ["cargo", "test", "--tests"],
        "coverage": [lab, "coverage", *PLAIN_TESTS],
        "with weak mutation": [lab, "coverage", "--criteria=all", *PLAIN_TESTS],
        "with the kill matrix": [lab, "measure", *PLAIN_TESTS],
    }
    print_heading(["crate", *commands])
    rows = []
    for name in crates:
        row = []
        for command in commands.values():
            with tempfile.TemporaryDirectory() as scratch:
                crate = unpack(name, Path(scratch))
                row.append(succeed(command, crate, Path(scratch) / "cache").seconds)
        print_row([name, *(f"{it:.1f}" for it in row)])
        rows.append(row)
    print_row(["geometric mean", *(f"{geometric_mean(it):.1f}" for it in zip(*rows, strict=True))])


def print_scoring(lab: Path, subject: str, scratch: Path) -> None:
    def microseconds(criterion: str) -> float:
        options = [f"--count={SUITES_OF_EACH_SIZE}", f"--criteria={criterion}", "--jobs=1"]
        runs = (succeed([lab, "sample", subject, *options], scratch) for _ in range(REPEATS))
        return min(it.phases()["scoring"] for it in runs) * 1e6 / (3 * SUITES_OF_EACH_SIZE)

    coverage = succeed([lab, "coverage", subject, "--criteria=all", "--format=json"], scratch)
    print_heading(["criterion", "µs a suite"])
    base = microseconds(ALWAYS[0])
    print_row([f"drawing, MS, {', '.join(ALWAYS)}", f"{base:.1f}"])
    for name in json.loads(coverage.stdout)["counts"]:
        if name not in ALWAYS:
            print_row([name, f"{microseconds(name) - base:+.1f}"])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    arguments = options.parse_args()
    print_measuring(arguments.lab, arguments.crates)
    print()
    with tempfile.TemporaryDirectory() as scratch:
        print_scoring(arguments.lab, "num-rational", Path(scratch))


if __name__ == "__main__":
    main()
