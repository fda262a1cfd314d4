"""Time whole processes, for the benchmarks."""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

RUBRICATE = [sys.executable, "-m", "engine"]
BASELINE = "3ee2923"
"""This is the commit of release 0.2.0, which is the yardstick where no other tool does the job."""

# A child's peak memory starts from its parent's, so a small process does the spawning and the timing.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def size_parser(description: str | None, **defaults: int) -> argparse.ArgumentParser:
    """Return a parser with one option for each of a benchmark's sizes, such as `--stories N`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for size, default in defaults.items():
        flag = "--" + size.replace("_", "-")
        parser.add_argument(flag, type=int, default=default, metavar="N", help=f"default: {default}")
    return parser


def unpack_baseline(folder: Path, commit: str = BASELINE) -> list[str]:
    """Unpack an earlier release from git into a folder, and return its command. It runs on the same libraries."""
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[1], capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / commit, filter="data")
    return ["env", f"PYTHONPATH={folder / commit}", *RUBRICATE]


@dataclass(frozen=True)
class Measurement:
    """The wall time and peak memory of one process, and what it printed."""

    seconds: float
    megabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def environment(variables: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the environment of a timed process. It may cache its bytecode, as it would for a user."""
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE" and not k.startswith("OPENAI_")}
    return {**inherited, **(variables or {})}


def measure(
    command: Sequence[object], folder: Path, variables: Mapping[str, str] | None = None, status: int = 0
) -> Measurement:
    """Run a command in a folder and measure it. End the benchmark if its exit status is not `status`."""
    full = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    process = subprocess.run(full, cwd=folder, env=environment(variables), capture_output=True, text=True)
    if process.returncode != status:
        sys.exit(f"{command} failed:\n{process.stdout[-2000:]}{process.stderr[-2000:]}")
    printed, _, figures = process.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Measurement(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), printed)


def median(runs: Sequence[Measurement]) -> Measurement:
    """Return the median time of several runs, with their highest memory and what the first one printed."""
    seconds = statistics.median(run.seconds for run in runs)
    return Measurement(seconds, max(run.megabytes for run in runs), runs[0].printed)
