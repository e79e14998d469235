"""Runs `lab` for the other scripts, and measures what that costs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SAMPLING_SECONDS = 0.25


@dataclass(frozen=True)
class Run:
    """A finished command."""

    code: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int
    """The most memory that it and all its descendants held at once."""


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line with the option that all scripts share."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument(
        "--lab",
        type=lambda text: Path(text).resolve(),
        default=ROOT / "target/release/lab",
        help="the binary (default: the release build)",
    )
    return result


def run(command: Sequence[str | Path], folder: Path, cache: Path | None = None) -> Run:
    """Runs a command to its end, whatever its exit code."""
    environment = os.environ | ({"LAB_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=err)
        while process.returncode is None:
            peak = max(peak, _resident_bytes(process.pid))
            try:
                process.wait(SAMPLING_SECONDS)
            except subprocess.TimeoutExpired:
                continue
        seconds = time.perf_counter() - started
        out.seek(0)
        err.seek(0)
        return Run(process.returncode, out.read(), err.read(), seconds, peak)


def succeed(command: Sequence[str | Path], folder: Path, cache: Path | None = None) -> Run:
    """Runs a command, and ends the script if it fails."""
    result = run(command, folder, cache)
    if result.code != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result


def report(lab: Path, arguments: Sequence[str | Path], folder: Path = ROOT) -> Any:
    """What a `lab` command prints as JSON."""
    return json.loads(succeed([lab, *arguments, "--format", "json"], folder).stdout)


def unpack(crate: str, scratch: Path) -> Path:
    """Has cargo fetch `name@version`, and returns a copy of it under `scratch`."""
    name, version = crate.split("@")
    project = scratch / f"fetch-{name}"
    (project / "src").mkdir(parents=True)
    (project / "src/lib.rs").touch()
    manifest = f'[package]\nname = "fetch"\n[workspace]\n[dependencies]\n{name} = "={version}"\n'
    (project / "Cargo.toml").write_text(manifest)
    metadata = json.loads(succeed(["cargo", "metadata", "--format-version=1"], project).stdout)
    wanted = (it for it in metadata["packages"] if (it["name"], it["version"]) == (name, version))
    succeed(["cp", "-R", Path(next(wanted)["manifest_path"]).parent, scratch / name], scratch)
    return scratch / name


def _resident_bytes(root: int) -> int:
    """Shared pages count once for each process, so this errs on the high side."""
    children: dict[int, list[int]] = {}
    pages: dict[int, int] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        pid = int(stat.parent.name)
        children.setdefault(int(fields[1]), []).append(pid)
        pages[pid] = int(fields[21])
    family = [root]
    for pid in family:
        family.extend(children.get(pid, []))
    return sum(pages.get(pid, 0) for pid in family) * os.sysconf("SC_PAGE_SIZE")
