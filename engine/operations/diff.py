"""Find how one profile (a spec's rules with a config applied) differs from another, and what that does to scores.

These types are also the layout of the JSON that `diff-profile` prints.
"""

from collections import Counter
from typing import Literal

from msgspec import Struct

from engine.domain.outcomes import ClockReading, Outcome
from engine.editions.edition import Edition
from engine.errors import RubricateError, first_few
from engine.monitor.methodology import LedgerMethodology
from engine.operations.advance import EditionInputs, advance
from engine.operations.last_edition import LastEdition
from engine.operations.resolve import MethodChanges, Policy, resolve
from engine.options import Option
from engine.proofs.effects import CombinationEffect, changed, effect_on_combinations
from engine.results.reading import SavedResult
from engine.scoring.formulas import Scoring
from engine.spec.changes import RuleChange, beyond_wording, changes_between
from engine.spec.config import Config, ConfigFile
from engine.spec.methodology import Methodology
from engine.trees import Tree, changed_from

_ACCEPTANCE = ["rejected", "accepted"]


class ItemScore(Struct, frozen=True, omit_defaults=True):
    """One item's score, band and status under one profile."""

    score: float | None
    band: str | None
    status: Literal["scored", "unrated", "excluded"]
    outcomes: dict[str, str] = {}
    """The results of its other bands and decision tables, by their names."""


class ItemEffect(Struct, frozen=True):
    """One item's score, band and status under each of the two profiles."""

    id: str
    before: ItemScore
    after: ItemScore


class ClockChange(Struct, frozen=True):
    """The clock's reading under each of the two profiles."""

    before: ClockReading | None
    after: ClockReading | None


class ResultEffect(Struct, frozen=True):
    """What a change of profile does to a saved result. `total` is the number of its items."""

    total: int
    changed: list[ItemEffect]
    clock: ClockChange


class Diff(Struct, frozen=True, omit_defaults=True):
    """The differences between two profiles, with their effect on every combination of ratings."""

    profile: str
    changes: list[RuleChange]
    other_changes: list[RuleChange]
    """The changes to settings and prompts, which do not decide the profile."""
    wording_only: bool
    """The rules differ in wording alone, so a new revision could release them."""
    combinations: CombinationEffect
    result: ResultEffect | None = None

    @property
    def changes_wording(self) -> bool:
        """Whether any text that a model reads is reworded."""
        return any(change.kind == "reworded" for change in (*self.changes, *self.other_changes))


def default_baseline(config: Config) -> Config:
    """Return the profile to compare a config with when no other is named: the published one.

    A draft has none, so it is compared with its own defaults. Raise if the config then overrides nothing.
    """
    if config.published is not None:
        return config.published
    if config.overrides:
        return config.of(config.spec)
    remedy = f"Name something else to compare with in {Option.AGAINST}, or `release` it."
    raise RubricateError(f"{config.spec.label}: has no release to compare with. {remedy}")


def diff(before: Config, after: Config) -> Diff:
    """Return how `after` differs from `before`. Raise if one is a rubric and the other is for ledgers.

    `Diff.result` is left as None. `effect_on_result` gives the effect on a saved result.
    """
    if isinstance(before, Methodology) and isinstance(after, Methodology):
        combinations = effect_on_combinations(before.scoring, after.scoring)
    elif isinstance(before, LedgerMethodology) and isinstance(after, LedgerMethodology):
        combinations = _outcome_combinations(before, after)
    else:
        raise RubricateError(f"{before.spec.label} and {after.spec.label} are specs of different kinds.")
    settings = changes_between(before.other_values, after.other_values)
    wording = changes_between(before.spec.template_hashes, after.spec.template_hashes, ("templates",))
    if isinstance(after, Methodology):  # a rubric's prompts hold these too
        old, new = before.spec.about, after.spec.about
        texts = {"title": (old.title, new.title), "description": (old.description, new.description)}
        wording += [RuleChange(key, "reworded", was, now) for key, (was, now) in texts.items() if was != now]
    changes = changes_between(before.profile_rules, after.profile_rules)
    wording_only = bool(changes) and not beyond_wording(changes)
    return Diff(after.profile, changes, settings + wording, wording_only, combinations)


def smallest_config(config: Config) -> Tree:
    """Return the fewest settings that turn `default_baseline(config)` into this profile, as a dict for a TOML file.

    Raise if the two differ in a rule that a config file cannot set.
    """
    published = default_baseline(config)
    overrides = changed_from(published.values, published.profile_part(config.values))
    if beyond := changes_between(
        published.of(published.spec, overrides, str(Option.WRITE)).profile_rules, config.profile_rules
    ):
        keys = first_few([change.key for change in beyond])
        remedy = f"Share the spec folder instead of using {Option.WRITE}."
        raise RubricateError(f"a config file cannot change {keys}. {remedy}")
    return overrides


def effect_on_result(saved: SavedResult, before: Config, after: Config) -> ResultEffect:
    """Rescore a saved result under both profiles, and return the items that differ and both clocks."""
    last = LastEdition(saved, "the result's config")

    def edition_under(config: Config) -> Edition:
        changes = MethodChanges(config.spec, ConfigFile(config.overrides, last.label))
        methodology = resolve(saved.methodology, changes, Policy.RESCORE, last.label).methodology
        return advance(last, methodology, EditionInputs(), judge=None)

    old, new = edition_under(before), edition_under(after)
    earlier = {entry.item.id: _item_score(entry.outcome, old.methodology.scoring) for entry in old.entries}
    effects = [
        ItemEffect(entry.item.id, earlier[entry.item.id], _item_score(entry.outcome, new.methodology.scoring))
        for entry in new.entries
    ]
    moved = [each for each in effects if each.before != each.after]
    return ResultEffect(len(effects), moved, ClockChange(old.clock_reading, new.clock_reading))


def _item_score(outcome: Outcome, scoring: Scoring) -> ItemScore:
    """Return an item's score, its band and the results of its other bands and decision tables.

    An item with no calculation is "unrated" if it has a failure of any kind, and otherwise "excluded".
    """
    if outcome.calculation is None:
        return ItemScore(None, None, "unrated" if outcome.failure else "excluded")
    others = {name: outcome.calculation.values[name] for name in scoring.outcomes if name != scoring.names.band}
    return ItemScore(outcome.calculation.score, outcome.calculation.band, "scored", others)


def _outcome_combinations(before: LedgerMethodology, after: LedgerMethodology) -> CombinationEffect:
    """Count the combinations of ledger records' outcomes that two ledger methodologies treat differently.

    The spec's `p` stands in for the score, and `accepted` for the band. A source is covered only if both specs have it,
    with the same number of joins.
    """
    moves, p_changed = Counter[tuple[str, str]](), 0
    known = [set(each.spec.cases()) for each in (before, after)]
    for case in known[0] | known[1]:
        if all((case[0], *[None] * len(case[1:])) in cases for cases in known):
            old, new = (each.spec.appraise(case, each.settings.scoring) for each in (before, after))
            moves[_ACCEPTANCE[old["accepted"]], _ACCEPTANCE[new["accepted"]]] += 1
            p_changed += old["p"] != new["p"]
    bands = {old: {new: moves[old, new] for new in _ACCEPTANCE} for old in _ACCEPTANCE}
    return CombinationEffect(total=moves.total(), score_changed=p_changed, band_changed=changed(moves), bands=bands)
