#!/usr/bin/env python3
"""Installs `lab` in an empty folder, from git and from its packages, and runs the main job.

It takes the last commit. Each install is cold, and the crates that it needs are downloaded first.
"""

import argparse
import csv
import json
import resource
import sys
import tarfile
import tempfile
from pathlib import Path

from lab_command import ROOT, print_heading, print_row, succeed


def from_git(_: Path) -> list[str]:
    return ["--locked", "--git", ROOT.as_uri(), "mutation-lab"]


def from_packages(scratch: Path) -> list[str]:
    """Each unpacked library stands in for its copy in a registry."""
    clone, unpacked = scratch / "clone", scratch / "packages"
    succeed(["git", "clone", "--quiet", ROOT, clone], scratch)
    succeed(["cargo", "package", "--workspace", "--no-verify", "--target-dir=target"], clone)
    for archive in (clone / "target/package").glob("*.crate"):
        with tarfile.open(archive) as files:
            files.extractall(unpacked, filter="data")
    succeed(["rm", "-rf", clone], scratch)
    folders = {it.name.rpartition("-")[0]: str(it) for it in unpacked.iterdir()}
    command = folders.pop("mutation-lab")
    patches = (f"patch.crates-io.{name}.path={json.dumps(it)}" for name, it in folders.items())
    return ["--path", command, *(f"--config={it}" for it in patches)]


SOURCES = {"git": from_git, "packages": from_packages}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def figures(correlations: str) -> list[list[str]]:
    """The rows of `lab correlate` as CSV, without their provenance."""
    rows = list(csv.reader(correlations.splitlines()))
    return [row[: rows[0].index("subject_version")] for row in rows]


def check(source: str, scratch: Path) -> None:
    options, before = SOURCES[source](scratch), cpu_seconds()
    install = succeed(["cargo", "install", "--root", scratch / "root", *options], scratch)
    cpu, lab, work = cpu_seconds() - before, scratch / "root/bin/lab", scratch / "work"
    work.mkdir()
    job = succeed([lab, "sample", "--sizes=3,8,15", "--count=10"], work, scratch / "cache")
    succeed([lab.with_name("cargo-lab"), "lab", "report"], work, scratch / "cache")
    systems = ["lime", "egospaces", "consistency", "active-badge"]
    succeed([lab, "sample", *systems, "--out=systems"], work, scratch / "cache")
    found, expected = (
        succeed([lab, "correlate", "--format=csv", *sorted(it.glob("*.parquet"))], work).stdout
        for it in (work / "results", ROOT / "results/reference")
    )
    megabytes = lab.stat().st_size // 10**6
    print_row([source, f"{install.seconds:.0f}", f"{cpu:.0f}", megabytes, f"{job.seconds:.0f}"])
    if figures(found) != figures(expected):
        sys.exit(f"installed from {source}, lab does not give the reference results:\n{found}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--only", choices=SOURCES)
    only = options.parse_args().only
    succeed(["cargo", "fetch", "--locked"], ROOT)
    print_heading(["from", "seconds", "CPU seconds", "binary MB", "seconds of the main job"])
    for source in [only] if only else SOURCES:
        with tempfile.TemporaryDirectory() as scratch:
            check(source, Path(scratch))


if __name__ == "__main__":
    main()
