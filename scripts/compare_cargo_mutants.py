#!/usr/bin/env python3
"""Compares each verdict of `lab mutants --operators cargo-mutants` with that tool's own.

It needs `cargo install cargo-mutants`. Exits 1 if a mutant of both tools gets two verdicts.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from lab_command import PLAIN_TESTS, parser, report, run, unpack

THEIR_VERDICTS = {
    "CaughtMutant": "detected",
    "Timeout": "detected",
    "MissedMutant": "missed",
    "Unviable": "unviable",
}
OUR_VERDICTS = {
    "killed": "detected",
    "timeout": "detected",
    "survived": "missed",
    "uncovered": "missed",
    "unviable": "unviable",
}

Edit = tuple[str, int, int, str]


def edit(file: str, place: Any, replacement: str) -> Edit:
    """What identifies a mutant in both tools."""
    return file, place["line"], place["column"], "".join(replacement.split())


def their_mutants(crate: Path) -> dict[Edit, tuple[str, str]]:
    """The kind and the verdict of each."""
    result = run(["cargo", "mutants", "-j2", "--", "--lib", "--tests"], crate)
    file = crate / "mutants.out/outcomes.json"
    if not file.exists():
        sys.exit(result.stderr)
    found = {}
    for outcome in json.loads(file.read_text())["outcomes"]:
        if outcome["scenario"] != "Baseline":
            it = outcome["scenario"]["Mutant"]
            key = edit(it["file"], it["span"]["start"], it["replacement"])
            found[key] = it["genre"], THEIR_VERDICTS[outcome["summary"]]
    return found


def main() -> int:
    options = parser(__doc__)
    options.add_argument("crate", nargs="?", default="strsim@0.11.1", help="name@version")
    arguments = options.parse_args()
    command = ["mutants", arguments.crate, "--operators", "cargo-mutants", *PLAIN_TESTS]
    mutants = report(arguments.lab, command)
    ours = {edit(it["file"], it, it["replacement"]): it["status"] for it in mutants["mutants"]}
    with tempfile.TemporaryDirectory() as scratch:
        theirs = their_mutants(unpack(arguments.crate, Path(scratch)))
    tally: Counter[tuple[str, str]] = Counter()
    for key, (kind, verdict) in sorted(theirs.items()):
        status = ours.pop(key, "not made")
        if status not in OUR_VERDICTS:
            result = f"{status} by lab"
        else:
            result = "agree" if OUR_VERDICTS[status] == verdict else "DIFFER"
        tally[kind, result] += 1
        if result != "agree":
            print(f"{key}: cargo-mutants {verdict}, lab {status}")
    for (kind, result), count in sorted(tally.items()):
        print(f"{count:>5}  {kind}: {result}")
    print(f"{len(ours):>5}  made by lab alone")
    return int(any(result == "DIFFER" for _, result in tally))


if __name__ == "__main__":
    sys.exit(main())
