#!/usr/bin/env python3
"""Times `lab sample` and `lab correlate` on the four crates: twice cold, and once stored.

A cold run starts with no build cache and no results. Exits 1 if the two differ in any byte.
"""

import sys
import tempfile
from pathlib import Path

from lab_command import ROOT, parser, succeed


def table3(lab: Path, scratch: Path, label: str) -> dict[str, bytes]:
    """Runs the two commands, prints their cost, and returns the suite files."""
    out, cache = scratch / "results", scratch / "cache"
    options = ["--sizes", "3,8,15", "--count", "10", "--out", str(out)]
    sample = succeed([lab, "sample", *options], ROOT, cache)
    files = sorted(out.glob("*.parquet"))
    correlate = succeed([lab, "correlate", *files], ROOT, cache)
    peak = max(sample.peak_bytes, correlate.peak_bytes) / 1e6
    print(f"{label:<12}{sample.seconds + correlate.seconds:>9.2f}{peak:>10.0f}", flush=True)
    return {file.name: file.read_bytes() for file in files}


def main() -> int:
    lab = parser(__doc__).parse_args().lab
    print(f"{'run':<12}{'seconds':>9}{'peak MB':>10}")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        first = table3(lab, Path(one), "cold")
        second = table3(lab, Path(other), "cold again")
        stored = table3(lab, Path(other), "stored")
    agree = first == second == stored
    print(f"The {len(first)} suite files are {'identical' if agree else 'DIFFERENT'} in all runs.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
