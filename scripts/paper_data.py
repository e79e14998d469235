"""Measures the paper's packages for the other scripts, and reads the results as arrays.

A data folder holds `<subject>/` as `lab measure` writes it, `together/<subject>/` with the states
of one JVM for all tests, and `pit/<subject>.xml` with PIT's own report. What it lacks is measured.
"""

import re
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas

from lab_command import ROOT, report, succeed


@dataclass(frozen=True)
class Matrix:
    """A stored kill matrix."""

    tests: list[str]
    mutants: pandas.DataFrame
    """One row for each mutant, indexed by its id."""
    outcomes: pandas.DataFrame
    """The outcome of each test (a row) on each mutant (a column), or "" if it does not reach it."""

    @staticmethod
    def read(folder: Path) -> "Matrix":
        tests = list(table(folder, "tests")["name"])
        mutants, cells = table(folder, "mutants").set_index("id"), table(folder, "outcomes")
        outcomes = np.full((len(tests), len(mutants)), "", dtype=object)
        outcomes[cells["test"].to_numpy(int), cells["mutant"].to_numpy(int)] = cells["outcome"]
        return Matrix(tests, mutants, pandas.DataFrame(outcomes, tests, mutants.index))

    def kills(self) -> pandas.DataFrame:
        return self.outcomes.isin(["failed", "timeout", "memory", "crashed"])


def table(folder: Path, name: str) -> Any:
    return pandas.read_parquet(folder / f"{name}.parquet", dtype_backend="pyarrow")


def part(folder: Path, kind: str) -> Path:
    """The one folder of `states` or of `outcomes` in a subject's folder."""
    found = list(folder.glob(f"{kind}-*"))
    if len(found) != 1:
        sys.exit(f"{folder} has {len(found)} folders of {kind}; delete it, to measure it again")
    return found[0]


def measure(lab: Path, data: Path, subject: str) -> Path:
    """Measures a package unless that is done, and returns the path of PIT's report on it."""
    pit = data / "pit" / f"{subject}.xml"
    if not pit.exists():
        with tempfile.TemporaryDirectory() as cache:
            succeed([lab, "measure", subject, "--out", data], ROOT, Path(cache))
            reports = list(Path(cache).glob("*/work/pit-0/mutations.xml"))
            if not reports:
                sys.exit(f"{data / subject} was measured without PIT's report; delete it")
            pit.parent.mkdir(exist_ok=True)
            shutil.copy(reports[0], pit)
    return pit


def states_together(lab: Path, data: Path, subject: str) -> Path:
    """The folder of a package's states in one JVM. A first shard has them, and runs few mutants."""
    out = data / "together"
    if not any((out / subject).glob("states-*")):
        succeed([lab, "measure", subject, "--together", "--shard", "0/1000", "--out", out], ROOT)
    return part(out / subject, "states")


def imported(lab: Path, pit: Path) -> Matrix:
    """The matrix that `lab import` makes of PIT's report."""
    with tempfile.TemporaryDirectory() as out:
        return Matrix.read(Path(report(lab, ["import", pit, "--out", out])["outcomes"]))


def mutations(pit: Path, matrix: Matrix) -> list[ElementTree.Element]:
    """The element of PIT's report for each mutant of a matrix, read without `lab import`."""

    def order(mutation: ElementTree.Element) -> tuple[str, int]:
        method = mutation.findtext("mutatedMethod", "") + mutation.findtext("methodDescription", "")
        return method, int(mutation.findtext(".//index", ""))

    alike = defaultdict(list)
    for mutation in sorted(ElementTree.parse(pit).getroot(), key=order):
        operator = mutation.findtext("mutator", "").rpartition(".")[2].removesuffix("Mutator")
        line = int(mutation.findtext("lineNumber", ""))
        alike[mutation.findtext("sourceFile"), line, operator].append(mutation)
    places = matrix.mutants[["file", "line", "operator"]].itertuples(index=False)
    return [alike[Path(file).name, line, operator].pop(0) for file, line, operator in places]


def tests_in(mutation: ElementTree.Element, tag: str) -> list[str]:
    """A list of JUnit 4 tests in PIT's report, by lab's names."""
    names = re.findall(r"\.(\w+)(?:\[.*?\])?\(([\w.$]+)\)", mutation.findtext(tag, ""))
    return [f"{owner}#{method}" for method, owner in names]
