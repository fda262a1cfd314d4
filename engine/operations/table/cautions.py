"""Find the reasons why a table's figures could mislead. Each function yields warnings for the user."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import sqrt

from engine.domain.outcomes import Entry
from engine.domain.ratings import FileRater, ModelRater, PanelRater
from engine.editions.edition import Edition
from engine.errors import first_few
from engine.operations.grouping.variables import RATER, Variable, VariableKind, rater_key
from engine.operations.table.measures import TableMeasure
from engine.options import Option
from engine.spec.changes import changes_between

_MUCH = 0.25
"""A mix of raters differs much if at least this share of a row would need another rater to match the rest."""
_BY_CHANCE = 1.5
"""This, over the root of a row's size, is three standard errors of an even mix."""


def uneven_raters(groups: Mapping[str, Sequence[Entry]]) -> Iterator[str]:
    """Yield a warning if the mix of raters in some of these groups, which are by name, differs much from the rest's."""
    mixes = {name: Counter(map(_rater_of, _scored(entries))) for name, entries in groups.items()}
    everyone, uneven = sum(mixes.values(), Counter[str]()), []
    for name, own in mixes.items() if len(everyone) > 1 else ():
        if own and (rest := everyone - own):
            gap = sum(abs(own[rater] / own.total() - rest[rater] / rest.total()) for rater in everyone) / 2
            if gap >= max(_MUCH, _BY_CHANCE / sqrt(min(own.total(), rest.total()))):
                rater, amount = own.most_common(1)[0]
                uneven.append(f"{name} is {amount / own.total():.0%} {rater}")
    if uneven:
        effect = f"Raters differ, so that can pass for a trend or a difference. Add {Option.BY} rater to tell."
        yield f"the mix of raters differs much between groups: {first_few(uneven)}. {effect}"


def unlike_results(edition: Edition, baseline: Edition, label: str) -> Iterator[str]:
    """Yield a warning for each way in which two results were judged differently. `label` names the baseline."""
    effect = "The difference may come from that, and not from the items."
    rules = changes_between(baseline.methodology.profile_rules, edition.methodology.profile_rules)
    if rules:
        yield f"{label} was made under other rules: {first_few([each.key for each in rules], 8)}. {effect}"
    ours, theirs = _judges(edition), _judges(baseline)
    stage = edition.methodology.spec.rating_stage.name
    prompts = {each.history.prompt_hashes.get(stage) for each in (edition, baseline)}
    if ours != theirs:
        yield f"{label} was rated by {first_few(theirs)}, and this result by {first_few(ours)}. {effect}"
    elif not rules and len(prompts) > 1 and _has_model_ratings(edition):
        yield f"{label} was rated with another prompt. {effect}"
    if edition.methodology.shown.choice != baseline.methodology.shown.choice:
        yield f"{label} was rated with other fields in view. {effect}"


def chosen_by_ratings(variables: Sequence[Variable]) -> Iterator[str]:
    """Yield a warning if a table with a baseline is grouped or filtered by any of its own ratings."""
    if names := [each.name for each in variables if each.kind is VariableKind.RATINGS and each.name != RATER]:
        effect = "That biases the difference, since a rating that is extreme by chance is seldom so on both sides."
        yield f"items are chosen by their own ratings ({first_few(names)}). {effect}"


def assumed_direction(measure: TableMeasure) -> Iterator[str]:
    """Yield a warning if nobody has said which end of a measure is good."""
    if measure.is_better_assumed:
        remedy = f"Give {Option.BETTER} higher or {Option.BETTER} lower to say."
        yield f"the spec does not say which end of {measure.name} is good, so {measure.better} is assumed. {remedy}"


def _scored(entries: Sequence[Entry]) -> Iterator[Entry]:
    return (entry for entry in entries if entry.outcome.calculation)


def _rater_of(entry: Entry) -> str:
    return rater_key(entry.outcome.current.rated_by) or "an unrecorded rater"


def _judges(edition: Edition) -> list[str]:
    """Return who rated an edition's items. Files with no author count as one, since their names say nothing of that."""
    judges = set()
    for entry in _scored(edition.entries):
        rater = entry.outcome.current.rated_by
        judges.add("a file" if isinstance(rater, FileRater) and not rater.author else _rater_of(entry))
    return sorted(judges)


def _has_model_ratings(edition: Edition) -> bool:
    return any(isinstance(entry.outcome.current.rated_by, ModelRater | PanelRater) for entry in edition.entries)
