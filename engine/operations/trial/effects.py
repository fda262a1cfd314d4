"""What a trial's change does apart from agreement: to the total and the clock, at the gates, and to the cost.

These types are also the layout of the JSON that `trial` prints.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct

from engine.domain.outcomes import Calculation, Entry
from engine.domain.usage import Totals, Usage
from engine.errors import ignore
from engine.expressions.functions import plain
from engine.operations.compare.sides import clock_total, side_of
from engine.operations.trial.tried_items import TriedItem
from engine.scoring.clock import reading_at
from engine.spec.methodology import Methodology

_PRICED_ITEMS = 1000


class TrialTotal(Struct, frozen=True):
    """What some items add up to."""

    items: int
    total: int | float | None
    """This is the sum of their scores, or None if the spec has no score. An item that a gate dropped adds nothing."""
    remaining_seconds: float | None
    """The clock would read this if these were the only items. It is None without a clock."""


class SideEffects(Struct, frozen=True):
    """What one side of a trial came to."""

    name: str
    score: TrialTotal
    """This covers the items on which neither side failed."""
    dropped: list[str]
    """A gate dropped the items with these ids."""
    failed: dict[str, str]
    """No valid rating came for these items. Each id has the cause."""
    tokens_per_item: int | None
    cost_per_1000_usd: float | None
    """A thousand such items would cost this, up to and with their rating. It is None if a price is unknown."""
    usage: Usage


def side_effects(
    methodology: Methodology, entries: Sequence[Entry], in_total: Collection[str], usage: Usage
) -> SideEffects:
    """Return the effects of one side, from its entries. Only those whose ids are `in_total` are added up."""
    spent = Totals.of([attempt for entry in entries for attempt in entry.item.attempts])
    calculations = [
        each.outcome.calculation for each in entries if each.item.id in in_total and each.outcome.calculation
    ]
    tokens = spent.input_tokens + spent.output_tokens
    return SideEffects(
        name=side_name(methodology),
        score=_total(len(in_total), calculations, methodology),
        dropped=[entry.item.id for entry in entries if entry.outcome.is_excluded_by_gate],
        failed={entry.item.id: str(entry.outcome.failure) for entry in entries if entry.outcome.failure},
        tokens_per_item=round(tokens / len(entries)) if tokens else None,
        cost_per_1000_usd=spent.cost_usd * _PRICED_ITEMS / len(entries)
        if entries and spent.cost_usd is not None
        else None,
        usage=usage,
    )


def peoples_total(items: Sequence[TriedItem], methodology: Methodology) -> TrialTotal | None:
    """Return what these items add up to by people's ratings, or None unless they fully rated or excluded each."""
    rated = {each.id: dict(each.people) for each in items if not each.is_excluded_by_people}
    scorings = {each.id: methodology.scoring.for_item(each.baseline.item.fields) for each in items}
    calculations = side_of("the reference", rated, scorings, methodology, ignore).calculations
    return _total(len(items), calculations.values(), methodology) if items and len(calculations) == len(rated) else None


def side_name(methodology: Methodology) -> str:
    """Return the spec's name and version, and the models that rate, as in "desk 1.0, rated by gpt-5.4 (openai)"."""
    rubric = methodology.spec
    slots = methodology.slots_of(rubric.rating_stage.name)
    models = " and ".join(f"{each.settings.model} ({each.server.provider.name})" for each in slots)
    return f"{rubric.name} {rubric.about.full_version}, rated by {models}"


def _total(items: int, calculations: Collection[Calculation], methodology: Methodology) -> TrialTotal:
    """Return the total and the clock of some items, of which those that were rated have these calculations."""
    if not methodology.scoring.names.value:
        return TrialTotal(items, None, None)
    total, clock = plain(sum(each.exact_points for each in calculations)), methodology.clock
    if clock is None:
        return TrialTotal(items, total, None)
    reading = clock_total(calculations, clock) or reading_at(clock.initial_evidence_points, clock)
    return TrialTotal(items, total, reading.remaining_seconds)
