#!/usr/bin/env python3
"""Compares executed and unexecuted lines with `-C instrument-coverage`, where both count the line.

It needs llvm-profdata and llvm-cov of the toolchain's LLVM version. Exits 1 on a difference.
"""

import json
import sys
import tempfile
from pathlib import Path

from lab_command import parser, report, succeed, unpack

CRATES = ["strsim@0.11.1", "semver@1.0.28", "num-rational@0.4.2"]

Lines = dict[tuple[str, int], bool]


def llvm_lines(crate: Path, tools: Path) -> Lines:
    """Whether each line that LLVM counts was executed by the crate's tests."""
    flags = ["RUSTFLAGS=-C instrument-coverage", f"LLVM_PROFILE_FILE={crate}/profiles/%p.profraw"]
    test = ["env", *flags, "cargo", "test", "--tests", "--target-dir=target"]
    messages = succeed([*test, "--no-run", "--message-format=json"], crate).stdout.splitlines()
    binaries = filter(None, (json.loads(it).get("executable") for it in messages))
    succeed(test, crate)
    profiles = list((crate / "profiles").iterdir())
    succeed([tools / "llvm-profdata", "merge", "-o", "all.profdata", *profiles], crate)
    export = ["export", "--format=lcov", "--instr-profile=all.profdata"]
    objects = [f"--object={it}" for it in binaries]
    lines: Lines = {}
    file = ""
    for row in succeed([tools / "llvm-cov", *export, *objects], crate).stdout.splitlines():
        kind, _, value = row.partition(":")
        if kind == "SF":
            file = value.removeprefix(f"{crate}/")
        elif kind == "DA":
            line, count = map(int, value.split(","))
            lines[file, line] = count > 0
    return lines


def compare(lab: Path, name: str, crate: Path, tools: Path) -> bool:
    """Prints the tally and each difference, and says whether there was none."""
    found = report(lab, ["coverage", name])["lines"]
    ours = {(it["file"], it["line"]): it["states"] > 0 for it in found}
    theirs = llvm_lines(crate, tools)
    source = {file: (crate / file).read_text().splitlines() for file, _ in ours}
    # The point of a loop's closing brace is the end of an iteration. LLVM's count for such a line is
    # that of whichever region is open there, so it is about other code.
    shared = [it for it in ours if it in theirs and source[it[0]][it[1] - 1].strip() != "}"]
    differing = [it for it in shared if ours[it] != theirs[it]]
    for file, line in differing:
        print(f"{file}:{line}: lab {ours[file, line]}: {source[file][line - 1].strip()}")
    braces = [it for it in ours if it in theirs and it not in shared]
    executed = sum(ours[it] for it in shared)
    print(
        f"{name}: {len(shared)} lines ({executed} executed), {len(differing)} differ; "
        f"{len(braces)} closing braces, {sum(ours[it] != theirs[it] for it in braces)} differ"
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
