"""Several ratings of one item: the one that counts, and how far the others stray from it."""

from statistics import median_low

from engine.config import Config
from engine.expressions.functions import plain
from engine.results.entry import Entry, build_assessment, cells_in
from engine.scoring.clock import MAX_POINTS, remaining_seconds
from engine.statistics.agreement import most_reliable_first, ordinal_alpha
from engine.trees import Tree


def adopt_samples(config: Config, entry: Entry, samples: list[Tree]) -> None:
    """Each criterion takes its lower median, with the words of the most typical sample that gave that rating."""
    rubric = config.rubric
    cells = [cells_in(rubric, sample) for sample in samples]
    medians = {key: median_low(each[key]["score"] for each in cells) for key in cells[0]}
    typical = sorted(range(len(cells)), key=lambda i: sum(abs(cells[i][k]["score"] - m) for k, m in medians.items()))
    chosen = {k: dict(next(cells[i][k] for i in typical if cells[i][k]["score"] == m)) for k, m in medians.items()}
    if quotes := {key: quote for key, cell in chosen.items() if (quote := cell.pop("quote", ""))}:
        entry.notes["quotes"] = quotes
    entry.outputs[rubric.rating_stage.output] = build_assessment(rubric, chosen, samples[typical[0]])


def split_ratings(config: Config, entry: Entry) -> dict[str, list[int]]:
    """Each sample's rating, for the criteria on which they differ."""
    samples = entry.sampled_ratings(config)
    seen = {c.key: [each[c.key] for each in samples if c.key in each] for c in config.scoring.criteria}
    return {key: ratings for key, ratings in seen.items() if len(set(ratings)) > 1}


def note_stability(config: Config, entries: list[Entry]) -> Tree | None:
    """Add each sampled entry's `stability` to its notes, and give the run's reliability. None without samples."""
    if not any("samples" in entry.notes for entry in entries):
        return None
    scoring, clock = config.scoring, config.clock
    sampled: list[list[dict[str, int]]] = []
    low = high = clock.initial_evidence_points if clock else 0
    for entry in entries:
        entry.notes.pop("stability", None)
        if entry.calculation is None:
            continue
        ratings = entry.ratings(config)
        samples = entry.sampled_ratings(config)
        # A corrected rating is settled, whatever the samples said.
        corrected = entry.latest_corrections
        scores = [scoring.score(ratings | {k: v for k, v in each.items() if k not in corrected}) for each in samples]
        span = sorted([scoring.score(ratings), *scores])
        low, high = low + span[0], high + span[-1]
        if samples:
            sampled.append(samples)
            bands = list(dict.fromkeys(map(scoring.band, span)))
            entry.notes["stability"] = {
                "scores": plain(scores),
                "score_range": plain([span[0], span[-1]]),
                "bands": bands,
                "needs_review": len(bands) > 1 and "reviewed_by" not in entry.notes,
            }
    if not sampled:
        return None
    units = {
        c.key: [[each[c.key] for each in samples if c.key in each] for samples in sampled] for c in scoring.criteria
    }
    alphas = {key: ordinal_alpha(ratings) for key, ratings in units.items()}
    reliability: Tree = {
        "repeats": max(map(len, sampled)),
        "criteria": {
            key: {
                "alpha": alphas[key],
                "items": sum(len(unit) > 1 for unit in units[key]),
                "unanimous": sum(len(unit) > 1 and len(set(unit)) == 1 for unit in units[key]),
            }
            for key in most_reliable_first(alphas)
        },
        "needs_review": [entry.item[config.rubric.items.id] for entry in entries if entry.needs_review],
    }
    if clock:
        low, high = (min(max(int(points), 0), MAX_POINTS) for points in (low, high))
        reliability["points_range"] = [low, high]
        reliability["remaining_seconds_range"] = [remaining_seconds(high, clock), remaining_seconds(low, clock)]
    return reliability
