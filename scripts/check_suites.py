#!/usr/bin/env python3
"""Checks suite files without the sampler and without lab's statistics.

The first suite of each size is run for real, all its tests in one process, and must get the
scores in its row. Each tau and p must be scipy's. It needs pyarrow and scipy.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import pyarrow.parquet
from scipy.stats import kendalltau

from lab_command import parser, report


def run_for_real(lab: Path, row: Any, settings: Any) -> dict[str, float]:
    """LC, PSC and the number of killed mutants."""
    select = [row["subject"], "--together", "--exact", *(f"--test={it}" for it in row["tests"])]
    states = [f"--paf={settings['paf']}", f"--depth={settings['depth']}"]
    coverage = report(lab, ["coverage", *select, *states])
    mutants = report(lab, ["mutants", *select, f"--operators={settings['operators']}"])
    kills = ["killed", "timeout"] if settings["kills"] == "any" else ["killed"]
    killed = sum(it["status"] in kills for it in mutants["mutants"])
    return {"lc": coverage["lc"], "psc": coverage["psc"], "mutants_killed": killed}


def taus_agree(lab: Path, file: Path, rows: list[Any]) -> bool:
    """Whether each cell of Table III is what scipy makes of the columns."""
    agree = True
    for cell in report(lab, ["correlate", file])["subjects"][0]["cells"]:
        pairs = [(row[cell["metric"]], row[cell["score"]]) for row in rows]
        expected = kendalltau(*zip(*(it for it in pairs if None not in it), strict=True))
        for ours, theirs in zip((cell["tau"], cell["p"]), expected, strict=True):
            agree &= math.isnan(theirs) if ours is None else math.isclose(ours, theirs)
    return agree


def main() -> int:
    options = parser(__doc__)
    options.add_argument("files", nargs="+", type=lambda text: Path(text).resolve())
    arguments = options.parse_args()
    results = []
    for file in arguments.files:
        rows = pyarrow.parquet.read_table(file).to_pylist()
        settings = json.loads(pyarrow.parquet.read_metadata(file).metadata[b"lab.settings"])
        results.append(taus_agree(arguments.lab, file, rows))
        print(f"{file.stem}: tau and p {'agree' if results[-1] else 'DIFFER'}")
        for row in (it for it in rows if it["draw"] == 0):
            real = run_for_real(arguments.lab, row, settings)
            results.append(all(row[key] == value for key, value in real.items()))
            verdict = (
                "agrees" if results[-1] else f"DIFFERS from { ({it: row[it] for it in real}) }"
            )
            print(f"{file.stem}: suite {row['suite']} {verdict}: {real}", flush=True)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
