"""Faults in what a config makes of a rubric's scoring."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from engine.diagrams.store import UnprovedError
from engine.errors import ExpressionError, quote
from engine.scoring.answers import Answers
from engine.scoring.derived import Bands
from engine.scoring.formulas import Scoring
from engine.spec.calculation_checks import known_choices
from engine.spec.tables import row_problems
from engine.trees import Tree, dotted, flatten, overlay

if TYPE_CHECKING:
    from engine.spec.rubric import Rubric


def overlay_problems(rubric: Rubric, values: Tree) -> Iterator[str]:
    """Faults in a config's level values, thresholds and rows that keep them from being read."""
    for path, value in flatten(
        {key: values[key] for key in ("criteria", "bands") if key in rubric.overlay_schemas}
    ).items():
        if not (type(value) is int or (type(value) is float and math.isfinite(value))):
            yield f"{dotted(path)} must be a number, not {quote(value)}."
    for name, entry in rubric.data.get("tables", {}).items():
        faults = row_problems(overlay(entry, values["tables"][name]), known_choices(rubric))
        yield from (f"tables.{name}.{fault}" for fault in faults)


def configured_problems(rubric: Rubric, scoring: Scoring, values: Tree) -> Iterator[str]:
    """Faults in what a config makes of the rubric."""
    highest = scoring.completed({}, high=True)
    scope = values | scoring.scope(highest)
    broken = [rule.message for rule in rubric.constraints if not rule.check.holds(scope)]
    yield from broken
    for name, bands in scoring.derived.items():
        if isinstance(bands, Bands) and any(low >= high for low, high in pairwise(bands.starts.values())):
            table = f"scoring.{rubric.data['score']['thresholds']}" if bands.lowest else f"bands.{name}.from"
            yield f"{table} must rise strictly, but is {bands.starts}. Change a threshold."
    if scoring.clock and not broken and _has_fractions(scoring, highest):
        yield f"a clock counts whole points, but {scoring.names.value} has fractions. Wrap it in round()."
    for name in rubric.data.get("tables", {}):
        if values["tables"][name] != rubric.defaults["tables"][name] and (fault := _table_fault(scoring, name)):
            yield f"{fault} A config's `rows` replace all of the table's; `overrides` change only some."


def _has_fractions(scoring: Scoring, answers: Answers) -> bool:
    """A quick trial of one combination. `check` proves it for all."""
    can_be_tried = scoring.dialect.scores_everything or (not scoring.checklist and scoring.allows(answers))
    return can_be_tried and type(scoring.score(answers)) is not int


def _table_fault(scoring: Scoring, name: str) -> str:
    try:
        with scoring.space.attempt():
            if found := scoring.space.variables.smallest(scoring.space.failing(name)):
                scoring.derive(found)
    except UnprovedError:
        pass  # `check` says so
    except ExpressionError as error:
        return f"tables.{name}: {error.cause.rpartition(f'tables.{name}: ')[2]}"
    return ""
