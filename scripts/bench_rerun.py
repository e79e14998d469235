#!/usr/bin/env python3
"""Times a rerun of `lab mutants` against `cargo test` after an edit.

With `--edit body`, functions are drawn with a seed, and each gets a line at the start of its body,
which moves all the code below. `lab` fills the whole matrix, without doctests and rebuilds.

With `--edit test`, tests are drawn from one file after another, and each gets a copy under a new
name right below it. `lab` runs with its default settings.

The edits add up. Exits 1 if the last rerun differs from a run with an empty cache.
"""

import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from lab_command import PLAIN_TESTS, Run, parser, print_heading, print_row, succeed, unpack

STATEMENT = "let _ = 1_u8 + 2;\n"
TEST = re.compile(r"^( *)#\[test\]\n\1fn (\w+)\(\).*?\n\1\}\n", re.MULTILINE | re.DOTALL)
"""A test as rustfmt lays it out. The second group is its name."""
CARGO_TEST = ["cargo", "test", "--jobs=2"]


def edit_bodies(crate: Path, report: Any, count: int, seed: int) -> Iterator[str]:
    """Edits one function after another, the last first, and yields the name of each."""
    bodies = [it for it in report["mutants"] if it["operator"] == "body"]
    starts = sorted({(it["file"], it["line"], it["column"], it["function"]) for it in bodies})
    drawn = random.Random(seed).sample(starts, min(count, len(starts)))
    for file, line, column, function in sorted(drawn, reverse=True):
        lines = (crate / file).read_text().splitlines(keepends=True)
        lines[line - 1] = lines[line - 1][: column - 1] + STATEMENT + lines[line - 1][column - 1 :]
        (crate / file).write_text("".join(lines))
        yield function


def add_tests(crate: Path, report: Any, count: int, seed: int) -> Iterator[str]:
    """Adds one test after another, and yields the file and the name of each."""
    names = {test.rpartition("::")[2] for test in report["tests"]}

    def tests_in(file: Path) -> list[re.Match[str]]:
        # The copy of a test with a snapshot would need a file of its own.
        tests = TEST.finditer(file.read_text())
        return [test for test in tests if test[2] in names and "snapshot" not in test[0]]

    sources = [file for file in crate.rglob("*.rs") if "target" not in file.parts]
    files, draw = sorted(filter(tests_in, sources)), random.Random(seed)
    draw.shuffle(files)
    for number in range(count):
        file = files[number % len(files)]
        test = draw.choice(tests_in(file))
        name = f"{test[2]}_copy_{number}"
        copy = test[0].replace(f"fn {test[2]}(", f"fn {name}(", 1)
        file.write_text(f"{test.string[: test.end()]}\n{copy}{test.string[test.end() :]}")
        yield f"{file.relative_to(crate)}: {name}"


def compare(rerun: Run, cold: Run) -> bool:
    """Prints whether a rerun equals a cold run, and returns that."""
    if rerun.stdout == cold.stdout:
        print("The last rerun equals a cold run, byte for byte")
        return True
    ours, theirs = (
        {(mutant["id"], mutant["status"]) for mutant in json.loads(run.stdout)["mutants"]}
        for run in (rerun, cold)
    )
    differing = sorted({mutant for mutant, _ in ours ^ theirs})
    print(f"The last rerun differs from a cold run in {len(differing)} verdicts: {differing}")
    # Which of the tests with random inputs kills a mutant first differs between cold runs too.
    has_random_tests = "differ from run to run" in cold.stderr
    print("It differs in killers too, and some tests are random" if has_random_tests else "")
    return has_random_tests and not differing


def main() -> int:
    options = parser(__doc__)
    options.add_argument("crate", nargs="?", default="num-rational@0.4.2", help="name@version")
    options.add_argument("--edit", choices=["body", "test"], default="body")
    options.add_argument("--count", type=int, default=20, help="how many edits are made")
    options.add_argument("--seed", type=int, default=2019)
    arguments = options.parse_args()
    lab = [arguments.lab, "mutants", "--jobs=2", "--format=json"]
    edit, tests = add_tests, {"cargo test": CARGO_TEST}
    if arguments.edit == "body":
        edit, lab = edit_bodies, [*lab, "--matrix", *PLAIN_TESTS]
        # It has a target folder of its own, so that both compile the edit.
        tests["cargo test --tests"] = [*CARGO_TEST, "--tests", "--target-dir=target/tests"]
    ratios = []
    print_heading(["edit", "lab", "of which builds", *tests, "rounds", "pairs kept"])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        crate, cache = unpack(arguments.crate, scratch), scratch / "cache"
        for command in tests.values():
            succeed(command, crate)
        rerun = succeed(lab, crate, cache)
        for label in edit(crate, json.loads(rerun.stdout), arguments.count, arguments.seed):
            rerun = succeed(lab, crate, cache)
            plain = [succeed(command, crate).seconds for command in tests.values()]
            ratios.append([rerun.seconds / seconds for seconds in plain])
            kept = re.search(r"(\d+ of \d+) pairs are kept", rerun.stderr)
            times = [f"{it:.2f}" for it in (rerun.seconds, rerun.phases()["building"], *plain)]
            print_row([label, *times, rerun.stderr.count("building with"), kept[1] if kept else 0])
        print()
        for command_name, column in zip(tests, zip(*ratios, strict=True), strict=True):
            print(f"Ratio to {command_name}: median {median(column):.2f}, most {max(column):.2f}")
        return int(not compare(rerun, succeed(lab, crate, scratch / "empty-cache")))


if __name__ == "__main__":
    sys.exit(main())
