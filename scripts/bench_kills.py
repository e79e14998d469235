#!/usr/bin/env python3
"""Counts the survivors of published crates before and after `lab generate --goal mutants`.

Exits 1 if a new run of `lab mutants` does not confirm a kill that `lab generate` claims.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed, unpack

CRATES = ["strsim@0.11.1", "num-integer@0.1.47", "humantime@2.4.0"]


def survivors(lab: Path, crate: Path, cache: Path) -> set[str]:
    run = succeed([lab, "mutants", "--format=json", *PLAIN_TESTS], crate, cache)
    mutants = json.loads(run.stdout)["mutants"]
    return {it["id"] for it in mutants if it["status"] in ("survived", "uncovered")}


def check(lab: Path, name: str, scratch: Path) -> set[str]:
    crate, cache = unpack(name, scratch), scratch / "cache"
    before = survivors(lab, crate, cache)
    options = ["--goal=mutants", "--emit=tests/generated.rs", "--format=json", *PLAIN_TESTS]
    run = succeed([lab, "generate", *options], crate, cache)
    report = json.loads(run.stdout)
    # A published manifest lists its tests, and cargo looks for no others.
    with (crate / "Cargo.toml").open("a") as manifest:
        manifest.write('\n[[test]]\nname = "generated"\npath = "tests/generated.rs"\n')
    succeed(["cargo", "test", "--test=generated"], crate)
    after = survivors(lab, crate, cache)
    targets = {it["mutant"]: it for it in report["targets"]}
    rest = Counter(targets[it]["note"] or "not reached" for it in after & targets.keys())
    killed = len(targets.keys() - after)
    counts = [len(before), len(targets), f"{killed} ({killed / len(targets):.0%})", len(after)]
    reasons = "; ".join(f"{count} {reason}" for reason, count in rest.most_common())
    print_row([name, *counts, report["tests"], f"{run.seconds:.0f}", reasons])
    return {it for it in after & targets.keys() if targets[it]["reached"]}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    arguments = options.parse_args()
    columns = ["survivors", "callable", "killed", "survivors after", "tests", "seconds", "the rest"]
    print_heading(["crate", *columns])
    unconfirmed: set[str] = set()
    for name in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            unconfirmed |= check(arguments.lab, name, Path(scratch))
    if unconfirmed:
        sys.exit(f"these mutants were said to be killed, and survive: {sorted(unconfirmed)}")


if __name__ == "__main__":
    main()
