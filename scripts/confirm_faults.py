#!/usr/bin/env python3
"""Confirms stored real faults with nothing but `patch` and `cargo test`.

    scripts/confirm_faults.py EXPERIMENT.toml RESULTS

For each pair of published crates in the experiment file, cargo unpacks the fixed release. Each
trigger of each fault that counts must pass on it, and fail once the fault's patch is applied. The
patches and the triggers are read from the folder RESULTS of `lab run`. It needs pyarrow.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet

SECONDS_FOR_A_TEST = 60
REGISTRY = "registry+https://github.com/rust-lang/crates.io-index"


@dataclass
class Fault:
    name: str
    patch: str
    triggers: list[str]


def rows(folder: Path, table: str) -> list[dict[str, Any]]:
    return list(pyarrow.parquet.read_table(folder / f"{table}.parquet").to_pylist())


def stored_faults(results: Path, pair: dict[str, Any]) -> list[Fault]:
    """The faults of a pair that count."""
    faults = []
    for folder in (results / pair["fixed"]).glob("faults-*"):
        metadata = pyarrow.parquet.read_metadata(folder / "tests.parquet").metadata
        if json.loads(metadata[b"lab.settings"])["from"] != pair["from"]:
            continue
        tests, changes = rows(folder, "tests"), rows(folder, "changes")
        for number, row in enumerate(rows(folder, "faults")):
            name = next(change["function"] for change in changes if change["fault"] == number)
            cells = [cell for cell in rows(folder, "outcomes") if cell["fault"] == number]
            if {name, row["id"]} & set(pair.get("faults", [name])):
                triggers = [tests[cell["test"]]["name"] for cell in cells]
                faults.append(Fault(name, row["patch"], triggers))
    return faults


def unpack(pair: dict[str, Any], scratch: Path) -> Path:
    """Copies the fixed release into a folder. A lock file makes cargo take a yanked one too."""
    name, version = pair["fixed"].split("@")
    (scratch / "src").mkdir()
    (scratch / "src/lib.rs").touch()
    manifest = '[workspace]\nexclude = ["fixed"]\n[package]\nname = "scratch"\n[dependencies]\n'
    (scratch / "Cargo.toml").write_text(f'{manifest}{name} = "={version}"\n')
    lock = f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = "{REGISTRY}"\n'
    (scratch / "Cargo.lock").write_text(f"version = 3\n{lock}")
    command = ["cargo", "metadata", "--quiet", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=scratch))["packages"]
    source = next(package for package in packages if package["name"] == name)
    folder = scratch / "fixed"
    shutil.copytree(Path(source["manifest_path"]).parent, folder)
    text = (folder / "Cargo.toml").read_text()
    for unused in pair.get("unused-dev-dependencies", []):
        text = re.sub(rf"(?ms)^\[dev-dependencies\.{unused}\].*?(?=^\[|\Z)", "", text)
    (folder / "Cargo.toml").write_text(text)
    return folder


def passes(folder: Path, features: list[str], trigger: str) -> bool:
    """Whether a test, as lab names it, passes. It is an error if that does not compile or run."""
    binary, test = trigger.split("::", 1)
    target = ["--test", binary.removeprefix("tests/")] if binary.startswith("tests/") else ["--lib"]
    command = ["cargo", "test", *target, "--features", ",".join(features)]
    # Old code may leave a new helper unused, and some crates deny that.
    environment = {**os.environ, "RUSTFLAGS": "--cap-lints=allow"}
    subprocess.run([*command, "--quiet", "--no-run"], cwd=folder, env=environment, check=True)
    with subprocess.Popen(
        [*command, "--", "--exact", test],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as run:
        try:
            output, _ = run.communicate(timeout=SECONDS_FOR_A_TEST)
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            return False
    if b"running 1 test" not in output:
        sys.exit(f"cargo test did not run {trigger}")
    return run.returncode == 0


def is_confirmed(folder: Path, features: list[str], fault: Fault) -> bool:
    def apply(*options: str) -> None:
        command = ["patch", "--quiet", "--binary", "-p1", *options]
        subprocess.run(command, input=fault.patch.encode(), cwd=folder, check=True)

    on_fixed = [passes(folder, features, trigger) for trigger in fault.triggers]
    apply()
    on_old = [passes(folder, features, trigger) for trigger in fault.triggers]
    apply("--reverse")
    return all(on_fixed) and not any(on_old)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    pairs = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))["pairs"]
    confirmed: list[str] = []
    wrong = 0
    for pair in pairs:
        faults = stored_faults(Path(sys.argv[2]), pair)
        if not faults:
            sys.exit(f"{sys.argv[2]} holds no fault of {pair['fixed']}; run the experiment first")
        with tempfile.TemporaryDirectory() as scratch:
            folder = unpack(pair, Path(scratch))
            features = pair.get("select", {}).get("features", [])
            for fault in faults:
                holds = is_confirmed(folder, features, fault)
                print("confirmed" if holds else "DIFFERS  ", pair["fixed"], fault.name, flush=True)
                if holds:
                    confirmed.append(pair["fixed"].split("@")[0])
                else:
                    wrong += 1
    print(f"{len(confirmed)} faults in {len(set(confirmed))} crates confirmed, {wrong} not")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
