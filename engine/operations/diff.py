"""How one profile differs from another, and what that does. These types are also the layout of `--json`."""

from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from engine.domain.outcomes import ClockReading, Outcome
from engine.errors import RubricateError, first_few
from engine.files.reading import read_toml
from engine.monitor.methodology import LedgerMethodology
from engine.operations.configuration import config_type, load_config
from engine.operations.rescore import rescore
from engine.operations.saved_rules import carried_over
from engine.proofs.effects import CombinationEffect, changed, effect_on_combinations
from engine.results.reading import SavedResult, read_result
from engine.scoring.formulas import Scoring
from engine.spec.changes import RuleChange, beyond_wording, changes_between
from engine.spec.config import Config
from engine.spec.loading import load_release
from engine.spec.methodology import Methodology
from engine.trees import Tree, changed_from

_ACCEPTANCE = ["rejected", "accepted"]


class ItemScore(Struct, frozen=True, omit_defaults=True):
    score: float | None
    band: str | None
    status: Literal["scored", "unrated", "excluded"]
    outcomes: dict[str, str] = {}
    """The other bands and tables."""


class ItemEffect(Struct, frozen=True):
    id: str
    before: ItemScore
    after: ItemScore


class ClockChange(Struct, frozen=True):
    before: ClockReading | None
    after: ClockReading | None


class ResultEffect(Struct, frozen=True):
    total: int
    changed: list[ItemEffect]
    clock: ClockChange


class Diff(Struct, frozen=True, omit_defaults=True):
    profile: str
    changes: list[RuleChange]
    other_changes: list[RuleChange]
    """Those that leave the profile alone."""
    wording_only: bool
    """The rules differ, and a new revision could release them."""
    combinations: CombinationEffect
    result: ResultEffect | None = None


def baseline_for(config: Config, against: str | None) -> Config:
    """The published profile, unless `against` names a config file, the record of a release or a spec.

    A draft has none, so a config for it is compared with the draft's own values.
    """
    if against is None:
        if config.published is None and config.overrides:
            return config.of(config.spec)
        if config.published is None:
            remedy = "Use --against, or `release` it."
            raise RubricateError(f"{config.spec.label}: has no release to compare with. {remedy}")
        return config.published
    if against.lower().endswith(".json"):
        release = load_release(Path(against))
        return config_type(release).of(release)
    is_file = Path(against).is_file() or (against.endswith(".toml") and not Path(against).is_dir())
    if is_file and ("format" in config.spec.defaults or "format" not in read_toml(Path(against))):
        return config.from_file(config.spec, against)
    return load_config(spec=against)


def diff(before: Config, after: Config, result: Path | None = None) -> Diff:
    if isinstance(before, Methodology) and isinstance(after, Methodology):
        combinations = effect_on_combinations(before.scoring, after.scoring)
    elif isinstance(before, LedgerMethodology) and isinstance(after, LedgerMethodology):
        combinations = _outcome_combinations(before, after)
    else:
        raise RubricateError(f"{before.spec.label} and {after.spec.label} are specs of different kinds.")
    settings = changes_between(before.other_values, after.other_values)
    wording = changes_between(before.spec.template_hashes, after.spec.template_hashes, ("templates",))
    effect = effect_on(read_result(result, after.spec), before, after) if result else None
    changes = changes_between(before.rules, after.rules)
    wording_only = bool(changes) and not beyond_wording(changes)
    return Diff(after.profile, changes, settings + wording, wording_only, combinations, effect)


def smallest_config(config: Config) -> Tree:
    """The fewest settings that turn the published profile into this one."""
    published = baseline_for(config, None)
    overrides = changed_from(published.values, published.ruling(config.values))
    if beyond := changes_between(published.of(published.spec, overrides, "--write").rules, config.rules):
        keys = first_few([change.key for change in beyond])
        raise RubricateError(f"a config file cannot change {keys}. Share the spec folder instead of using --write.")
    return overrides


def effect_on(saved: SavedResult, before: Config, after: Config) -> ResultEffect:
    """What a saved result's items and clock come to under each profile."""
    old, new = (rescore(saved, carried_over(saved.methodology, each.spec, each.overrides)) for each in (before, after))
    earlier = {entry.item.id: _placing(entry.outcome, old.methodology.scoring) for entry in old.entries}
    placings = [
        ItemEffect(entry.item.id, earlier[entry.item.id], _placing(entry.outcome, new.methodology.scoring))
        for entry in new.entries
    ]
    moved = [each for each in placings if each.before != each.after]
    return ResultEffect(len(placings), moved, ClockChange(old.clock_reading, new.clock_reading))


def _placing(outcome: Outcome, scoring: Scoring) -> ItemScore:
    if outcome.calculation is None:
        return ItemScore(None, None, "unrated" if outcome.failure else "excluded")
    others = {name: outcome.calculation.values[name] for name in scoring.outcomes if name != scoring.names.band}
    return ItemScore(outcome.calculation.score, outcome.calculation.band, "scored", others)


def _outcome_combinations(before: LedgerMethodology, after: LedgerMethodology) -> CombinationEffect:
    """For a ledger, p is the score and acceptance the band. Covers the sources that both read alike."""
    moves, p_changed = Counter[tuple[str, str]](), 0
    known = [set(each.spec.cases()) for each in (before, after)]
    for case in known[0] | known[1]:
        if all((case[0], *[None] * len(case[1:])) in cases for cases in known):
            old, new = (each.spec.appraise(case, each.settings.scoring) for each in (before, after))
            moves[_ACCEPTANCE[old["accepted"]], _ACCEPTANCE[new["accepted"]]] += 1
            p_changed += old["p"] != new["p"]
    bands = {old: {new: moves[old, new] for new in _ACCEPTANCE} for old in _ACCEPTANCE}
    return CombinationEffect(total=moves.total(), score_changed=p_changed, band_changed=changed(moves), bands=bands)
