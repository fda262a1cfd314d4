"""How one profile differs from another, and what that does. These types are also the layout of `--json`."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from engine.domain.outcomes import ClockReading, Outcome, Score
from engine.errors import RubricateError, first_few
from engine.monitor.methodology import LedgerMethodology
from engine.operations.configuration import load_config
from engine.operations.rescore import rescore
from engine.operations.saved_rules import carried_over
from engine.proofs.combinations import rating_space
from engine.results.reading import SavedResult, read_result
from engine.scoring.formulas import Scoring
from engine.spec.config import Config
from engine.spec.methodology import Methodology
from engine.trees import KeyPath, Tree, changed_from, dotted

_ACCEPTANCE = ["rejected", "accepted"]

ChangeKind = Literal["added", "removed", "reworded", "changed"]
_Moves = Counter[tuple[Score, Score, str, str]]
"""How many combinations have each score before and after, and each band before and after."""


class Change(Struct, frozen=True):
    key: str
    kind: ChangeKind
    before: Any
    after: Any


class CombinationEffect(Struct, frozen=True):
    total: int
    score_changed: int
    band_changed: int
    sampled_from: int | None
    bands: dict[str, dict[str, int]]


class Placing(Struct, frozen=True):
    score: float | None
    band: str | None
    status: Literal["scored", "unrated", "excluded"]


class ItemChange(Struct, frozen=True):
    id: str
    before: Placing
    after: Placing


class ClockChange(Struct, frozen=True):
    before: ClockReading | None
    after: ClockReading | None


class ResultEffect(Struct, frozen=True):
    total: int
    changed: list[ItemChange]
    clock: ClockChange


class Diff(Struct, frozen=True, omit_defaults=True):
    profile: str
    changes: list[Change]
    other_changes: list[Change]
    """Those that leave the profile alone."""
    combinations: CombinationEffect
    result: ResultEffect | None = None


def baseline_for(config: Config, against: str | None) -> Config:
    """The published profile, unless `against` names a config file or a spec."""
    if against is None:
        if config.published is None:
            remedy = "Use --against, or `release` it."
            raise RubricateError(f"{config.spec.label}: has no release to compare with. {remedy}")
        return config.published
    if against.endswith(".toml") or Path(against).is_file():
        return config.from_file(config.spec, against)
    return load_config(spec=against)


def diff(before: Config, after: Config, result: Path | None = None) -> Diff:
    if isinstance(before, Methodology) and isinstance(after, Methodology):
        combinations = _rating_combinations(before.scoring, after.scoring)
    elif isinstance(before, LedgerMethodology) and isinstance(after, LedgerMethodology):
        combinations = _outcome_combinations(before, after)
    else:
        raise RubricateError(f"{before.spec.label} and {after.spec.label} are specs of different kinds.")
    settings = _changes(before.other_values, after.other_values)
    wording = _changes(before.spec.template_hashes, after.spec.template_hashes, ("templates",))
    effect = effect_on(read_result(result, after.spec), before, after) if result else None
    return Diff(after.profile, _changes(before.rules, after.rules), settings + wording, combinations, effect)


def smallest_config(config: Config) -> Tree:
    """The fewest settings that turn the published profile into this one."""
    published = baseline_for(config, None)
    overrides = changed_from(published.values, published.ruling(config.values))
    if beyond := _changes(published.of(published.spec, overrides, "--write").rules, config.rules):
        keys = first_few([change.key for change in beyond])
        raise RubricateError(f"a config file cannot change {keys}. Share the spec folder instead of using --write.")
    return overrides


def effect_on(saved: SavedResult, before: Config, after: Config) -> ResultEffect:
    """What a saved result's items and clock come to under each profile."""
    old, new = (rescore(saved, carried_over(saved.methodology, each.spec, each.overrides)) for each in (before, after))
    earlier = {entry.item.id: _placing(entry.outcome) for entry in old.entries}
    placings = [ItemChange(entry.item.id, earlier[entry.item.id], _placing(entry.outcome)) for entry in new.entries]
    changed = [each for each in placings if each.before != each.after]
    return ResultEffect(len(placings), changed, ClockChange(old.clock_reading, new.clock_reading))


def _placing(outcome: Outcome) -> Placing:
    if outcome.calculation is None:
        return Placing(None, None, "unrated" if outcome.failure else "excluded")
    return Placing(outcome.calculation.score, outcome.calculation.band, "scored")


def _changes(before: Tree, after: Tree, path: KeyPath = ()) -> list[Change]:
    changes = []
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            changes += _changes(old, new, (*path, key))
        elif old != new:
            changes.append(Change(dotted((*path, key)), _kind((*path, key), old, new), old, new))
    return changes


def _kind(path: KeyPath, old: object, new: object) -> ChangeKind:
    if old is None or new is None:
        return "added" if old is None else "removed"
    rescaled = isinstance(old, list) and isinstance(new, list) and len(old) != len(new)
    wording = path[0] == "templates" or (path[0] == "criteria" and path[-1] != "group" and not rescaled)
    return "reworded" if wording else "changed"


def _rating_combinations(old: Scoring, new: Scoring) -> CombinationEffect:
    """Over the criteria of both. A profile ignores one that it lacks, and caps a rating at its own top."""
    space = rating_space([*old.criteria, *new.criteria])
    scores = Counter(
        tuple(scoring.score({c.key: min(answers[c.key], c.top) for c in scoring.criteria}) for scoring in (old, new))
        for answers in space.members
    )
    moves = Counter({(a, b, old.band(a), new.band(b)): amount for (a, b), amount in scores.items()})
    return _counted(moves, old.bands, new.bands, space.total if space.sampled else None)


def _outcome_combinations(before: LedgerMethodology, after: LedgerMethodology) -> CombinationEffect:
    """For a ledger, p is the score and acceptance the band. Covers the sources that both read alike."""
    moves: _Moves = Counter()
    known = [set(each.spec.cases()) for each in (before, after)]
    for case in known[0] | known[1]:
        if all((case[0], *[None] * len(case[1:])) in cases for cases in known):
            old, new = (each.spec.appraise(case, each.settings.scoring) for each in (before, after))
            moves[old["p"], new["p"], _ACCEPTANCE[old["accepted"]], _ACCEPTANCE[new["accepted"]]] += 1
    return _counted(moves, _ACCEPTANCE, _ACCEPTANCE, None)


def _counted(moves: _Moves, rows: list[str], columns: list[str], sampled_from: int | None) -> CombinationEffect:
    bands = {row: dict.fromkeys(columns, 0) for row in rows}
    for (_, _, old, new), amount in moves.items():
        bands[old][new] += amount
    return CombinationEffect(
        total=moves.total(),
        score_changed=sum(amount for (old, new, _, _), amount in moves.items() if old != new),
        band_changed=sum(amount for (_, _, old, new), amount in moves.items() if old != new),
        sampled_from=sampled_from,
        bands=bands,
    )
