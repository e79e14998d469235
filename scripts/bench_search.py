#!/usr/bin/env python3
"""Compares the methods of `lab generate` at equal budgets, on the functions in search_benchmark/.

Exits 1 if the default method reaches less than 95% of their outcomes.
"""

import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

from lab_command import ROOT, parser, print_heading, print_row, succeed

METHODS = ["avm", "avm-ips", "avm-gs", "avm-ls", "hill-climb", "random"]
MANIFEST = '[package]\nname = "benchmark"\nversion = "0.1.0"\nedition = "2021"\n'
REQUIRED = 0.95


def compare(lab: Path, crate: Path, method: str, seeds: int, budget: int) -> float:
    shares, evaluations, rates, missed = [], [], [], Counter[str]()
    for seed in range(1, seeds + 1):
        options = [f"--method={method}", f"--seed={seed}", f"--budget={budget}", "--format=json"]
        run = succeed([lab, "generate", *options], crate, crate.with_name("cache"))
        report = json.loads(run.stdout)
        # A function with no decision has its call as its target.
        outcomes = [it for it in report["targets"] if it["description"] != "it is called"]
        shares.append(mean(it["reached"] for it in outcomes))
        evaluations.append(report["evaluations"])
        rates.append(report["evaluations"] / report["search_seconds"])
        missed.update({it["function"] for it in outcomes if not it["reached"]})
    often = ", ".join(f"{name} ({count})" for name, count in missed.most_common(3))
    percentages = (f"{it:.1%}" for it in (mean(shares), min(shares)))
    counts = (f"{median(it):,.0f}" for it in (evaluations, rates))
    print_row([method, len(outcomes), *percentages, *counts, often])
    return float(mean(shares))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("methods", nargs="*", default=METHODS)
    options.add_argument("--seeds", type=int, default=30)
    options.add_argument("--budget", type=int, default=10_000)
    arguments = options.parse_args()
    columns = ["outcomes", "mean", "worst seed", "evaluations", "a second", "seeds that miss in"]
    print_heading(["method", *columns])
    with tempfile.TemporaryDirectory() as scratch:
        crate = Path(scratch) / "benchmark"
        shutil.copytree(ROOT / "scripts/search_benchmark", crate / "src")
        (crate / "Cargo.toml").write_text(MANIFEST)
        shares = {
            it: compare(arguments.lab, crate, it, arguments.seeds, arguments.budget)
            for it in arguments.methods
        }
    if shares.get(METHODS[0], 1) < REQUIRED:
        sys.exit(f"the default method reaches less than {REQUIRED:.0%}")


if __name__ == "__main__":
    main()
