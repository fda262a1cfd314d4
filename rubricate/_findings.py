"""What `estimate` and `check` return."""

from __future__ import annotations

from msgspec import Struct, to_builtins

from engine.judge.cost import estimate
from engine.operations.check import CheckReport
from engine.report.terminal.check import print_check
from engine.report.terminal.spending import print_estimate
from engine.report.tidy import tidy_of
from rubricate._frames import Records, View, shown_as


class Estimate(Records, Struct, frozen=True):
    """The calls that are still needed, and their price. Its frame has a row for each stage.

    - `calls` are due now. `possible_calls` are needed if every gate lets every row through, and `most_calls` if every
      reply also has to be corrected.
    - `low` and `high` are in US dollars. They are None if a model has no known price.

    >>> rubric.estimate([{"reply": "Nobody has rated this."}]).to_pandas()
       stage member  calls  possible_calls
    0  rater   None      1               1
    """

    calls: int
    possible_calls: int
    most_calls: int
    low: float | None
    high: float | None
    _view: View


def estimate_of(found: estimate.Estimate) -> Estimate:
    records = [
        {"stage": slot.stage, "member": slot.member or None, "calls": found.certain[slot], "possible_calls": calls}
        for slot, calls in found.possible.items()
    ]
    view = View(lambda: tidy_of(records, ["stage", "member", "calls", "possible_calls"]), lambda: print_estimate(found))
    low, high = (None, None) if found.unpriced else (float(found.low), float(found.high))
    return Estimate(found.certain.total(), found.possible.total(), found.most_calls, low, high, view)


class Check(Records, CheckReport, frozen=True):
    """What `check` found. Its frame has a row for each of its `findings`, with a `status` and a `text`.

    `passed` is true if every claim was proved.

    >>> set(rubric.check().to_pandas()["status"])
    {'ok'}
    """

    _view: View


def check_of(report: CheckReport) -> Check:
    view = View(lambda: tidy_of(to_builtins(report.findings)), lambda: print_check(report))
    return shown_as(Check, report, view)
