#!/usr/bin/env python3
"""Compiles lab's tables, method and figures in IEEEtran and in acmart. No box may be overfull.

It takes the reference suites, an experiment with every kind of table, and many subjects with long
names. It needs pdflatex and both classes, which scripts/fetch_latex_classes.sh can fetch.
"""

import csv
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from lab_command import ROOT, parser, run, succeed

# Without its own fonts, acmart takes the wider Computer Modern, some of which cannot be expanded.
# Its balancing of the last page makes an overfull box even in an empty paper.
ACM = r"\PassOptionsToPackage{expansion=false}{microtype}\documentclass[%s]{acmart}\title{A}"
CLASSES = {
    "ieee": r"\documentclass[conference]{IEEEtran}\usepackage{booktabs,graphicx}",
    "acm": ACM % "sigconf,balance=false",
    "acm-small": ACM % "acmsmall",
}
FAULTS = re.compile(
    r"^(?:! |Overfull|.*Float too large|.*multiply.defined|.*pdfTeX warning).*", re.M
)
TERMINAL_TEXT = re.compile(r"`|textasciigrave|-\{\}-[a-z]|ms\\_|psc\\_|Table II")
EXPERIMENT = """
subjects = ["fig1"]
sizes = [1, 2]
count = 100
resamples = 100
faults = {}
sweep = { paf = ["table:0.125,0.25,0.5,0.75,1"], equivalent = ["none"], grid = true }
published = { fig1 = [0.1, 0.2, 0.3, 0.4] }
"""
LONG_NAMES = [
    "org.apache.commons.lang3.text.translate-with-a-long-tail@3.8.1",
    "W" * 200,
    r"=1+1 <b>&amp; *x* _y_ [a] | $ % # {} ~ ^ \input{x}",
    "größe",
]


def reference(lab: Path, folder: Path) -> None:
    files = sorted((ROOT / "results/reference").glob("*.parquet"))
    succeed([lab, "correlate", *files, "--latex=."], folder)
    succeed([lab, "report", *files, "--svg=.", "--resamples=100"], folder)


def experiment(lab: Path, folder: Path) -> None:
    (folder / "mine.toml").write_text(EXPERIMENT)
    succeed([lab, "run", "mine.toml", "--latex=."], folder)
    succeed([lab, "report", "--svg=."], folder)
    for command in ["mutants", "coverage"]:
        printed = succeed([lab, command, "fig1", "--format=latex"], folder).stdout
        (folder / f"{command}.tex").write_text(printed)


def many_subjects(lab: Path, folder: Path) -> None:
    """Each subject has a suite with no score, and so a note below Table III."""
    numbers = random.Random(1)
    with (folder / "own.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["subject", "size", "lc", "psc", "mcdc", "ms_normalized", "ms_raw"])
        for subject in [*LONG_NAMES, *(f"subject-number-{number}" for number in range(56))]:
            for suite in range(15):
                shares = [f"{numbers.random():.3f}" for _ in range(5)]
                table.writerow([subject, 1 + suite % 3, *shares[:4], shares[4] if suite else ""])
    succeed([lab, "correlate", "own.csv", "--latex=.", "--resamples=100"], folder)
    succeed([lab, "report", "own.csv", "--svg=.", "--resamples=100"], folder)


def faults(folder: Path) -> list[str]:
    """Compiles all LaTeX files of a folder in each class, and lists what is wrong with them."""
    files = sorted(folder.glob("*.tex"))
    found = [
        f"{file.name} has terminal text: {line}"
        for file in files
        for line in file.read_text().splitlines()
        if not line.startswith("%") and TERMINAL_TEXT.search(line)
    ]
    body = "".join(f"Text.\\input{{{file.stem}}}\n" for file in files)
    for name, preamble in CLASSES.items():
        paper = folder / f"{name}.ltx"
        paper.write_text(f"{preamble}\n\\begin{{document}}\n{body}\\end{{document}}\n")
        compiled = run(["pdflatex", "-interaction=batchmode", "-halt-on-error", paper.name], folder)
        log = paper.with_suffix(".log").read_text(errors="replace")
        found += [f"{name}: {line}" for line in FAULTS.findall(log)]
        if compiled.code != 0 or "Output written" not in log:
            found.append(f"{name}: no PDF was written")
    return found


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--keep", type=Path, help="a new folder in which the papers stay")
    arguments = options.parse_args()
    studies: list[Callable[[Path, Path], None]] = [reference, experiment, many_subjects]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for write in studies:
            folder = (arguments.keep or Path(scratch)) / write.__name__
            folder.mkdir(parents=True)
            write(arguments.lab, folder)
            found = faults(folder)
            print(
                "FAILED" if found else "ok    ",
                write.__name__,
                *found,
                sep="\n  " if found else " ",
            )
            failures += len(found)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
