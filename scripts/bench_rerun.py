#!/usr/bin/env python3
"""Times `lab mutants --matrix` against `cargo test` after an edit of one function.

The functions are drawn with a seed. Each edit adds a line at the start of the body, which moves all
the code below. Exits 1 if a rerun differs from a run with an empty cache.
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed, unpack

STATEMENT = "let _ = 1_u8 + 2;\n"


def draw(report: Any, count: int, seed: int) -> list[tuple[str, int, int, str]]:
    """The file, line and column at which each body starts, and its function, the last first."""
    bodies = [it for it in report["mutants"] if it["operator"] == "body"]
    starts = sorted({(it["file"], it["line"], it["column"], it["function"]) for it in bodies})
    return sorted(random.Random(seed).sample(starts, min(count, len(starts))), reverse=True)


def edit(file: Path, line: int, column: int) -> None:
    lines = file.read_text().splitlines(keepends=True)
    lines[line - 1] = lines[line - 1][: column - 1] + STATEMENT + lines[line - 1][column - 1 :]
    file.write_text("".join(lines))


def main() -> int:
    options = parser(__doc__)
    options.add_argument("crate", nargs="?", default="num-rational@0.4.2", help="name@version")
    options.add_argument("--count", type=int, default=20, help="how many functions are edited")
    options.add_argument("--seed", type=int, default=2019)
    arguments = options.parse_args()
    lab = [arguments.lab, "mutants", "--matrix", "--jobs=2", "--format=json", *PLAIN_TESTS]
    # Each has a target folder of its own, so that both compile the edit.
    test = ["cargo", "test", "--jobs=2"]
    tests = [test, [*test, "--tests", "--target-dir=target/tests"]]
    ratios, differences = [], 0
    print_heading(["function", "lab", "cargo test", "with --tests", "rounds", "kept"])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        crate, cache = unpack(arguments.crate, scratch), scratch / "cache"
        for command in tests:
            succeed(command, crate)
        report = json.loads(succeed(lab, crate, cache).stdout)
        for file, line, column, function in draw(report, arguments.count, arguments.seed):
            edit(crate / file, line, column)
            rerun = succeed(lab, crate, cache)
            whole, without_doctests = (succeed(it, crate).seconds for it in tests)
            with tempfile.TemporaryDirectory() as empty:
                cold = succeed(lab, crate, Path(empty))
            differences += rerun.stdout != cold.stdout
            ratios.append((rerun.seconds / whole, rerun.seconds / without_doctests))
            kept = rerun.stderr.partition(" pairs are kept")[0].rpartition(": ")[2]
            seconds = [f"{it:.2f}" for it in (rerun.seconds, whole, without_doctests)]
            rounds = rerun.stderr.count("building with")
            print_row([function, *seconds, rounds, kept if "are kept" in rerun.stderr else 0])
    whole, without_doctests = (median(it) for it in zip(*ratios, strict=True))
    print(f"\nMedian ratio to cargo test: {whole:.2f}, and with --tests {without_doctests:.2f}")
    print(f"{differences} of {len(ratios)} reruns differ from a cold run")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
