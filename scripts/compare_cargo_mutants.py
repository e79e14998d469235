#!/usr/bin/env python3
"""Compares the verdicts and the rate of `lab mutants --operators cargo-mutants` with that tool's.

It needs `cargo install cargo-mutants`. Exits 1 if a mutant that is viable for cargo-mutants gets
another verdict from `lab`, or if one that is unviable there survives here.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab_command import PLAIN_TESTS, parser, print_heading, print_row, run, unpack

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
BUILD_SECONDS = 30
"""Without a limit, cargo-mutants waits for ever for a proc macro that a mutant makes endless. On a
busy machine it takes a slow build for a timeout, so `--build-timeout` raises the limit."""

Edit = tuple[str, int, int, str]


@dataclass(frozen=True)
class Result:
    """What one tool found, and what that cost."""

    mutants: dict[Edit, tuple[str, str]]
    """The kind and the verdict of each mutant."""
    seconds: float
    load: float
    """The machine's load average over the last minute of the run. CPU seconds would miss the
    sandboxes of `lab`, for which no process waits."""


def edit(file: str, place: Any, replacement: str) -> Edit:
    """What identifies a mutant in both tools."""
    return file, place["line"], place["column"], "".join(replacement.split())


def theirs(crate: Path, arguments: argparse.Namespace, scratch: Path) -> Result:
    """Runs cargo-mutants, unless the folder of --theirs holds an earlier run."""
    folder: Path = arguments.theirs or scratch
    outcomes, times = folder / "mutants.out/outcomes.json", folder / "seconds.json"
    if not outcomes.exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = ["cargo", "mutants", "-j2", f"-o{folder}"]
        command += [f"--build-timeout={arguments.build_timeout}"]
        command += shlex.split(arguments.their_options)
        if not arguments.all_tests:
            command += ["--", "--lib", "--tests"]
        result = run(command, crate, scratch)
        if not outcomes.exists():
            sys.exit(result.stderr)
        times.write_text(json.dumps({"wall": result.seconds, "load": os.getloadavg()[0]}))
    found = {}
    for outcome in json.loads(outcomes.read_text())["outcomes"]:
        if outcome["scenario"] != "Baseline":
            mutant = outcome["scenario"]["Mutant"]
            key = edit(mutant["file"], mutant["span"]["start"], mutant["replacement"])
            found[key] = mutant["genre"], THEIR_VERDICTS[outcome["summary"]]
    seconds = json.loads(times.read_text()) if times.exists() else {}
    return Result(found, seconds.get("wall", float("nan")), seconds.get("load", float("nan")))


def ours(crate: Path, arguments: argparse.Namespace, scratch: Path) -> Result:
    """Runs `lab` with an empty cache."""
    command = [arguments.lab, "mutants", "--operators=cargo-mutants", "--format=json"]
    if not arguments.all_tests:
        command += PLAIN_TESTS
    result = run(command, crate, scratch / "cache")
    if result.code != 0:
        sys.exit(result.stderr)
    found = {}
    for mutant in json.loads(result.stdout)["mutants"]:
        key = edit(mutant["file"], mutant, mutant["replacement"])
        found[key] = mutant["operator"], mutant["status"]
    return Result(found, result.seconds, os.getloadavg()[0])


def compare(verdict: str, status: str) -> str:
    """How a status of `lab` stands to a verdict of cargo-mutants."""
    if status not in OUR_VERDICTS:
        return f"{status} by lab"
    if (verdict, OUR_VERDICTS[status]) == ("unviable", "detected"):
        return "unviable there, detected here, as when a proc macro's user does not compile"
    return "agree" if OUR_VERDICTS[status] == verdict else "DIFFER"


def main() -> int:
    options = parser(__doc__)
    options.add_argument("crate", nargs="?", default="strsim@0.11.1", help="name@version or folder")
    options.add_argument(
        "--all-tests",
        action="store_true",
        help="run doctests and rebuilds too, which a proc macro needs",
    )
    options.add_argument(
        "--theirs",
        type=lambda text: Path(text).resolve(),
        help="the folder that keeps the run of cargo-mutants for the next comparison",
    )
    options.add_argument("--their-options", default="", help="more options for cargo-mutants")
    options.add_argument(
        "--build-timeout",
        type=int,
        default=BUILD_SECONDS,
        help="the seconds that cargo-mutants may take to build a mutant",
    )
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if Path(arguments.crate).is_dir():
            without_builds = shutil.ignore_patterns("target", ".git")
            crate = shutil.copytree(arguments.crate, scratch / "crate", ignore=without_builds)
        else:
            crate = unpack(arguments.crate, scratch)
        lab, peer = ours(crate, arguments, scratch), theirs(crate, arguments, scratch)
    tally: Counter[tuple[str, str]] = Counter()
    viable, same = 0, 0
    for key, (kind, verdict) in sorted(peer.mutants.items()):
        _, status = lab.mutants.get(key, ("", "not made"))
        result = compare(verdict, status)
        tally[kind, result] += 1
        if verdict != "unviable":
            viable += 1
            same += result == "agree"
        if result != "agree" and not result.startswith("unviable there"):
            print(f"{key}: cargo-mutants {verdict}, lab {status}")
    for (kind, result), count in sorted(tally.items()):
        print(f"{count:>5}  {kind}: {result}")
    print(f"{len(lab.mutants.keys() - peer.mutants.keys()):>5}  made by lab alone")
    print(f"{same} of the {viable} viable mutants of cargo-mutants have the same verdict\n")
    print_heading(["Tool", "Mutants", "Seconds", "Load", "Mutants a minute"])
    for tool, found in [("cargo-mutants", peer), ("lab", lab)]:
        count = len(found.mutants)
        rate = 60 * count / found.seconds
        print_row([tool, count, f"{found.seconds:.0f}", f"{found.load:.1f}", f"{rate:.0f}"])
    return int(any(result == "DIFFER" for _, result in tally))


if __name__ == "__main__":
    sys.exit(main())
