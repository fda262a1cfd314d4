"""Simulate audits, to see how often their intervals hold the people's total and how wide they are. It is seeded.

uv run python -m tools.simulate_audits [--llm-rubric RATINGS.csv] [--audits N] [--populations N]

The ratings are LLM-Rubric's, as `item,rater,criterion,rating`. It exits 1 if a guaranteed interval falls short.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from engine.statistics.sampling import CONFIDENCE, AuditSample, guaranteed_interval, student_holds, student_interval
from tools.markdown import table

_ITEMS = 300
_TOP_SCORE = 17


class Case(NamedTuple):
    """A population: the model's and the people's score for each item, and the sample sizes to try on it."""

    name: str
    model: np.ndarray
    people: np.ndarray
    sizes: Sequence[int]
    scale: tuple[int, int] = (0, _TOP_SCORE)


class Trial(NamedTuple):
    """What many audits of one case found.

    A width is the mean half-width, as a share of the people's total. Each other figure is a share of the audits.
    """

    guaranteed_holds: float
    guaranteed_width: float
    against_unweighed: float
    """The guaranteed width is this many times what it is if the model's score always has a weight of 1."""
    student_holds: float
    student_width: float
    student_shown: float
    student_shown_and_holds: float


def made_up_case(name: str, sizes: Sequence[int], *errors: tuple[float, Sequence[int]]) -> Case:
    """Return a population in which most scores are low, as in the news.

    Each error is a share of the items, with the amounts that people may add to their scores.
    """
    chance = np.random.RandomState([0])
    model = np.minimum(chance.geometric(0.2, _ITEMS) - 1, _TOP_SCORE)
    people = model.copy()
    for share, amounts in errors:
        for amount in chance.choice(amounts, round(share * _ITEMS)):
            has_room = (people == model) & (model + amount >= 0) & (model + amount <= _TOP_SCORE)
            if has_room.any():
                people[chance.choice(np.flatnonzero(has_room))] += amount
    return Case(name, model, people, sizes)


def made_up_cases() -> Iterator[Case]:
    """Yield populations whose errors range from rare and large to common and small."""
    yield made_up_case("none", [50])
    yield made_up_case("2%, by 10", [20, 50], (0.02, [10]))
    yield made_up_case("5%, by 4", [100], (0.05, [4]))
    yield made_up_case("30%, by −2 to 4", [50], (0.3, range(-2, 5)))
    yield made_up_case("90%, by −6 to 6", [50, 100], (0.9, range(-6, 7)))
    yield made_up_case("80% by 1, and 2% by 10", [50], (0.02, [10]), (0.8, [-1, 1]))


def llm_rubric_case(path: Path) -> Case:
    """Return the population of the LLM-Rubric study's ratings of its question Q0."""
    with path.open(encoding="utf-8") as file:
        rows = sorted((row for row in csv.DictReader(file) if row["criterion"] == "Q0"), key=lambda row: row["item"])
    model, people = ([int(row["rating"]) for row in rows if row["rater"].startswith(kind)] for kind in ("llm", "human"))
    return Case("LLM-Rubric’s Q0", np.array(model), np.array(people), [20, 50, 100], (1, 4))


def random_case(seed: int) -> Case:
    """Return a population on any scale, with common differences of any spread and lean, and a few extreme ones."""
    chance = np.random.RandomState([seed])
    top, items = chance.choice([1, 3, 4, 10, 17, 100]), chance.choice([150, 300, 1000])
    shares = chance.beta(chance.uniform(0.5, 4), chance.uniform(0.5, 4), size=int(items))
    model = np.asarray(chance.binomial(top, shares))
    noise = top * chance.normal(chance.uniform(-0.2, 0.2), chance.uniform(0.05, 0.5), items)
    people = (model + noise.round() * (chance.random_sample(items) < chance.uniform(0.1, 1))).clip(0, top)
    people[chance.random_sample(items) < chance.choice([0, 0.01, 0.03])] = chance.choice([0, top])
    return Case(f"random {seed}", model, people, [chance.choice([30, 50, 100, items // 2])], (0, top))


def draw_samples(case: Case, size: int, audits: int) -> Iterator[AuditSample]:
    """Yield one random sample of this size for each audit."""
    chance, differences = np.random.RandomState([size]), (case.people - case.model).astype(float)
    for _ in range(audits):
        order = chance.permutation(len(differences))
        model = case.model[order].astype(float)
        yield AuditSample(differences[order[:size]], case.scale[0] - model, case.scale[1] - model, model)


def student_sweep(cases: int, audits: int) -> str:
    """Try the rule for showing the t interval on populations that were not chosen for it, and sum up the outcome."""
    counts = []
    for case in map(random_case, range(cases)):
        truth, drawn = (case.people - case.model).sum(), draw_samples(case, case.sizes[0], audits)
        held = [low <= truth <= high for low, high in map(student_interval, filter(student_holds, drawn))]
        counts.append((len(held), sum(held)))
    shown, holds = map(sum, zip(*counts, strict=True))
    if not shown:
        return f"Over {cases} random populations, t is never shown."
    worst = max(own - held for own, held in counts) / audits
    return (
        f"Over {cases} random populations, t is shown in {shown / cases / audits:.1%} of audits, and then holds in "
        f"{holds / shown:.1%}. In the worst population, {worst:.1%} of audits show one that misses."
    )


def trial(case: Case, size: int, audits: int) -> Trial:
    """Audit a case many times at one sample size, and return how the two intervals did."""
    truth, total, rows = (case.people - case.model).sum(), case.people.sum(), []
    for sample in draw_samples(case, size, audits):
        guaranteed, student, is_shown = guaranteed_interval(sample), student_interval(sample), student_holds(sample)
        holds = [each.low <= truth <= each.high for each in (guaranteed, student)]
        # If the model's values are all alike, no weight can be learnt.
        unweighed = guaranteed_interval(sample._replace(model=np.zeros_like(sample.model)))
        widths = [each.half_width / total for each in (guaranteed, unweighed, student)]
        rows.append((holds[0], widths[0], widths[1], holds[1], widths[2], is_shown, is_shown and holds[1]))
    means = Trial(*map(fmean, zip(*rows, strict=True)))
    return means._replace(against_unweighed=means.guaranteed_width / means.against_unweighed)


def _table_row(case: Case, size: int, found: Trial) -> list[object]:
    shown = found.student_shown
    return [
        case.name,
        size,
        f"{found.guaranteed_holds:.1%}, ±{found.guaranteed_width:.0%}",
        f"{found.against_unweighed:.2f}",
        f"{found.student_holds:.1%}, ±{found.student_width:.0%}",
        f"{shown:.1%}",
        f"{found.student_shown_and_holds / shown:.1%}" if shown else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm-rubric", type=Path)
    parser.add_argument("--audits", type=int, default=2000)
    parser.add_argument("--populations", type=int, default=300, help="how many random ones the t interval is tried on")
    arguments = parser.parse_args()
    cases = [*made_up_cases(), *([llm_rubric_case(arguments.llm_rubric)] if arguments.llm_rubric else [])]
    trials = [(case, size, trial(case, size, arguments.audits)) for case in cases for size in case.sizes]
    headings = ["Items on which people differ", "Sample", "Guaranteed", "Against a weight of 1"]
    headings += ["t, always", "t is shown", "and then holds"]
    print(table(headings, (_table_row(*each) for each in trials)))
    print(student_sweep(arguments.populations, arguments.audits))
    raise SystemExit(any(found.guaranteed_holds < CONFIDENCE for _, _, found in trials))


if __name__ == "__main__":
    main()
