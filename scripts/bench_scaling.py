#!/usr/bin/env python3
"""Times `lab` at ten times the mutants, the tests and the suites, and on one large crate.

The mutants and tests are those of a generated crate, in which every pair takes the same work.
"""

import json
import tempfile
from pathlib import Path

from lab_command import PLAIN_TESTS, Run, parser, print_heading, print_row, succeed

FUNCTIONS, TESTS, SUITES = 50, 30, 100_000
MANIFEST = '[package]\nname = "generated"\nversion = "0.1.0"\nedition = "2021"\n'


def generate(folder: Path, modules: int, tests: int) -> None:
    """Each test checks the functions of its module against a twin, on an input of its own."""
    names = [f"f{it}" for it in range(FUNCTIONS)]
    body = "if n % 3 == 1 { n * 2 + 5 } else { n + 7 }"
    lines = [f"pub fn {name}(n: u32) -> u32 {{ {body} }}" for name in names]
    lines.append(f"#[cfg(test)] const ALL: &[fn(u32) -> u32] = &[{', '.join(names)}];")
    lines.append(f"#[cfg(test)] fn twin(n: u32) -> u32 {{ {body} }}")
    check = "for f in ALL { assert_eq!(f(n), twin(n)) }"
    lines += [f"#[test] fn t{n}() {{ let n = {n}; {check} }}" for n in range(tests)]
    module = "\n".join(lines)
    (folder / "src").mkdir()
    (folder / "src/lib.rs").write_text(
        "".join(f"pub mod m{it} {{\n{module}\n}}\n" for it in range(modules))
    )
    (folder / "Cargo.toml").write_text(MANIFEST)


def print_run(label: str, units: int, run: Run, phase: str) -> None:
    part = f"{run.phases()[phase]:.2f} {phase}"
    print_row([label, f"{units:,}", f"{run.seconds:.2f}", part, run.peak_bytes // 10**6])


def measure(lab: Path, label: str, subject: str | Path, scratch: Path) -> None:
    command: list[str | Path] = [lab, "mutants", subject, "--matrix", "--jobs=2", "--format=json"]
    run = succeed([*command, *PLAIN_TESTS], scratch, scratch / "cache")
    mutants = json.loads(run.stdout)["mutants"]
    print_run(label, sum(len(it["outcomes"]) for it in mutants), run, "pairs")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--large", metavar="CRATE", help="such as pulldown-cmark@0.13.6")
    arguments = options.parse_args()
    lab = arguments.lab
    print_heading(["run", "pairs or suites", "seconds", "of which", "peak MB"])
    if arguments.large:
        with tempfile.TemporaryDirectory() as name:
            measure(lab, arguments.large, arguments.large, Path(name))
        return
    for modules, tests in [(1, TESTS), (10, TESTS), (1, 10 * TESTS)]:
        with tempfile.TemporaryDirectory() as name:
            (crate := Path(name) / "crate").mkdir()
            generate(crate, modules, tests)
            measure(
                lab, f"{modules * FUNCTIONS} functions, {modules * tests} tests", crate, Path(name)
            )
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        succeed([lab, "measure", "num-rational"], scratch)
        for suites in [SUITES, 10 * SUITES]:
            count = -(-suites // 3)
            sample = [lab, "sample", "num-rational", f"--count={count}", "--jobs=2"]
            print_run("lab sample", 3 * count, succeed(sample, scratch), "scoring")
            correlate = [lab, "correlate", "results/num-rational.parquet", "--jobs=2"]
            print_run("lab correlate", 3 * count, succeed(correlate, scratch), "correlating")


if __name__ == "__main__":
    main()
