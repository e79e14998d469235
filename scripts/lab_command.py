"""Runs `lab` for the other scripts, and measures what that costs."""

import argparse
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from threading import Thread
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SAMPLING_SECONDS = 0.25
PLAIN_TESTS = ["--tests", "--no-rebuild"]
"""Has `lab` do the work of `cargo test --tests` and of the peers: no doctests, and one build."""
PHASES = {
    "copying": "setting up",
    "building": "building",
    "searching": "building",
    "running the tests unchanged": "unchanged tests",
    "observing states": "observing",
    "running mutants": "pairs",
    "running whole binaries": "pairs",
    "running survivors": "pairs",
    "scoring suites": "scoring",
    "writing suites": "writing",
    "correlating": "correlating",
}


@dataclass(frozen=True)
class Run:
    """A finished command."""

    code: int
    stdout: str
    log: list[tuple[float, str]]
    """Each line of stderr, with the second at which it came."""
    seconds: float
    peak_bytes: int
    """The most memory that it and all its descendants held at once."""
    busy_seconds: float
    """How long the machine's cores computed meanwhile, in all. Only this sees into sandboxes."""

    @property
    def stderr(self) -> str:
        return "".join(line for _, line in self.log)

    def phases(self) -> dict[str, float]:
        """The seconds in each of the PHASES of a `lab` command, by the lines that announce them."""
        return _phases(self.log, self.seconds)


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


def run(
    command: Sequence[str | Path],
    folder: Path,
    cache: Path | None = None,
    limit: float = math.inf,
    observing_limit: float = math.inf,
) -> Run:
    """Runs a command whatever its exit code. It is interrupted after `limit` seconds, or once `lab`
    has observed states for `observing_limit` seconds."""
    environment = dict(os.environ)
    if cache:
        environment |= {"LAB_CACHE": str(cache), "XDG_CACHE_HOME": str(cache)}
    log: list[tuple[float, str]] = []
    ended: list[tuple[float, int]] = []
    with tempfile.TemporaryFile("w+") as out:
        started, peak, busy_before = time.perf_counter(), 0, _busy_seconds()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=out, stderr=subprocess.PIPE, text=True
        )

        def listen() -> None:
            log.extend((time.perf_counter() - started, line) for line in process.stderr or [])

        def wait() -> None:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            ended.append((time.perf_counter() - started, usage.ru_maxrss * 1024))

        listener, waiter = Thread(target=listen, daemon=True), Thread(target=wait)
        listener.start()
        waiter.start()
        while waiter.is_alive():
            seconds = time.perf_counter() - started
            if seconds > limit or _phases(log, seconds)["observing"] > observing_limit:
                os.kill(process.pid, signal.SIGINT)
            peak = max(peak, _resident_bytes(process.pid))
            waiter.join(SAMPLING_SECONDS)
        listener.join(1)
        out.seek(0)
        seconds, largest_process = ended[0]
        peak, busy = max(peak, largest_process), _busy_seconds() - busy_before
        return Run(process.returncode, out.read(), log, seconds, peak, busy)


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
    # Unlike `cargo metadata`, this also finds a dependency that has no library.
    succeed(["cargo", "vendor", "--respect-source-config", "--versioned-dirs"], project)
    (project / f"vendor/{name}-{version}").rename(scratch / name)
    shutil.rmtree(project)
    return scratch / name


def assemble(crates: Sequence[str], folder: Path) -> Path:
    """Makes published crates a workspace again, in which they depend on each other."""
    names = [unpack(crate, folder).name for crate in crates]
    patches = "".join(f'{name}.path = "{name}"\n' for name in names)
    members = f'[workspace]\nresolver = "2"\nmembers = {json.dumps(names)}\n'
    (folder / "Cargo.toml").write_text(f"{members}[patch.crates-io]\n{patches}")
    return folder


def print_row(cells: Sequence[object]) -> None:
    """One row of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(cells: Sequence[str]) -> None:
    """The start of a Markdown table of numbers, with a label in its first column."""
    print_row(cells)
    print_row(["---"] + ["--:"] * (len(cells) - 1))


def _phases(log: list[tuple[float, str]], now: float) -> dict[str, float]:
    starts = [(0.0, "setting up")]
    for second, line in log:
        said = line.partition(": ")[2]
        starts += [(second, phase) for text, phase in PHASES.items() if said.startswith(text)]
    seconds: dict[str, float] = defaultdict(float)
    for (start, phase), (end, _) in pairwise([*starts, (now, "")]):
        seconds[phase] += end - start
    return seconds


def _busy_seconds() -> float:
    user, nice, system, _idle, _disk, *interrupts = Path("/proc/stat").read_text().split()[1:8]
    return sum(map(int, [user, nice, system, *interrupts])) / os.sysconf("SC_CLK_TCK")


def _resident_bytes(root: int) -> int:
    """Shared pages count once for each process, so this errs on the high side."""
    children: dict[int, list[int]] = {}
    pages: dict[int, int] = {}
    for name in (it.name for it in Path("/proc").iterdir() if it.name.isdigit()):
        try:
            fields = Path(f"/proc/{name}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        pid = int(name)
        children.setdefault(int(fields[1]), []).append(pid)
        pages[pid] = int(fields[21])
    family = [root]
    for pid in family:
        family.extend(children.get(pid, []))
    return sum(pages.get(pid, 0) for pid in family) * os.sysconf("SC_PAGE_SIZE")
