"""Time whole processes, for the benchmarks."""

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
BASELINE = "b3390f6"

# A child's peak memory starts from its parent's, so a small process does the spawning and the timing.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def baseline(folder: Path) -> list[str]:
    """The command for the first release, unpacked from git into a folder. It runs on the same libraries."""
    archive = subprocess.run(
        ["git", "archive", BASELINE], cwd=Path(__file__).parents[1], capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / BASELINE, filter="data")
    return ["env", f"PYTHONPATH={folder / BASELINE}", *RUBRICATE]


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(
    command: Sequence[object], folder: Path, variables: Mapping[str, str] | None = None, status: int = 0
) -> Measure:
    # Both sides may cache their bytecode, as they would for a user.
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE" and not k.startswith("OPENAI_")}
    full = [sys.executable, "-c", _STOPWATCH, *map(str, command)]
    process = subprocess.run(full, cwd=folder, env={**inherited, **(variables or {})}, capture_output=True, text=True)
    if process.returncode != status:
        sys.exit(f"{command} failed:\n{process.stdout[-2000:]}{process.stderr[-2000:]}")
    printed, _, figures = process.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, figures.split())
    return Measure(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), printed)


def median(measures: Sequence[Measure]) -> Measure:
    seconds = statistics.median(measure.seconds for measure in measures)
    return Measure(seconds, max(measure.megabytes for measure in measures), measures[0].printed)
