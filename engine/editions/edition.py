"""Items with their outcomes under one methodology, in order, with the clock run over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import asdict, replace

from engine.domain.changes import Changes, EditionSummary
from engine.domain.failures import CALCULATION, Failure, FailureKind
from engine.domain.outcomes import Calculation, ClockReading, Entry, Outcome
from engine.domain.skipped import SkippedRow
from engine.domain.usage import Usage
from engine.editions.derivation import stage_scope
from engine.errors import ExpressionError
from engine.expressions.functions import plain
from engine.scoring.clock import advance, reading_at
from engine.scoring.labels import FORMATTERS
from engine.scoring.stability import Reliability, reliability_of
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.trees import Tree


class EditionStamp(Struct, frozen=True):
    generated_at: str
    methodology_profile: str


class History(Struct, frozen=True):
    """How an edition's records came about."""

    prompt_hashes: dict[str, str]
    usage: Usage | None = None
    rescored_from: tuple[EditionStamp, ...] = ()
    foreign_notes: Tree = {}
    """What another program added to the provenance. It is only handed on."""
    editions: tuple[EditionSummary, ...] = ()
    """The earlier ones of a running index, oldest first."""
    changes: Changes | None = None
    """Since the last of those."""
    skipped: tuple[SkippedRow, ...] = ()
    """Of the input files that it was made from."""


@dataclass(frozen=True)
class Edition:
    methodology: Methodology
    entries: list[Entry]
    clock_reading: ClockReading | None
    stamp: EditionStamp
    history: History

    @property
    def complete(self) -> bool:
        return not any(entry.outcome.failure for entry in self.entries)

    @property
    def shown_profile(self) -> str:
        return "draft" if self.methodology.spec.is_draft else self.stamp.methodology_profile

    @cached_property
    def scored(self) -> list[tuple[Entry, Calculation]]:
        return [(entry, entry.outcome.calculation) for entry in self.entries if entry.outcome.calculation]

    @cached_property
    def reliability(self) -> Reliability | None:
        return reliability_of(self.entries, self.methodology.scoring, self.methodology.clock)


def assemble(methodology: Methodology, entries: Iterable[Entry], history: History) -> Edition:
    roles, clock = methodology.spec.items, methodology.clock
    points = clock.initial_evidence_points if clock else 0
    placed, place_of = [], itemgetter(*roles.order, roles.id)
    for entry in sorted(entries, key=lambda entry: place_of(entry.item.fields)):
        outcome = entry.outcome
        if clock and outcome.calculation:
            try:
                step = advance(points, outcome.calculation.points, clock)
                outcome, points = replace(outcome, clock_step=step), step.cumulative_points_after
            except ValueError as error:
                failure = Failure(CALCULATION, FailureKind.ARITHMETIC, f"{error}.", "Lower the starting points.")
                outcome = replace(_unwritten(outcome, methodology.spec, failure), calculation=None, stability=None)
        placed.append(_with_attached_fields(Entry(entry.item, outcome), methodology))
    stamp = EditionStamp(datetime.now(UTC).isoformat().replace("+00:00", "Z"), methodology.profile)
    return Edition(methodology, placed, reading_at(points, clock) if clock else None, stamp, history)


def calculation_fields(outcome: Outcome) -> Tree | None:
    """A result's `calculation`."""
    if outcome.calculation is None:
        return None
    return outcome.calculation.values | ({"clock": asdict(outcome.clock_step)} if outcome.clock_step else {})


def _with_attached_fields(entry: Entry, methodology: Methodology) -> Entry:
    """Add to the prose the fields that code derives. They may read the running clock."""
    outcome = entry.outcome
    if not outcome.is_written:
        return entry
    scope = stage_scope(methodology, entry.item, outcome.outputs, None) | FORMATTERS
    scope["calculation"] = methodology.scoring.worded_calculation(calculation_fields(outcome) or {})
    outputs = dict(outcome.outputs)
    for stage in methodology.spec.later_stages:
        if stage.output in outputs:
            try:
                attached = {name: plain(expression(scope)) for name, expression in stage.attach.items()}
            except ExpressionError as error:
                failure = Failure(stage.name, FailureKind.ARITHMETIC, error.cause, error.remedy)
                return Entry(entry.item, _unwritten(outcome, methodology.spec, failure))
            outputs[stage.output] = scope[stage.output] = outputs[stage.output] | attached
    return Entry(entry.item, replace(outcome, outputs=outputs))


def _unwritten(outcome: Outcome, rubric: Rubric, failure: Failure) -> Outcome:
    """Prose cannot count without its attached fields. It stays on record."""
    prose = {stage.output for stage in rubric.later_stages}
    outputs = {name: output for name, output in outcome.outputs.items() if name not in prose}
    return replace(outcome, outputs=outputs, is_written=False, failure=failure)
