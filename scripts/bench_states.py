#!/usr/bin/env python3
"""Times the observation of states against the plain tests, each in a process of its own.

Both sides run one test at a time, and neither counts its build. `lab` runs each test twice.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

from bench_peers import CRATES
from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed, unpack

REPEATS = 3


def plain_tests(crate: Path) -> list[list[str]]:
    """The command that runs each test alone."""
    command = ["cargo", "test", "--tests", "--no-run", "--message-format=json"]
    messages = [json.loads(it) for it in succeed(command, crate).stdout.splitlines()]
    binaries = [
        it["executable"] for it in messages if it.get("executable") and it["profile"]["test"]
    ]
    return [
        [binary, "--exact", line.removesuffix(": test")]
        for binary in binaries
        for line in succeed([binary, "--list"], crate).stdout.splitlines()
        if line.endswith(": test")
    ]


def plain_seconds(commands: list[list[str]], crate: Path) -> float:
    environment = os.environ | {"RUST_BACKTRACE": "0"}
    started = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=crate, env=environment, stdout=subprocess.DEVNULL, check=False)
    return time.perf_counter() - started


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES, help="name@version")
    arguments = options.parse_args()
    print_heading(["crate", "tests", "plain seconds", "observed seconds", "ratio"])
    ratios = []
    for name in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            crate, cache = unpack(name, Path(scratch)), Path(scratch) / "cache"
            commands = plain_tests(crate)
            lab = [arguments.lab, "coverage", "--serial", *PLAIN_TESTS]
            times = [
                (plain_seconds(commands, crate), succeed(lab, crate, cache).phases()["observing"])
                for _ in range(REPEATS)
            ]
        plain, observed = (median(it) for it in zip(*times, strict=True))
        ratios.append(observed / plain)
        print_row([name, len(commands), f"{plain:.2f}", f"{observed:.2f}", f"{ratios[-1]:.1f}"])
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
