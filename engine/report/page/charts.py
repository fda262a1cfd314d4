"""Work out the geometry of the page's clock face, and of the chart of the clock over time."""

import math
from datetime import date

from msgspec import Struct

from engine.domain.outcomes import ClockReading
from engine.editions.edition import Edition
from engine.scoring import format_remaining_time, remaining_seconds
from engine.scoring.clock import Clock

_DIAL_SECONDS = 3600


class ClockFace(Struct, frozen=True):
    """The hands and the shaded wedges of the clock's dial."""

    minute: float
    """This is the minute hand's angle from twelve, in degrees clockwise."""
    hour: float
    """This is the hour hand's angle, measured in the same way."""
    left: str
    """This SVG path is the wedge for the time that is left."""
    start: str
    """This SVG path is the wedge for the time that the clock started with."""


class ClockPath(Struct, frozen=True):
    """The chart of how the time left fell, item by item."""

    line: str
    """This SVG path is a step line in a box of 100 by 100. It falls as time runs out."""
    ticks: list[str]
    """These times label the vertical axis, from the top down."""
    ends: list[str]
    """These label the two ends of the horizontal axis."""


def clock_face(clock: Clock | None, reading: ClockReading | None) -> ClockFace | None:
    """Return the dial for a reading, or None if there is no clock or no reading.

    The dial has a radius of 100, and its minute hand is as far before twelve as there is time left. A clock that starts
    at an hour or more is drawn to scale instead, with its starting time as a quarter turn.
    """
    if not clock or not reading:
        return None
    start, left = clock.initial_seconds, reading.remaining_seconds
    fits_in_an_hour = start < _DIAL_SECONDS  # a longer clock is drawn to scale, as a quarter turn
    start_turn, turn = (
        seconds / _DIAL_SECONDS if fits_in_an_hour else seconds / start / 4 for seconds in (start, left)
    )
    return ClockFace(round(-360 * turn, 2), round(-30 * turn, 2), _wedge(turn), _wedge(start_turn))


def _wedge(turns: float) -> str:
    """Return the SVG path of a wedge that ends at twelve and covers this share of a full turn."""
    x, y = -78 * math.sin(turns * math.tau), -78 * math.cos(turns * math.tau)
    return f"M0 0L{x:.2f} {y:.2f}A78 78 0 {int(turns > 0.5)} 1 0 -78Z"


def clock_path(edition: Edition) -> ClockPath | None:
    """Return the chart of the clock over an edition, or None if it has no clock or no scored item.

    Items are placed by date if they are in date order and span more than one day, and are evenly spaced otherwise.
    """
    clock, roles = edition.methodology.clock, edition.methodology.spec.items
    times = [step.remaining_seconds_after for entry in edition.entries if (step := entry.outcome.clock_step)]
    if not clock or not times:
        return None
    has_dates = roles.date and not edition.methodology.shown.hides(roles.date)
    labels = [entry.item.fields[roles.date] for entry, _ in edition.scored] if has_dates else []
    if labels and labels == sorted(labels) and labels[0] != labels[-1]:
        positions = [date.fromisoformat(label).toordinal() for label in labels]
        ends = [labels[0], labels[-1]]
    else:
        positions, ends = list(range(len(times))), ["First", "Last"]
    top, bottom = remaining_seconds(clock.initial_evidence_points, clock), times[-1]
    steps = {}
    for position, time in zip(positions, times, strict=True):
        x = 2 + 96 * (position - positions[0]) / (positions[-1] - positions[0]) if len(positions) > 1 else 50
        steps[round(x, 1)] = 100 * ((top - time) / (top - bottom)) if top > bottom else 0
    line = "M0 0" + "".join(f"H{x}V{y:.2f}" for x, y in steps.items()) + "H100"
    shares = (0, 0.5, 1) if top > bottom else (0,)
    return ClockPath(line, [format_remaining_time(top + (bottom - top) * share) for share in shares], ends)
