"""Time the commands that need no model beside release 0.2.0, in turns, on stories with supplied ratings.

uv run python -m tools.benchmark_results
"""

import csv
import json
import random
import tempfile
from pathlib import Path

from engine import load_config
from engine.trees import Tree, flatten
from tools.measuring import BASELINE, RUBRICATE, Measurement, measure, median, size_parser, unpack_baseline
from tools.scripted_server import write_stories

RUN = "run --input stories.json --offline --ratings"
JOBS = {
    "run --offline": f"{RUN} a.csv --output out.json",
    "rescore": "rescore a.json --output out.json",
    "rescore --ratings": "rescore a.json --ratings fixes.csv --output out.json",
    "report": "report a.json --output out.html",
    "compare": "compare a.json b.json --json",
}
TABLES = ("table a.json --by month --by t1 --where score>2", "table a.json --against b.json --by month")


def write_ratings(path: Path, stories: int, seed: int) -> None:
    """Write a random rating and a rationale for each criterion of each story."""
    criteria, chance = load_config().scoring.criteria, random.Random(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", *(f"{criterion.key}{part}" for criterion in criteria for part in ("", "_rationale"))])
        for number in range(stories):
            cells = [
                (chance.choice(each.answers), f"A generated reason, {each.key} of s{number}.") for each in criteria
            ]
            writer.writerow([f"s{number}", *(part for cell in cells for part in cell)])


def write_corrections(path: Path, ratings: Path) -> None:
    """Write an answer to the first criterion for each story in a ratings file. Every third one is a correction."""
    key = load_config().scoring.criteria[0].key
    with ratings.open(newline="") as given, path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", key, "author", "reason"])
        for number, row in enumerate(csv.DictReader(given)):
            writer.writerow([row["id"], row[key] if number % 3 else 1 - int(row[key]), "desk", "A generated reason."])


def time_job(command: list[str], job: str, folder: Path) -> tuple[Measurement, Tree]:
    """Measure a job, and return its JSON output too, if it has any, so that the two sides can be compared."""
    for path in folder.glob("out.*"):
        path.unlink()
    taken = measure([*command, *job.split()], folder)
    if (folder / "out.json").exists():
        return taken, {"stories": json.loads((folder / "out.json").read_bytes())["stories"]}
    return taken, json.loads(taken.printed) if "--json" in job else {}


def time_tables(folder: Path, rounds: int) -> None:
    """Print the time of each table as a share of that of `report`, with which it takes turns."""
    for job in TABLES:
        pairs = [[time_job(RUBRICATE, each, folder)[0] for each in (job, JOBS["report"])] for _ in range(rounds)]
        mine, report = (median(side) for side in zip(*pairs, strict=True))
        print(f"{job}: {mine}; report {report}; {mine.seconds / report.seconds:.2f} of its time", flush=True)


def main(folder: Path, stories: int, rounds: int) -> None:
    earlier = unpack_baseline(folder)
    write_stories(folder / "stories.json", stories)
    for seed, name in enumerate("ab"):
        write_ratings(folder / f"{name}.csv", stories, seed)
        measure([*earlier, *f"{RUN} {name}.csv --output {name}.json".split()], folder)
    write_corrections(folder / "fixes.csv", folder / "a.csv")
    for name, job in JOBS.items():
        time_job(RUBRICATE, job, folder)  # a warm-up
        pairs = []
        for _ in range(rounds):
            (mine, given), (theirs, expected) = time_job(RUBRICATE, job, folder), time_job(earlier, job, folder)
            if not flatten(expected).items() <= flatten(given).items():  # a later release may add figures
                raise SystemExit(f"{name} gives another result than {BASELINE}.")
            pairs.append((mine, theirs))
        mine, theirs = (median(side) for side in zip(*pairs, strict=True))
        ratios = (
            f"{theirs.seconds / mine.seconds:.1f}x the speed in {mine.megabytes / theirs.megabytes:.0%} of the memory"
        )
        print(f"{name}: {mine}; {BASELINE} {theirs}; {ratios}", flush=True)
    time_tables(folder, rounds)


if __name__ == "__main__":
    sizes = size_parser(__doc__, stories=10_000, rounds=3).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(sizes))
