#!/usr/bin/env python3
"""Times `lab mutants --matrix`, cargo-gamma and cargo-mutants side by side.

Every run is cold: it has a new copy of the crate, an empty cache and two jobs, and finds the
dependencies downloaded. No tool runs doctests. The peers come from
`cargo install cargo-gamma@0.4.0 cargo-mutants@27.1.0`.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from lab_command import PLAIN_TESTS, Run, parser, print_heading, print_row, run, succeed, unpack

CRATES = [
    "heck@0.5.0",
    "strsim@0.11.1",
    "num-rational@0.4.2",
    "semver@1.0.28",
    "arrayvec@0.7.9",
    "fixedbitset@0.5.9",
]
PHASES = ["setting up", "building", "unchanged tests", "pairs"]
# Each comparison is of the first tool's rate to the second's.
COMPARISONS = [("lab", "cargo-gamma"), ("lab", "cargo-mutants"), ("lab-preset", "cargo-mutants")]


@dataclass(frozen=True)
class Tool:
    command: list[str | Path]
    count_viable: Callable[[Run, Path], int]
    repeats: int
    limit: float
    """The seconds after which it is stopped."""
    listing: Sequence[str] = ()
    """Prints a line for each mutant, which bounds the rate of a run that was stopped."""


@dataclass(frozen=True)
class Timed:
    run: Run
    viable: int
    is_finished: bool = True

    @property
    def rate(self) -> float:
        return self.viable / self.run.seconds


def viable_in_lab(result: Run, _: Path) -> int:
    mutants = json.loads(result.stdout)["mutants"]
    return sum(it["status"] not in ("unviable", "unmeasured") for it in mutants)


def viable_in_gamma(_: Run, crate: Path) -> int:
    files = json.loads((crate / "target/cargo-gamma/gamma-report.json").read_text())["files"]
    statuses = [it["status"] for file in files.values() for it in file["mutants"]]
    return sum(it not in ("CompileError", "Ignored") for it in statuses)


def viable_in_cargo_mutants(_: Run, crate: Path) -> int:
    outcomes = json.loads((crate / "mutants.out/outcomes.json").read_text())
    return int(outcomes["total_mutants"] - outcomes["unviable"])


def tools(lab: Path) -> dict[str, Tool]:
    ours: list[str | Path] = [lab, "mutants", "--matrix", "--jobs=2", "--format=json"]
    ours += PLAIN_TESTS
    gamma = ["cargo", "gamma", "run", "--jobs", "2", "--no-relaunch", "--memory", "off"]
    mutants = ["cargo", "mutants", "-j2", "--", "--tests"]
    return {
        "lab": Tool(ours, viable_in_lab, 3, 300),
        "lab-preset": Tool([*ours, "--operators=cargo-mutants"], viable_in_lab, 3, 300),
        "cargo-gamma": Tool(
            [*gamma], viable_in_gamma, 1, 150, ["cargo", "gamma", "list", "mutants"]
        ),
        "cargo-mutants": Tool([*mutants], viable_in_cargo_mutants, 1, 1800),
    }


def measure(tool: Tool, pristine: Path) -> Timed | None:
    """The run of median time, or None if the tool fails."""
    runs = []
    for _ in range(tool.repeats):
        with tempfile.TemporaryDirectory() as scratch:
            crate = shutil.copytree(pristine, Path(scratch) / pristine.name)
            result = run(tool.command, crate, Path(scratch) / "cache", tool.limit)
            if result.seconds > tool.limit and tool.listing:
                listed = succeed(tool.listing, crate).stdout.splitlines()
                return Timed(result, len(listed), is_finished=False)
            try:
                runs.append(Timed(result, tool.count_viable(result, crate)))
            except (OSError, ValueError):
                print(result.stderr[-2000:], file=sys.stderr)
                return None
    median = sorted(runs, key=lambda it: it.run.seconds)[len(runs) // 2]
    return median if median.viable else None


def print_phases(ours: dict[str, Timed]) -> None:
    print_heading(["crate", *PHASES, "rounds"])
    for crate, it in ours.items():
        seconds = it.run.phases()
        rounds = it.run.stderr.count("building with")
        print_row([crate, *(f"{seconds[phase]:.2f}" for phase in PHASES), rounds])


def print_ratio(label: str, pairs: list[tuple[Timed, Timed]]) -> None:
    if ratios := [ours.rate / theirs.rate for ours, theirs in pairs]:
        each = ", ".join(f"{it:.1f}" for it in ratios)
        print(f"{label}: {geometric_mean(ratios):.1f}, the geometric mean of {each}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    options.add_argument("--tool", action="append", help="run only this one (may be repeated)")
    arguments = options.parse_args()
    chosen = tools(arguments.lab)
    chosen = {name: chosen[name] for name in arguments.tool or chosen}
    results: dict[str, dict[str, Timed]] = {name: {} for name in chosen}
    print_heading(["crate", "tool", "viable mutants", "seconds", "mutants a second", "peak MB"])
    for crate in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            pristine = unpack(crate, Path(scratch))
            succeed(["cargo", "fetch"], pristine)
            for name, tool in chosen.items():
                if (it := measure(tool, pristine)) is None:
                    print_row([crate, name, "failed"])
                    continue
                results[name][crate] = it
                below, above = ("", "") if it.is_finished else ("< ", "> ")
                figures = [f"{above}{it.run.seconds:.1f}", f"{below}{it.rate:.1f}"]
                print_row(
                    [crate, name, f"{below}{it.viable}", *figures, it.run.peak_bytes // 10**6]
                )
    print()
    print_phases(results.get("lab", {}))
    print()
    for one, other in COMPARISONS:
        ours, theirs = results.get(one, {}), results.get(other, {})
        pairs = [(it, theirs[crate]) for crate, it in ours.items() if crate in theirs]
        finished = [it for it in pairs if it[1].is_finished]
        print_ratio(f"{one} / {other}, where both finish", finished)
        if finished != pairs:
            print_ratio(f"{one} / {other}, a lower bound", pairs)


if __name__ == "__main__":
    main()
