#!/usr/bin/env python3
"""Measures subjects of corpus.toml on the nightly, in cargo's old build folder and in its new one.

Prints a Markdown table, and exits 1 if a mutant's verdict or a pool differs.
"""

import json
import sys
import tempfile
import tomllib
from pathlib import Path

from lab_command import ROOT, assemble, parser, print_heading, print_row, succeed

SWITCHES = ["CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "CARGO_UNSTABLE_NO_EMBED_METADATA"]
DEFAULT = ["heck", "strsim", "anstyle", "shlex", "slab"]
DEFAULT += ["lexopt", "shell-words", "pico-args", "indenter", "async-once-cell"]


def measure(command: list[str | Path], is_new: bool) -> tuple[dict[str, str], list[str]]:
    """The status of each mutant, and the pool, from an empty cache."""
    settings = [f"{name}={str(is_new).lower()}" for name in SWITCHES]
    with tempfile.TemporaryDirectory() as cache:
        done = succeed(["env", "RUSTUP_TOOLCHAIN=nightly", *settings, *command], ROOT, Path(cache))
    report = json.loads(done.stdout)
    return {mutant["id"]: mutant["status"] for mutant in report["mutants"]}, report["tests"]


def main() -> int:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", default=DEFAULT, help="entries of corpus.toml")
    arguments = options.parse_args()
    corpus = tomllib.loads((ROOT / "scripts/corpus.toml").read_text())
    print_heading(["subject", "tests", "mutants", "differences"])
    total = 0
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            entry = corpus[name]
            subject = entry.get("subject") or assemble(entry["workspace"], Path(scratch))
            command = [arguments.lab, "mutants", subject, *entry.get("options", [])]
            command += ["--matrix", "--format=json"]
            (old, old_pool), (new, new_pool) = measure(command, False), measure(command, True)
        differences = [key for key in old | new if old.get(key) != new.get(key)]
        differences += set(old_pool) ^ set(new_pool)
        for key in differences:
            print(name, key, old.get(key), new.get(key), file=sys.stderr)
        print_row([name, len(new_pool), len(new), len(differences)])
        total += len(differences)
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
