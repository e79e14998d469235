#!/usr/bin/env python3
"""Times what the defaults of `lab mutants` add to the work of its peers: doctests, and rebuilds.

Every run is cold, and has two jobs.
"""

import tempfile
from pathlib import Path

from bench_peers import CRATES, JOBS
from lab_command import PLAIN_TESTS, parser, print_heading, print_row, succeed, unpack


def cold_seconds(lab: Path, options: list[str], crate: Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return succeed([lab, "mutants", f"--jobs={JOBS}", *options], crate, Path(cache)).seconds


def main() -> None:
    options = parser(__doc__)
    options.add_argument("crates", nargs="*", default=CRATES[:4], help="name@version")
    arguments = options.parse_args()
    print_heading(["crate", "tests alone", "with doctests", "with rebuilds"])
    for name in arguments.crates:
        with tempfile.TemporaryDirectory() as scratch:
            crate = unpack(name, Path(scratch))
            succeed(["cargo", "fetch"], crate)
            choices: list[list[str]] = [PLAIN_TESTS, ["--no-rebuild"], []]
            seconds = [cold_seconds(arguments.lab, choice, crate) for choice in choices]
        print_row([name, *(f"{each:.1f}" for each in seconds)])


if __name__ == "__main__":
    main()
