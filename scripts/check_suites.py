#!/usr/bin/env python3
"""Checks suite files without the sampler and without lab's statistics.

The first suite of each size is run for real, all its tests in one process, and must get the
scores in its row. Each tau and p must be scipy's, and in the measurements beside a file each kill
must be a weak kill too. It needs pyarrow and scipy.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import pyarrow.parquet
from scipy.stats import kendalltau

from lab_command import parser, report

# A suite that is run for real is one test, and its own pool.
NEED_THE_POOL = {"size", "psc_tests", "saturation", "saturation_hits"}
NEED_THE_POOL |= {"kill_chance", "kill_chance_hits"}


def run_for_real(lab: Path, row: Any, settings: Any) -> dict[str, float]:
    """The score by each criterion, and the number of killed mutants."""
    select = [row["subject"], "--together", "--exact", *(f"--test={it}" for it in row["tests"])]
    states = [f"--paf={settings['paf']}", f"--depth={settings['depth']}"]
    select.append(f"--operators={settings['operators']}")
    coverage = report(lab, ["coverage", *select, *states, "--criteria=all"])
    mutants = report(lab, ["mutants", *select])
    kills = ["killed", "timeout"] if settings["kills"] == "any" else ["killed"]
    killed = sum(it["status"] in kills for it in mutants["mutants"])
    criteria = [it for it in coverage["counts"] if it in row and it not in NEED_THE_POOL]
    return {it: coverage[it] for it in criteria} | {"mutants_killed": killed}


def kills_without_infection(folder: Path) -> list[tuple[str, int]]:
    """The mutants and tests that are a kill, though the mutant is said to change no value."""

    def rows(table: str) -> Any:
        return pyarrow.parquet.read_table(folder / f"{table}.parquet").to_pylist()

    mutants, sites = rows("mutants"), rows("sites")
    infected = {(sites[it["site"]]["name"], it["test"]) for it in rows("observations")}
    kills = (it for it in rows("outcomes") if it["outcome"] != "passed")
    return sorted({(mutants[it["mutant"]]["id"], it["test"]) for it in kills} - infected)


def taus_agree(lab: Path, file: Path, rows: list[Any]) -> bool:
    """Whether each pooled cell is what scipy makes of the columns."""
    agree = True
    for cell in report(lab, ["correlate", file])["subjects"][0]["cells"]:
        pairs = [(row[cell["metric"]], row[cell["score"]]) for row in rows]
        defined = [it for it in pairs if None not in it]
        expected = kendalltau([it[0] for it in defined], [it[1] for it in defined])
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
        for folder in file.with_suffix("").glob("outcomes-*"):
            results.append(not (odd := kills_without_infection(folder)))
            print(f"{file.stem}: {len(odd)} kills are no weak kills {odd[:3]}")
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
