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

from lab_command import ROOT, parser, print_heading, print_row, run, unpack

COLUMNS = ["lines", "unmeasured lines", "viable", "unmeasured", "verified", "cells"]
COLUMNS += ["differences", "excused", "seconds"]
# Code that is left out for one of these reasons lies in no function body of the subject.
OUTSIDE_BODIES = (
    "initialises a constant",
    "evaluated at compile time",
    "that makes items",
    "runs at compile time",
    "defines no function",
    "generated code",
)


def assemble(crates: list[str], folder: Path) -> Path:
    """Makes published crates a workspace again, in which they depend on each other."""
    names = [unpack(crate, folder).name for crate in crates]
    patches = "".join(f'{name}.path = "{name}"\n' for name in names)
    members = f'[workspace]\nresolver = "2"\nmembers = {json.dumps(names)}\n'
    (folder / "Cargo.toml").write_text(f"{members}[patch.crates-io]\n{patches}")
    return folder


def unmeasured_lines(coverage: Any) -> int:
    """Lines of function bodies that have no point because lab left them as they are.

    Comments, blank lines and brackets among them count, though no measured line is one of those.
    """
    lines = {
        (it["file"], line)
        for it in coverage["omissions"]
        if it["kind"] == "code" and not any(text in it["reason"] for text in OUTSIDE_BODIES)
        for line in range(it["line"], it["line"] + it["amount"])
    }
    return len(lines - {(it["file"], it["line"]) for it in coverage["lines"]})


def check(lab: Path, entry: Any, count: int, scratch: Path) -> Counter[str] | None:
    """One row of the table, or None if lab fails."""
    subject = entry.get("subject") or assemble(entry["workspace"], scratch)
    options = [subject, *entry.get("options", []), "--format=json"]
    verify = ["verify", f"--count={entry.get('count', count)}", "--operators=all"]
    runs = []
    for command in (["coverage"], verify):
        runs.append(run([lab, *command, *options], ROOT))
        if not runs[-1].stdout:
            print(runs[-1].stderr, file=sys.stderr)
            return None
    coverage, result = (json.loads(it.stdout) for it in runs)
    for finding in result["differences"] + result["excused"]:
        print(subject, json.dumps(finding), file=sys.stderr)
    values = [
        len(coverage["lines"]),
        unmeasured_lines(coverage),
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
