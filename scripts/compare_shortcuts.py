#!/usr/bin/env python3
"""Fills the matrix of each small subject of the benchmark with all shortcuts, and with none.

Prints a Markdown table, and exits 1 if a cell differs whose test `lab` does not name as varying.
Without shortcuts every test runs on every mutant, in a new process, so all ten take hours.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench_peers import SMALL, prepare
from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed


def cells(report: Any) -> dict[tuple[str, str], str]:
    """The outcome of each pair of a mutant and a test that reaches it."""
    return {
        (mutant["id"], test): outcome
        for mutant in report["mutants"]
        for test, outcome in mutant["outcomes"].items()
    }


def main() -> int:
    options = parser(__doc__)
    options.add_argument("subjects", nargs="*", help=f"some of {', '.join(SMALL)}")
    options.add_argument("--shard", default="0/1", help="the part of the mutants, such as 0/8")
    arguments = options.parse_args()
    if unknown := set(arguments.subjects) - set(SMALL):
        options.error(f"no such subject: {', '.join(sorted(unknown))}")
    command = [arguments.lab, "mutants", "--matrix", "--format=json", *PLAIN_TESTS]
    command.append(f"--shard={arguments.shard}")
    print_heading(["subject", "mutants", "cells", "differences", "of tests that vary"])
    total = 0
    for subject in arguments.subjects or SMALL:
        with tempfile.TemporaryDirectory() as scratch:
            crate, cache = prepare(SMALL[subject], Path(scratch)), Path(scratch) / "cache"
            quick, slow = (
                json.loads(succeed([*command, *extra], crate, cache).stdout)
                for extra in ([], ["--no-shortcut=all"])
            )
        named = {omission["name"] for omission in quick["omissions"] + slow["omissions"]}
        one, other = cells(quick), cells(slow)
        differences = [pair for pair in one | other if one.get(pair) != other.get(pair)]
        for pair in differences:
            print(subject, *pair, one.get(pair), other.get(pair), file=sys.stderr)
        varying = sum(test in named for _, test in differences)
        print_row([subject, len(quick["mutants"]), len(one), len(differences), varying])
        total += len(differences) - varying
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
