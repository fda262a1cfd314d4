"""The geometry of the page's clock face and of its path over time."""

import math
from datetime import date

from engine.results.assembly import Result
from engine.scoring import format_remaining_time, remaining_seconds
from engine.trees import Tree

_DIAL_SECONDS = 3600


def clock_face(result: Result) -> Tree:
    """On a dial of radius 100, the minute hand stands as far before twelve as there is time left."""
    assert result.config.clock
    start, left = result.config.clock.initial_seconds, result.clock_reading()["remaining_seconds"]
    is_hour = start < _DIAL_SECONDS  # a longer clock is drawn to scale, as a quarter turn
    start_turn, turn = (seconds / _DIAL_SECONDS if is_hour else seconds / start / 4 for seconds in (start, left))

    def wedge(turns: float) -> str:
        x, y = -78 * math.sin(turns * math.tau), -78 * math.cos(turns * math.tau)
        return f"M0 0L{x:.2f} {y:.2f}A78 78 0 {int(turns > 0.5)} 1 0 -78Z"

    return {
        "minute": round(-360 * turn, 2),
        "hour": round(-30 * turn, 2),
        "left": wedge(turn),
        "start": wedge(start_turn),
    }


def clock_path(result: Result) -> Tree | None:
    """A step line in a box of 100 by 100, by date where the items are in order of one."""
    clock, roles, scored = result.config.clock, result.config.rubric.items, result.scored
    if not clock or not scored:
        return None
    labels = [entry.item[roles.date] for entry, _ in scored] if roles.date else []
    if labels and labels == sorted(labels) and labels[0] != labels[-1]:
        places = [date.fromisoformat(label).toordinal() for label in labels]
        ends = [labels[0], labels[-1]]
    else:
        places, ends = list(range(len(scored))), ["First", "Last"]
    top = remaining_seconds(clock.initial_evidence_points, clock)
    bottom = result.clock_reading()["remaining_seconds"]
    steps = {}
    for place, (_, calculation) in zip(places, scored, strict=True):
        x = 2 + 96 * (place - places[0]) / (places[-1] - places[0]) if len(places) > 1 else 50
        fallen = (top - calculation["clock"]["remaining_seconds_after"]) / (top - bottom) if top > bottom else 0
        steps[round(x, 1)] = 100 * fallen
    return {
        "line": "M0 0" + "".join(f"H{x}V{y:.2f}" for x, y in steps.items()) + "H100",
        "ticks": [
            format_remaining_time(top + (bottom - top) * share) for share in ((0, 0.5, 1) if top > bottom else (0,))
        ],
        "ends": ends,
    }
