#!/usr/bin/env python3
"""Sets the paper's Table III beside each reading of experiments/paper-readings.toml."""

import itertools
import sys
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from lab_command import ROOT, parser, print_heading, print_row
from paper_readings import AXES, Array, Package

CELLS = ["lc_normalized", "lc_raw", "psc_normalized", "psc_raw"]
SHOWN = 12
"""How many of the best readings are listed."""


class Grid:
    """The studies of every reading. An array's axes are readings, packages, cells and studies."""

    def __init__(
        self, lab: Path, data: Path, file: Path, only: list[str], without: list[str]
    ) -> None:
        self.plan: dict[str, Any] = tomllib.loads(file.read_text())
        self.ours = [self.plan["readings"][axis][0] for axis in AXES]
        for axis, _, value in (choice.partition("=") for choice in only):
            if value not in self.plan["readings"].get(axis, []):
                sys.exit(f"{file} has no reading with {axis}={value}")
            self.plan["readings"][axis] = [value]
        paper = tomllib.loads((file.parent / self.plan["experiment"]).read_text())
        self.packages: list[str] = [name for name in paper["subjects"] if name not in without]
        self.published = np.array([paper["published"][name] for name in self.packages])
        self.seed = paper.get("seed", 2019)
        self.readings = list(itertools.product(*(self.plan["readings"][axis] for axis in AXES)))
        taus: list[list[Array]] = []
        self.fits_table_two = np.zeros(len(self.readings), int)
        for name in self.packages:
            studies, number = self.plan["studies"], paper["subjects"].index(name)
            package = Package(lab, data, name, paper["sizes"], studies, self.seed + number)
            results = dict(package.results(self.plan["readings"]))
            taus.append([results[reading].taus for reading in self.readings])
            if suite := self.plan["suites"].get(name):
                low, high = np.array([results[one].normalized for one in self.readings]).T
                self.fits_table_two += (low <= suite[2]) & (suite[2] <= high)
        self.taus: Array = np.array(taus).swapaxes(0, 1)
        tail = (1 - self.plan["rules"]["range"]) / 2
        self.low, self.high = np.nanquantile(self.taus, [tail, 1 - tail], axis=3)
        self.means = np.nanmean(self.taus, axis=3)
        own = (self.low[..., None] <= self.taus) & (self.taus <= self.high[..., None])
        self.own_counts = own.sum(axis=(1, 2))
        self.counts = self.inside(self.published).sum(axis=(1, 2))
        self.p = (self.own_counts <= self.counts[:, None]).mean(axis=1)
        self.stands = self.p >= self.plan["rules"]["level"]

    def inside(self, table: Array) -> Array:
        """Whether each cell of a table is in the range of each reading."""
        return np.asarray((self.low <= table) & (table <= self.high))

    def best_count(self, table: Array) -> int:
        return int(self.inside(table).sum(axis=(1, 2)).max())

    def name(self, index: int) -> str:
        """A reading, by where it differs from ours."""
        pairs = zip(AXES, self.readings[index], self.ours, strict=True)
        return (
            ", ".join(f"{axis}={value}" for axis, value, ours in pairs if value != ours) or "ours"
        )

    def frame(self) -> pandas.DataFrame:
        """A row for each reading: its count, its verdict, and each cell's mean, with `*` if the
        published value is out of range."""
        frame = pandas.DataFrame(self.readings, columns=AXES)
        frame["in_range"], frame["p"], frame["ruled_out"] = self.counts, self.p, ~self.stands
        frame["table_two"] = self.fits_table_two
        inside = self.inside(self.published)
        for (row, package), (column, cell) in itertools.product(
            enumerate(self.packages), enumerate(CELLS)
        ):
            means = zip(self.means[:, row, column], inside[:, row, column], strict=True)
            frame[f"{package}:{cell}"] = [
                f"{mean:.2f}{'' if fits else '*'}" for mean, fits in means
            ]
        return frame


def print_counts(grid: Grid) -> None:
    print(f"\n{len(grid.readings)} readings, of which {grid.stands.sum()} are not ruled out\n")
    counts, readings = np.unique(grid.counts, return_counts=True)
    print_heading(["Cells in range", *map(str, counts)])
    print_row(["Readings", *readings])
    print("\nThe best readings and the first; p is the share of a reading's studies with as few.\n")
    print_heading(["Reading", "In range", "p", "Suites of Table II in range"])
    for index in [*np.argsort(-grid.counts, kind="stable")[:SHOWN], 0]:
        fits = f"{grid.fits_table_two[index]} of {len(grid.plan['suites'].keys() & grid.packages)}"
        print_row([grid.name(index), grid.counts[index], f"{grid.p[index]:.3f}", fits])


def print_choices(grid: Grid) -> None:
    print("\nEach choice: alone, and with the best of all other choices\n")
    print_heading(["Choice", "Alone", "At best", "Readings not ruled out"])
    values = np.array(grid.readings)
    for axis, name in enumerate(AXES):
        for value in grid.plan["readings"][name]:
            has = values[:, axis] == value
            alone, standing = grid.counts[has][0], f"{grid.stands[has].sum()} of {has.sum()}"
            print_row([f"{name}={value}", alone, grid.counts[has].max(), standing])


def print_cells(grid: Grid, index: int) -> None:
    print(f"\nThe mean and the range of each cell, and the published value: {grid.name(index)}\n")
    print_heading(["Package", *CELLS])
    inside = grid.inside(grid.published)[index]
    for row, package in enumerate(grid.packages):
        columns = (numbers[index, row] for numbers in (grid.means, grid.low, grid.high))
        cells = [
            f"{mean:.2f} [{low:.2f}, {high:.2f}] {value:.2f}{'' if fits else ' OUT'}"
            for mean, low, high, value, fits in zip(
                *columns, grid.published[row], inside[row], strict=True
            )
        ]
        print_row([package, *cells])


def print_chance(grid: Grid) -> None:
    own, best, packages = grid.own_counts, grid.counts.max(), np.arange(len(grid.packages))
    all_cells = grid.published.size
    print(
        f"\nA study under a true reading has {own.mean():.1f} cells in range on average, all "
        f"{all_cells} in {(own == all_cells).mean():.0%} of studies, and {best} or fewer in "
        f"{(own <= best).mean():.1%}."
    )
    orders = [order for order in itertools.permutations(packages) if (packages != order).all()]
    random, tables = np.random.default_rng(grid.seed), grid.plan["rules"]["mixed-tables"]
    readings = random.integers(len(grid.readings), size=(tables, len(packages)))
    studies = random.integers(grid.plan["studies"], size=(tables, len(packages)))
    mixed = grid.taus[readings, packages, :, studies]
    print("\nThe best count that the search finds for a table that no reading made\n")
    print_heading(["Tables", "Number", "Least", "Median", "Most", f"With {best} or more"])
    for name, others in [
        ("the paper's rows, each given to a wrong package", grid.published[np.array(orders)]),
        ("each row from a reading drawn at random", mixed),
    ]:
        found = np.array([grid.best_count(table) for table in others])
        share = f"{(found >= best).mean():.0%}"
        print_row([name, len(found), found.min(), f"{np.median(found):g}", found.max(), share])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("data", type=Path, help="the measurements; what it lacks is measured")
    options.add_argument("--grid", type=Path, default=ROOT / "experiments/paper-readings.toml")
    options.add_argument("--csv", type=Path, help="also write a row for every reading to this file")
    options.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="run only the readings with this choice",
    )
    options.add_argument(
        "--without", action="append", default=[], metavar="PACKAGE", help="leave this package out"
    )
    arguments = options.parse_args()
    grid = Grid(
        arguments.lab, arguments.data.resolve(), arguments.grid, arguments.only, arguments.without
    )
    print(f"Table III under each reading, over {grid.plan['studies']} studies")
    if arguments.only:
        print(f"Only the readings with {' and '.join(arguments.only)} were run.")
    print(f"Packages: {', '.join(grid.packages)}, with {grid.published.size} cells.")
    print_counts(grid)
    print_choices(grid)
    print_cells(grid, 0)
    print_cells(grid, int(grid.counts.argmax()))
    print_chance(grid)
    if arguments.csv:
        grid.frame().to_csv(arguments.csv, index=False)


if __name__ == "__main__":
    main()
