#!/usr/bin/env python3
"""Checks that lab and Python's data tools read each other's Parquet files.

It runs the Python and R examples in the docs as they stand, reads every file that lab writes with
pandas, pyarrow and DuckDB, and has lab correlate the same suites as these tools write them.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas
import pyarrow
import pyarrow.parquet

from lab_command import ROOT, parser, report, run, succeed

INTERPRETERS = {"python": sys.executable, "r": "Rscript"}
# The scores are eighths, so that each type of number holds them exactly.
SUITES: dict[str, list[Any]] = {
    "subject": ["one"] * 6 + ["two"] * 6,
    "size": [1, 1, 1, 2, 2, 2] * 2,
    "lc": [0.0, 1.0, 0.0, 1.0, 1.0, 0.0] * 2,
    "psc": [eighths / 8 for eighths in (1, 3, 2, 5, 7, 4, 2, 1, 4, 8, 6, 3)],
    "ms_normalized": [None] + [eighths / 8 for eighths in (2, 3, 6, 5, 4, 1, 3, 2, 7, 8, 5)],
}
UNUSED_CELLS = [
    None,
    b"\xff",
    date(2020, 1, 2),
    time(3, 4),
    datetime(2020, 1, 2),
    datetime(2020, 1, 2, tzinfo=UTC),
    timedelta(seconds=1),
    Decimal("1" * 50),
    ["a", "b"],
    {"a": 1, "b": [0.5]},
]
TYPES = {
    "subject": [pyarrow.large_string(), pyarrow.string_view(), pyarrow.binary()],
    "size": ["int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64", "float32"],
    "lc": ["bool", "int8"],
    "ms_normalized": [
        "float16",
        "float32",
        pyarrow.decimal32(4, 3),
        pyarrow.decimal128(38, 30),
        pyarrow.decimal256(20, 3),
    ],
}
UNFIT_COLUMNS = [
    ("size", 1.5),
    ("size", -1),
    ("psc", "high"),
    ("psc", datetime(2020, 1, 2)),
    ("psc", [0.5]),
    ("subject", {"name": "one"}),
]
DUCKDB_QUERY = """
    select subject::enum('one', 'two') as subject, size::utinyint as size, lc::boolean as lc,
        psc::decimal(4, 3) as psc, ms_normalized::decimal(18, 3) as ms_normalized,
        uuid() as id, interval 1 day as age, map {'a': 1} as counts, 1::hugeint as huge
    from suites
"""


def check_examples(folder: Path) -> Iterator[tuple[str, bool]]:
    """Each example must run beside the results, and print something about their subject."""
    for language, interpreter in INTERPRETERS.items():
        block = re.compile(f"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
        examples = [
            (page, code)
            for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
            for code in block.findall(page.read_text())
        ]
        yield f"the docs have examples in {language}", bool(examples)
        for page, code in examples:
            (folder / "example").write_text(code)
            printed = succeed([interpreter, "example"], folder).stdout
            yield f"an example in {page.name} prints {printed!r}", "fig1" in printed


def check_written(folder: Path) -> Iterator[tuple[str, bool]]:
    """The three readers must find the same cells in each file."""
    for file in sorted(folder.rglob("*.parquet")):
        rows = pyarrow.parquet.read_table(file).to_pylist()
        from_pandas = pyarrow.table(pandas.read_parquet(file, dtype_backend="pyarrow"))
        from_duckdb = pyarrow.table(duckdb.read_parquet(str(file)))
        agree = from_pandas.to_pylist() == rows == from_duckdb.to_pylist()
        agree &= len(pandas.read_parquet(file)) == len(rows)
        yield f"all read {file.relative_to(folder)}", agree


def write_forms(file: Path) -> Iterator[str]:
    """Writes the suites to the file in one form after the other, and yields the name of each."""
    table = pyarrow.table(SUITES)
    for column, types in TYPES.items():
        for kind in types:
            index = table.column_names.index(column)
            changed = table.set_column(index, column, table[column].cast(kind))
            pyarrow.parquet.write_table(changed, file)
            yield f"{column} as {kind}"
    unused = {f"unused{index}": [cell] * len(table) for index, cell in enumerate(UNUSED_CELLS)}
    pyarrow.parquet.write_table(pyarrow.table(unused | SUITES), file)
    yield "unused columns of other types"
    for compression in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
        pyarrow.parquet.write_table(table, file, compression=compression, row_group_size=5)
        yield f"row groups with compression {compression}"
    pyarrow.parquet.write_table(table, file, data_page_version="2.0", use_dictionary=False)
    yield "pages of version 2"
    frame = pandas.DataFrame(SUITES)
    frame.astype("category").to_parquet(file)
    yield "pandas' categoricals"
    frame.convert_dtypes().set_index(["subject", "size"]).to_parquet(file)
    yield "pandas' nullable types, and an index"
    frame.assign(month=pandas.Period("2020-01"), span=pandas.Interval(0, 1)).to_parquet(file)
    yield "pandas' extension types"
    duckdb.register("suites", table)
    for version in ["v1", "v2"]:
        duckdb.execute(f"copy ({DUCKDB_QUERY}) to '{file}' (parquet_version {version})")
        yield f"DuckDB's types in Parquet {version}"


def check_read(lab: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """Each form must give what the plain one gives, and an unfit column must be named."""
    file = folder / "foreign.parquet"
    correlate: list[str | Path] = ["correlate", file, "--resamples=100"]
    pyarrow.parquet.write_table(pyarrow.table(SUITES), file)
    expected = report(lab, correlate, folder)
    for form in write_forms(file):
        yield f"lab reads {form}", report(lab, correlate, folder) == expected
    for column, cell in UNFIT_COLUMNS:
        unfit = SUITES | {column: [cell] * len(SUITES[column])}
        pyarrow.parquet.write_table(pyarrow.table(unfit), file)
        refusal = run([lab, *correlate], folder)
        is_named = any(f"column `{column}`" in line for _, line in refusal.log)
        yield f"lab refuses {cell!r} as {column}", refusal.code == 2 and is_named
    duckdb.execute(f"copy (select *, 1::variant as anything from suites) to '{file}'")
    log = run([lab, *correlate], folder).log
    yield "lab says that it cannot read VARIANT", any("VARIANT" in line for _, line in log)


def main() -> int:
    lab = parser(__doc__).parse_args().lab
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, arguments in {
            "suites.csv": ["sample", "fig1", "--sizes=1,2", "--count=5"],
            "correlations.csv": ["correlate", "results/fig1.parquet"],
        }.items():
            (folder / file).write_text(succeed([lab, *arguments, "--format=csv"], folder).stdout)
        succeed([lab, "measure", "fig1", "--shard=1/2", "--out=part"], folder)
        for checks in (check_examples(folder), check_written(folder), check_read(lab, folder)):
            for claim, holds in checks:
                print("ok    " if holds else "FAILED", claim, flush=True)
                failures += not holds
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
