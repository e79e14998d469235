#!/usr/bin/env python3
"""Times `lab mutants`, cargo-gamma and cargo-mutants against a cold `cargo test --tests`.

Every run is cold: it has a new copy of the subject, an empty cache and two jobs, and finds the
dependencies downloaded. No tool runs doctests, or builds a dependency that no test names. On small
subjects `lab` fills the whole matrix. On large ones it stops at the first kill, and has no peers.
The peers come from `cargo install cargo-gamma@0.4.0 cargo-mutants@27.1.0`. As cargo-mutants takes
long, it runs a sample of its mutants, and its unchanged build and tests are not counted.
"""

import json
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from lab_command import (
    PLAIN_TESTS,
    Run,
    assemble,
    parser,
    print_heading,
    print_row,
    run,
    succeed,
    unpack,
)

JOBS = 2
CARGO_MUTANTS_SAMPLE = ["--shard=0/6", "--sharding=round-robin"]
CRATES = [
    "heck@0.5.0",
    "strsim@0.11.1",
    "num-rational@0.4.2",
    "semver@1.0.28",
    "arrayvec@0.7.9",
    "fixedbitset@0.5.9",
]
"""The libraries that the other benchmarks use too."""
SMALL = {
    crate.partition("@")[0]: [crate]
    for crate in [*CRATES, "csv-core@0.1.13", "json@0.12.4", "hexyl@0.17.0", "sd@1.0.0"]
}
LARGE = {
    # The libraries have the versions in the lock file of this ripgrep.
    "ripgrep": [
        "ripgrep@15.2.0",
        "globset@0.4.19",
        "grep@0.4.1",
        "grep-cli@0.1.12",
        "grep-matcher@0.1.9",
        "grep-printer@0.3.1",
        "grep-regex@0.1.14",
        "grep-searcher@0.1.17",
        "ignore@0.4.29",
    ],
    "regex-syntax": ["regex-syntax@0.8.12"],
}
BASE = "cargo-test"
PHASES = ["setting up", "building", "unchanged tests", "pairs"]
# Each comparison is of the first tool's rate to the second's.
COMPARISONS = [("lab", "cargo-gamma"), ("lab", "cargo-mutants"), ("lab-preset", "cargo-mutants")]


@dataclass(frozen=True)
class Tool:
    command: Sequence[str | Path]
    count_viable: Callable[[Run, Path], int] | None
    repeats: int
    limit: float
    """The seconds after which it is stopped."""
    listing: Sequence[str] = ()
    """Prints a line for each mutant, which bounds the rate of a run that was stopped."""
    fixed_seconds: Callable[[Path], float] = lambda _: 0
    """The time that a sample shares with a whole run, and that would understate its rate."""


@dataclass(frozen=True)
class Timed:
    run: Run
    viable: int
    is_finished: bool = True
    fixed_seconds: float = 0

    @property
    def rate(self) -> float:
        return self.viable / (self.run.seconds - self.fixed_seconds)


def viable_in_lab(result: Run, _: Path) -> int:
    mutants = json.loads(result.stdout)["mutants"]
    return sum(mutant["status"] not in ("unviable", "unmeasured") for mutant in mutants)


def viable_in_gamma(_: Run, crate: Path) -> int:
    files = json.loads((crate / "target/cargo-gamma/gamma-report.json").read_text())["files"]
    statuses = [mutant["status"] for file in files.values() for mutant in file["mutants"]]
    return sum(status not in ("CompileError", "Ignored") for status in statuses)


def viable_in_cargo_mutants(_: Run, crate: Path) -> int:
    outcomes = json.loads((crate / "mutants.out/outcomes.json").read_text())
    return int(outcomes["total_mutants"] - outcomes["unviable"])


def baseline_of_cargo_mutants(crate: Path) -> float:
    outcomes = json.loads((crate / "mutants.out/outcomes.json").read_text())["outcomes"]
    baseline = next(outcome for outcome in outcomes if outcome["scenario"] == "Baseline")
    return float(sum(phase["duration"] for phase in baseline["phase_results"]))


def tools(lab: Path, is_large: bool) -> dict[str, Tool]:
    # A published crate may lack the files of some tests, and the others must still run.
    base = ["cargo", "test", "--tests", "--no-fail-fast", f"--jobs={JOBS}"]
    ours: list[str | Path] = [lab, "mutants", f"--jobs={JOBS}", "--format=json", *PLAIN_TESTS]
    if is_large:
        return {BASE: Tool(base, None, 1, 600), "lab": Tool(ours, viable_in_lab, 1, 3600)}
    ours.append("--matrix")
    gamma = ["cargo", "gamma", "run", "--jobs", str(JOBS), "--no-relaunch", "--memory", "off"]
    mutants = ["cargo", "mutants", f"-j{JOBS}", "--build-timeout=120", *CARGO_MUTANTS_SAMPLE]
    mutants += ["--", "--tests"]
    return {
        BASE: Tool(base, None, 3, 300),
        "lab": Tool(ours, viable_in_lab, 3, 300),
        "lab-preset": Tool([*ours, "--operators=cargo-mutants"], viable_in_lab, 3, 300),
        "cargo-gamma": Tool(gamma, viable_in_gamma, 1, 150, ["cargo", "gamma", "list", "mutants"]),
        "cargo-mutants": Tool(
            mutants, viable_in_cargo_mutants, 1, 1800, fixed_seconds=baseline_of_cargo_mutants
        ),
    }


def prepare(crates: list[str], folder: Path) -> Path:
    """Fetches a subject and its dependencies, but for the dev-dependencies that no test names."""
    subject = unpack(crates[0], folder) if len(crates) == 1 else assemble(crates, folder)
    for crate in crates:
        member = folder / crate.partition("@")[0]
        texts = [
            file.read_text()
            for file in member.rglob("*.rs")
            if not {"benches", "examples"} & set(file.relative_to(member).parts)
        ]
        manifest = tomllib.loads((member / "Cargo.toml").read_text())
        for target, table in [(None, manifest), *manifest.get("target", {}).items()]:
            for name in table.get("dev-dependencies", {}):
                if not any(name.replace("-", "_") in text for text in texts):
                    place = [f"--target={target}"] if target else []
                    succeed(["cargo", "remove", "--dev", *place, name], member)
    succeed(["cargo", "fetch"], subject)
    return subject


def measure(tool: Tool, pristine: Path, most_repeats: int) -> Timed | None:
    """The run of median time, or None if the tool fails."""
    runs = []
    for _ in range(min(tool.repeats, most_repeats)):
        with tempfile.TemporaryDirectory() as scratch:
            crate = shutil.copytree(pristine, Path(scratch) / pristine.name)
            result = run(tool.command, crate, Path(scratch) / "cache", tool.limit)
            if result.seconds > tool.limit and tool.listing:
                listed = succeed(tool.listing, crate).stdout.splitlines()
                return Timed(result, len(listed), is_finished=False)
            try:
                viable = tool.count_viable(result, crate) if tool.count_viable else 0
            except (OSError, ValueError):
                viable = 0
            if result.seconds > tool.limit or not (viable or "test result:" in result.stdout):
                print(result.stderr[-2000:], file=sys.stderr)
                return None
            runs.append(Timed(result, viable, fixed_seconds=tool.fixed_seconds(crate)))
    return sorted(runs, key=lambda timed: timed.run.seconds)[len(runs) // 2]


def print_timed(subject: str, tool: str, timed: Timed, base: Timed | None) -> None:
    below, above = ("", "") if timed.is_finished else ("< ", "> ")
    seconds = timed.run.seconds
    counts = [f"{below}{timed.viable}", f"{below}{timed.rate:.1f}"] if timed.viable else ["", ""]
    ratio = f"{above}{seconds / base.run.seconds:.1f}" if base else ""
    costs = [f"{timed.run.busy_seconds / seconds / JOBS:.0%}", timed.run.peak_bytes // 10**6]
    print_row([subject, tool, f"{above}{seconds:.1f}", ratio, *counts, *costs])


def print_phases(ours: dict[str, Timed]) -> None:
    print_heading(["subject", *PHASES, "rounds"])
    for subject, timed in ours.items():
        seconds = timed.run.phases()
        rounds = timed.run.stderr.count("building with")
        print_row([subject, *(f"{seconds[phase]:.2f}" for phase in PHASES), rounds])


def print_mean(label: str, ratios: list[float]) -> None:
    if ratios:
        each = ", ".join(f"{ratio:.1f}" for ratio in ratios)
        print(f"{label}: {geometric_mean(ratios):.1f}, the geometric mean of {each}")


def print_ratios(results: dict[str, dict[str, Timed]]) -> None:
    def pairs(one: str, other: str) -> list[tuple[Timed, Timed]]:
        ours, theirs = results.get(one, {}), results.get(other, {})
        return [(ours[name], theirs[name]) for name in SMALL if name in ours and name in theirs]

    times = [ours.run.seconds / base.run.seconds for ours, base in pairs("lab", BASE)]
    print_mean("time of the whole matrix / cargo test", times)
    for one, other in COMPARISONS:
        rates = [(ours.rate / peer.rate, peer.is_finished) for ours, peer in pairs(one, other)]
        finished = [rate for rate, is_finished in rates if is_finished]
        print_mean(f"rate of {one} / {other}, where both finish", finished)
        if len(finished) < len(rates):
            print_mean(f"rate of {one} / {other}, a lower bound", [rate for rate, _ in rates])


def main() -> None:
    subjects = SMALL | LARGE
    options = parser(__doc__)
    options.add_argument("subjects", nargs="*", help=f"some of {', '.join(subjects)}")
    options.add_argument("--tool", action="append", help="run only this one (may be repeated)")
    options.add_argument("--repeats", type=int, default=3, help="the most runs of a quick tool")
    arguments = options.parse_args()
    if unknown := set(arguments.subjects) - set(subjects):
        options.error(f"no such subject: {', '.join(sorted(unknown))}")
    results: dict[str, dict[str, Timed]] = {}
    figures = ["seconds", "times cargo test", "viable mutants", "mutants a second"]
    print_heading(["subject", "tool", *figures, "cores busy", "peak MB"])
    for subject in arguments.subjects or subjects:
        with tempfile.TemporaryDirectory() as scratch:
            pristine = prepare(subjects[subject], Path(scratch))
            for name, tool in tools(arguments.lab, subject in LARGE).items():
                if arguments.tool and name not in [BASE, *arguments.tool]:
                    continue
                if (timed := measure(tool, pristine, arguments.repeats)) is None:
                    print_row([subject, name, "failed"])
                    continue
                results.setdefault(name, {})[subject] = timed
                print_timed(subject, name, timed, results.get(BASE, {}).get(subject))
    print()
    print_phases(results.get("lab", {}))
    print()
    print_ratios(results)


if __name__ == "__main__":
    main()
