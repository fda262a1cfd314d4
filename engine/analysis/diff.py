"""How one profile differs from another, and what that does."""

from collections import Counter
from typing import Any

from engine.analysis.combinations import rating_space
from engine.config import Config, configure
from engine.errors import RubricateError, first_few
from engine.results.assembly import Result
from engine.results.entry import Entry
from engine.results.rescore import carried_over, rescore
from engine.trees import Tree, changed_from, dotted

_ACCEPTANCE = ["rejected", "accepted"]


def published_of(config: Config) -> Config:
    if config.published is None:
        raise RubricateError(f"{config.spec.label}: has no release to compare with. Use --against, or `release` it.")
    return config.published


def diff(before: Config, after: Config) -> Tree:
    if before.spec.kind != after.spec.kind:
        raise RubricateError(f"{before.spec.label} and {after.spec.label} are specs of different kinds.")
    settings = _changes(before.split_values(before.values)[1], after.split_values(after.values)[1])
    wording = _changes(before.spec.template_hashes, after.spec.template_hashes, ("templates",))
    return {
        "profile": after.profile,
        "changes": _changes(before.rules, after.rules),
        "other_changes": settings + wording,
        "combinations": (_rating_combinations if after.spec.kind == "rubric" else _outcome_combinations)(before, after),
    }


def smallest_config(config: Config) -> Tree:
    """The fewest settings that turn the published profile into this one."""
    published = published_of(config)
    overrides = changed_from(published.values, published.split_values(config.values)[0])
    if beyond := _changes(configure(published.spec, overrides, "--write").rules, config.rules):
        keys = first_few([change["key"] for change in beyond])
        raise RubricateError(f"a config file cannot change {keys}. Share the spec folder instead of using --write.")
    return overrides


def effect_on(saved: Result, before: Config, after: Config) -> Tree:
    """What a saved result's items and clock come to under each profile."""
    old, new = (rescore(saved, carried_over(saved.config, c.spec, c.overrides)) for c in (before, after))
    earlier = {old.id_of(entry): _outcome(old.config, entry) for entry in old.entries}
    outcomes = [(new.id_of(entry), _outcome(new.config, entry)) for entry in new.entries]
    return {
        "total": len(outcomes),
        "changed": [
            {"id": name, "before": earlier[name], "after": now} for name, now in outcomes if earlier[name] != now
        ],
        "clock": {"before": old.clock_reading() or None, "after": new.clock_reading() or None},
    }


def _outcome(config: Config, entry: Entry) -> Tree:
    if entry.calculation is None:
        return {"score": None, "band": None, "status": "unrated" if entry.error else "excluded"}
    scoring = config.scoring
    score, band = entry.calculation[scoring.score_field], entry.calculation[scoring.band_field]
    return {"score": score, "band": band, "status": "scored"}


def _changes(before: Tree, after: Tree, path: tuple[str, ...] = ()) -> list[Tree]:
    changes = []
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            changes += _changes(old, new, (*path, key))
        elif old != new:
            changes.append(
                {"key": dotted((*path, key)), "kind": _kind((*path, key), old, new), "before": old, "after": new}
            )
    return changes


def _kind(path: tuple[str, ...], old: Any, new: Any) -> str:
    if old is None or new is None:
        return "added" if old is None else "removed"
    rescaled = isinstance(old, list) and isinstance(new, list) and len(old) != len(new)
    wording = path[0] == "templates" or (path[0] == "criteria" and path[-1] != "group" and not rescaled)
    return "reworded" if wording else "changed"


def _rating_combinations(before: Config, after: Config) -> Tree:
    """Over the criteria of both. A profile ignores one that it lacks, and caps a rating at its own top."""
    old, new = before.scoring, after.scoring
    space = rating_space([*old.criteria, *new.criteria])
    scores = Counter(
        tuple(scoring.score({c.key: min(ratings[c.key], c.top) for c in scoring.criteria}) for scoring in (old, new))
        for ratings in space.members
    )
    moves = Counter({(a, b, old.band(a), new.band(b)): amount for (a, b), amount in scores.items()})
    return _counted(moves, old.bands, new.bands, space.total if space.sampled else None)


def _outcome_combinations(before: Config, after: Config) -> Tree:
    """For a ledger, p is the score and acceptance the band. Covers the sources that both read alike."""
    moves: Counter[tuple[Any, Any, str, str]] = Counter()
    known = [set(config.ledger.cases()) for config in (before, after)]
    for case in known[0] | known[1]:
        if all((case[0], *[None] * len(case[1:])) in cases for cases in known):
            old, new = (config.ledger.appraise(case, config.values["scoring"]) for config in (before, after))
            moves[old["p"], new["p"], _ACCEPTANCE[old["accepted"]], _ACCEPTANCE[new["accepted"]]] += 1
    return _counted(moves, _ACCEPTANCE, _ACCEPTANCE, None)


def _counted(
    moves: Counter[tuple[Any, Any, str, str]], rows: list[str], columns: list[str], sampled_from: int | None
) -> Tree:
    bands = {row: dict.fromkeys(columns, 0) for row in rows}
    for (_, _, old, new), amount in moves.items():
        bands[old][new] += amount
    return {
        "total": moves.total(),
        "score_changed": sum(amount for (old, new, _, _), amount in moves.items() if old != new),
        "band_changed": sum(amount for (_, _, old, new), amount in moves.items() if old != new),
        "sampled_from": sampled_from,
        "bands": bands,
    }
