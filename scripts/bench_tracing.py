#!/usr/bin/env python3
"""Times `lab coverage` with the criteria of databases and shared state, and without them.

No flag turns them off, so the other binary is one of a commit that lacks them. The dependencies
are built beforehand, and the two binaries take turns. Each figure is the least of a few runs.
"""

import shutil
import tempfile
from pathlib import Path
from statistics import geometric_mean

from lab_command import ROOT, Run, parser, print_heading, print_row, succeed

PUBLISHED = sorted((ROOT / "experiments/state").glob("*.toml"))
PURPOSE_BUILT = ["lime", "egospaces", "consistency", "active-badge"]
SUBJECTS = PUBLISHED + [ROOT / "subjects" / name for name in PURPOSE_BUILT]
REPEATS = 2


def unmarked_copy(crate: Path, scratch: Path) -> Path:
    """A copy of a crate without the key `purpose-built`, which the other binary would refuse."""
    copy = shutil.copytree(crate, scratch / crate.name, ignore=shutil.ignore_patterns("target"))
    manifest = copy / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("purpose-built = true", ""))
    return copy


def observe(labs: list[Path], subject: Path) -> list[list[Run]]:
    """The runs of each binary, after one that builds the dependencies."""
    runs: list[list[Run]] = [[] for _ in labs]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if subject.is_dir():
            subject = unmarked_copy(subject, scratch)
        for _ in range(REPEATS + 1):
            for number, lab in enumerate(labs):
                command: list[str | Path] = [lab, "coverage", subject, "--no-shortcut=reuse"]
                runs[number].append(succeed(command, scratch, scratch / f"cache-{number}"))
    return [own[1:] for own in runs]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("without", type=Path, help="a binary that lacks the criteria")
    options.add_argument("subjects", nargs="*", type=Path, default=SUBJECTS)
    arguments = options.parse_args()
    labs = [arguments.without.resolve(), arguments.lab]
    print_heading(["subject", "command", "with them", "ratio", "test runs", "with them", "ratio"])
    ratios = []
    for subject in arguments.subjects:
        both = observe(labs, subject.resolve())
        whole = [min(run.seconds for run in runs) for runs in both]
        tests = [min(run.phases()["observing"] for run in runs) for runs in both]
        ratios.append((whole[1] / whole[0], tests[1] / tests[0]))
        cells = [*whole, ratios[-1][0], *tests, ratios[-1][1]]
        print_row([subject.stem, *(f"{cell:.2f}" for cell in cells)])
    whole_mean, tests_mean = (f"{geometric_mean(own):.2f}" for own in zip(*ratios, strict=True))
    print_row(["geometric mean", "", "", whole_mean, "", "", tests_mean])


if __name__ == "__main__":
    main()
