#!/usr/bin/env python3
"""Draws fifty crates from the most downloaded, by the rule in docs/findings.md.

The crates are the rows of experiments/fifty.csv, in the order of the draw. Each step fills
the cells that are still empty, so it can be interrupted and repeated. `screen` only reads the
crates. `measure` runs `lab` on those that are left, and scores no suite.
"""

import csv
import json
import os
import re
import tomllib
from pathlib import Path

from lab_command import ROOT, parser, run

RECORD = ROOT / "experiments/fifty.csv"
WANTED = 50
FEWEST_TESTS = 20
FEWEST_DETECTED = 30
MOST_LINES = 5_000
MOST_SECONDS = 240
MOST_SECONDS_OF_TESTS = 15
DRAWN = "drawn"

Row = dict[str, str]


def source_of(crate: str) -> Path | None:
    """The folder into which cargo unpacks a release, or None if that is yanked."""
    fetched = run(["cargo", "info", crate], Path.home())
    if "could not find" in fetched.stderr:
        return None
    if fetched.code != 0:
        raise SystemExit(fetched.stderr)
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return next(home.glob(f"registry/src/*/{crate.replace('@', '-')}"))


def screen(row: Row) -> None:
    """Counts a crate's tests and lines, and drops it if these or its kind rule it out."""
    source = source_of(row["crate"])
    if source is None:
        row["outcome"] = "yanked"
        return
    texts = {file: file.read_text(errors="replace") for file in source.rglob("*.rs")}
    tests = sum(len(re.findall(r"#\[(?:\w+::)?test\]", text)) for text in texts.values())
    code = (text for file, text in texts.items() if file.is_relative_to(source / "src"))
    lines = sum(len(re.findall(r"^[ \t]*(?!//)\S", text, re.MULTILINE)) for text in code)
    row.update(tests=str(tests), lines=str(lines))
    if tomllib.loads((source / "Cargo.toml").read_text()).get("lib", {}).get("proc-macro"):
        row["outcome"] = "a proc macro"
    elif tests < FEWEST_TESTS:
        row["outcome"] = f"under {FEWEST_TESTS} tests in its archive"
    elif lines > MOST_LINES:
        row["outcome"] = f"over {MOST_LINES} lines"


def measure(lab: Path, crate: str, out: Path) -> str:
    """Stores a crate's measurement. Returns `drawn`, or else why the crate drops out."""
    command: list[str | Path] = [lab, "measure", crate, "--no-doctests", "--format=json"]
    result = run([*command, "--out", out], ROOT, None, MOST_SECONDS, MOST_SECONDS_OF_TESTS)
    if result.phases()["observing"] > MOST_SECONDS_OF_TESTS:
        return f"observing takes over {MOST_SECONDS_OF_TESTS} s"
    if result.seconds > MOST_SECONDS:
        return f"takes over {MOST_SECONDS} s"
    if result.code != 0:
        errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
        return f"cannot be measured: {errors[-1] if errors else result.code}"
    (subject,) = json.loads(result.stdout)["subjects"]
    if subject["tests"] < FEWEST_TESTS:
        return f"under {FEWEST_TESTS} tests pass"
    if subject["detected"] < FEWEST_DETECTED:
        return f"under {FEWEST_DETECTED} mutants are detected"
    return DRAWN


def save(rows: list[Row]) -> None:
    with RECORD.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("step", choices=["screen", "measure"])
    options.add_argument("--out", type=Path, default=ROOT / "results", help="for measurements")
    arguments = options.parse_args()
    with RECORD.open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if not row["outcome"] and not row["lines"]:
            screen(row)
    save(rows)
    if arguments.step == "screen":
        return
    for row in [row for row in rows if not row["outcome"]]:
        if sum(other["outcome"] == DRAWN for other in rows) == WANTED:
            row["outcome"] = "not needed"
        else:
            row["outcome"] = measure(arguments.lab, row["crate"], arguments.out.resolve())
        print(row["crate"], row["outcome"], flush=True)
        save(rows)


if __name__ == "__main__":
    main()
