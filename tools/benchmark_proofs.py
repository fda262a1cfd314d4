"""Time `check` and `diff-profile` beside release 0.2.0, on the countdown and on specs that are too large to list.

uv run python -m tools.benchmark_proofs
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomli_w

from engine.trees import Tree
from tools.measuring import BASELINE, RUBRICATE, environment, measure, size_parser, unpack_baseline

LEVELS = 4


def weighted_rubric(weights: list[float]) -> Tree:
    """Return the TOML tables of a rubric whose score is a weighted sum, with one criterion for each weight.

    Its one invariant is broken by a single combination: each rating is its criterion's number, modulo 4.
    """
    keys, top = [f"c{number}" for number in range(len(weights))], sum(weights) * (LEVELS - 1)
    is_the_one = " and ".join(f"{key} == {number % LEVELS}" for number, key in enumerate(keys))
    total = round(sum(weight * (number % LEVELS) for number, weight in enumerate(weights)), 6)
    return {
        "format": 2,
        "title": "Large",
        "criteria": {"every": {key: {"levels": [f"Level {level}." for level in range(LEVELS)]} for key in keys}},
        "scoring": {"weights": dict(zip(keys, weights, strict=True))},
        "calculation": {"score": "weighted(every, scoring.weights)"},
        "bands": {"grade": {"of": "score", "from": {band: round(top * at / 4) for at, band in enumerate("DCBA")}}},
        "invariants": [{"name": "Nearly true", "when": f"score == {total}", "check": f"not ({is_the_one})"}],
    }


def mean_rubric(weights: list[float]) -> Tree:
    """Return the TOML tables of a rubric whose score is a weighted mean of criteria that may each not apply."""
    keys = [f"c{number}" for number in range(len(weights))]
    return {
        "format": 2,
        "title": "Wide",
        "scales": {"merit": {"levels": list("abcde"), "allow": ["not_applicable"]}},
        "criteria": {"merit": {key: {"levels": "merit"} for key in keys}},
        "scoring": {"weights": dict(zip(keys, weights, strict=True))},
        "calculation": {"score": "round(25 * weighted_mean(merit, scoring.weights), 1)"},
        "bands": {"decision": {"of": "score", "from": {"reject": 0, "revise": 61.3, "fund": 62}}},
        "invariants": [{"name": "It is a percentage", "when": "score != none", "check": "0 <= score <= 100"}],
    }


def time_command(command: list[str], folder: Path) -> tuple[float, str]:
    """Return the seconds that a command takes, and what it prints. End the benchmark if it gives an error."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    if not done.stdout or "Traceback" in done.stderr:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


def print_times(name: str, job: str, earlier: list[str], folder: Path, rounds: int = 1) -> None:
    """Print a job's median time beside the earlier release's, and say if a claim was left unproved."""
    turns = [
        [time_command([*program, *job.split()], folder) for program in (RUBRICATE, earlier)] for _ in range(rounds)
    ]
    mine, theirs = (statistics.median(seconds for seconds, _ in side) for side in zip(*turns, strict=True))
    status = "NOT PROVED" if "unproved" in turns[0][0][1] else "exact"
    print(f"{name}: {job}: {mine:.2f} s, {status}; {BASELINE} {theirs:.2f} s; {mine / theirs:.2f} of its time")


def main(folder: Path, criteria: int, too_many_criteria: int, rounds: int) -> None:
    earlier, spec, chance = unpack_baseline(folder), folder / "spec.toml", random.Random(0)
    (folder / "heavier.toml").write_text("scoring.trifecta_points = [0, 2, 4, 8]")
    for job in ("check --spec countdown", "diff-profile heavier.toml"):
        print_times("the countdown", job, earlier, folder, rounds)

    cases = {
        f"whole, 1 to {criteria}": [float(weight) for weight in range(1, criteria + 1)],
        "one decimal, to 10": [chance.randint(1, 100) / 10 for _ in range(criteria)],
        "two decimals, to 10": [chance.randint(1, 1000) / 100 for _ in range(criteria)],
    }
    for name, weights in cases.items():
        spec.write_text(tomli_w.dumps(rubric := weighted_rubric(weights)))
        keys, changed = list(rubric["scoring"]["weights"]), min(7, criteria - 1)
        configs = {"one": {keys[changed]: weights[changed] + 1}, "all": dict(zip(keys, reversed(weights), strict=True))}
        for stem, new_weights in configs.items():
            (folder / f"{stem}.toml").write_text(tomli_w.dumps({"scoring": {"weights": new_weights}}))
        for job in ("check", "diff-profile one.toml", "diff-profile all.toml"):
            print_times(name, f"{job} --spec spec.toml", earlier, folder)

    check = [*RUBRICATE, "check", "--spec", "spec.toml"]
    spec.write_text(tomli_w.dumps(mean_rubric(cases["two decimals, to 10"])))
    print(f"a mean of what applies: check: {measure(check, folder)}, proved")
    spec.write_text(tomli_w.dumps(weighted_rubric([chance.uniform(1, 10) for _ in range(too_many_criteria)])))
    spent = measure(check, folder, status=1)
    print(f"many decimals: check: {spent}, {'unproved' if 'unproved' in spent.printed else 'exact'}")


if __name__ == "__main__":
    sizes = size_parser(__doc__, criteria=20, too_many_criteria=30, rounds=11).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(sizes))
