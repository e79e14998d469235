#!/usr/bin/env python3
"""Compares executed and unexecuted lines with `-C instrument-coverage`, where both count the line.

It needs llvm-profdata and llvm-cov of the toolchain's LLVM version. Exits 1 on a difference.
"""

import json
import sys
import tempfile
from pathlib import Path

from lab_command import PLAIN_TESTS, parser, report, succeed, unpack

CRATES = ["strsim@0.11.1", "semver@1.0.28", "num-rational@0.4.2"]

Lines = dict[tuple[str, int], set[bool]]


def llvm_lines(crate: Path, tools: Path) -> Lines:
    """For each line that LLVM counts, whether it ran. A line on which only a part ran has both."""
    flags = ["RUSTFLAGS=-C instrument-coverage", f"LLVM_PROFILE_FILE={crate}/profiles/%p.profraw"]
    test: list[str] = ["env", *flags, "cargo", "test", "--tests", "--target-dir=target"]
    messages = succeed([*test, "--no-run", "--message-format=json"], crate).stdout.splitlines()
    binaries = filter(None, (json.loads(it).get("executable") for it in messages))
    succeed(test, crate)
    profiles = list((crate / "profiles").iterdir())
    succeed([tools / "llvm-profdata", "merge", "-o", "all.profdata", *profiles], crate)
    export: list[str | Path] = [tools / "llvm-cov", "export", "--instr-profile=all.profdata"]
    objects = [f"--object={it}" for it in binaries]
    lines: Lines = {}
    file = ""
    for row in succeed([*export, "--format=lcov", *objects], crate).stdout.splitlines():
        kind, _, value = row.partition(":")
        if kind == "SF":
            file = value.removeprefix(f"{crate}/")
        elif kind == "DA":
            line, count = map(int, value.split(","))
            lines[file, line] = {count > 0}
    for entry in json.loads(succeed([*export, *objects], crate).stdout)["data"][0]["files"]:
        for line, _, count, has_count, starts_region, *_ in entry["segments"]:
            if has_count and starts_region and count == 0:
                lines[entry["filename"].removeprefix(f"{crate}/"), line].add(False)
    return lines


def compare(lab: Path, name: str, crate: Path, tools: Path) -> bool:
    """Prints the tally and each difference, and says whether there was none."""
    found = report(lab, ["coverage", name, *PLAIN_TESTS])["lines"]
    ours = {(it["file"], it["line"]): it["states"] > 0 for it in found}
    theirs = llvm_lines(crate, tools)
    shared = [it for it in ours if it in theirs]
    differing = [it for it in shared if ours[it] not in theirs[it]]
    for file, line in differing:
        print(f"{file}:{line}: {'executed' if ours[file, line] else 'not executed'} for lab alone")
    executed = sum(ours[it] for it in shared)
    # Such as a closure that is never called, in a chain of calls that is.
    partly = sum(True in theirs[it] and not ours[it] for it in shared if it not in differing)
    print(
        f"{name}: {len(shared)} lines, {executed} executed, {len(differing)} differ; "
        f"on {partly}, only the part without lab's point ran"
    )
    return not differing


def main() -> int:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    options.add_argument("--tools", type=Path, required=True, help="the folder of llvm-cov")
    arguments = options.parse_args()
    results = []
    for name in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            crate = unpack(name, Path(scratch).resolve())
            results.append(compare(arguments.lab, name, crate, arguments.tools.resolve()))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
