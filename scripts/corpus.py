#!/usr/bin/env python3
"""Measures and verifies the subjects in corpus.toml, and prints a Markdown table.

Exits 1 if a subject cannot be measured, or if `lab verify` finds a difference.
"""

import json
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from lab_command import ROOT, assemble, parser, print_heading, print_row, run

COLUMNS = ["lines", "unmeasured lines", "viable", "unmeasured", "verified", "cells"]
COLUMNS += ["differences", "excused", "seconds"]
# Code that is left out for one of these reasons lies in no function body that the tests could run.
OUTSIDE_BODIES = ("runs at compile time", "behind a feature that is off")


def unmeasured_lines(coverage: Any) -> set[tuple[str, int]]:
    """The file and number of each line that lab left as it is, and so cannot see run.

    Of code that it cannot parse, lab lists only the first line. All lines of such code count here,
    with its comments and brackets.
    """
    states = {(line["file"], line["line"]): line["states"] for line in coverage["lines"]}
    unmeasured: set[tuple[str, int]] = set()
    for omission in coverage["omissions"]:
        if omission["kind"] != "code" or any(text in omission["reason"] for text in OUTSIDE_BODIES):
            continue
        first = omission["line"]
        span = [(omission["file"], line) for line in range(first, first + omission["amount"])]
        listed = [line for line in span if line in states]
        counted = span if listed == span[:1] else listed
        unmeasured.update(line for line in counted if not states.get(line))
    return unmeasured


def check(lab: Path, entry: Any, count: int, scratch: Path) -> Counter[str] | None:
    """One row of the table, or None if lab fails."""
    subject = entry.get("subject") or assemble(entry["workspace"], scratch)
    options = [subject, *entry.get("options", []), "--format=json"]
    verify = ["verify", f"--count={min(count, entry.get('count', count))}", "--operators=all"]
    runs = []
    for command in (["coverage"], verify):
        runs.append(run([lab, *command, *options], ROOT))
        if not runs[-1].stdout:
            print(runs[-1].stderr, file=sys.stderr)
            return None
    coverage, result = (json.loads(it.stdout) for it in runs)
    for finding in result["differences"] + result["excused"]:
        print(subject, json.dumps(finding), file=sys.stderr)
    unmeasured = unmeasured_lines(coverage)
    values = [
        sum((line["file"], line["line"]) not in unmeasured for line in coverage["lines"]),
        len(unmeasured),
        result["mutants"]["viable"],
        result["mutants"]["unmeasured"],
        result["mutants_checked"] + result["unviable_checked"],
        result["cells_checked"],
        len(result["differences"]),
        len(result["excused"]),
        round(sum(it.seconds for it in runs)),
    ]
    return Counter(dict(zip(COLUMNS, values, strict=True)))


def main() -> int:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", help="entries of corpus.toml (default: all)")
    options.add_argument("--count", type=int, default=24, help="viable mutants for each subject")
    arguments = options.parse_args()
    corpus = tomllib.loads((ROOT / "scripts/corpus.toml").read_text())
    print_heading(["subject", *COLUMNS])
    total: Counter[str] = Counter()
    failures = 0
    for name in arguments.names or corpus:
        with tempfile.TemporaryDirectory() as scratch:
            row = check(arguments.lab, corpus[name], arguments.count, Path(scratch))
        print_row([name, *(row[it] for it in COLUMNS)] if row else [name, "FAILED"])
        total.update(row or {})
        failures += row is None
    print_row(["all", *(total[it] for it in COLUMNS)])
    lines = total["lines"] / max(1, total["lines"] + total["unmeasured lines"])
    mutants = total["unmeasured"] / max(1, total["viable"] + total["unmeasured"])
    print(f"\n{lines:.1%} of lines are measured, and {mutants:.2%} of mutants are unmeasured.")
    return 1 if failures or total["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())
