"""A symbolic clock that points run down. Every `half_scale_points` halve the gap, which is the time above its floor."""

import math
from dataclasses import dataclass

from msgspec.structs import fields

from engine.domain.outcomes import ClockReading, ClockStep

MAX_POINTS = 2**53 - 1
STEP_FIELDS = [field.name for field in fields(ClockStep)]
_SMALLEST = math.ulp(0.0)
_HALVINGS_TO_NOTHING = 2200  # more than lie between the largest float and the smallest


@dataclass(frozen=True)
class Clock:
    """The constants of a clock."""

    initial_seconds: float
    half_scale_points: float
    initial_evidence_points: int = 0
    floor_seconds: float = 0.0


def remaining_seconds(points: float, clock: Clock) -> float:
    """Return the time left at a total of `points`, which is never zero. Raise ValueError for invalid points."""
    return seconds_at(_checked_points(points), clock)


def seconds_at(points: float, clock: Clock) -> float:
    """Return the time left at an estimated total, which may have a fraction. A negative total counts as zero."""
    return clock.floor_seconds + _gap_seconds(max(points, 0), clock)


def gap_closed_percent(score: float, clock: Clock) -> float:
    """Return the percentage of the remaining gap that one score closes, which is the same wherever the clock stands."""
    return 100 * _share_closed(score, clock)


def evidence_pressure_percent(points: int, clock: Clock) -> float:
    """Return the percentage of the starting gap that a total of `points` has closed."""
    return 100 * _share_closed(points, clock)


def reading_at(points: int, clock: Clock) -> ClockReading:
    """Return what the clock shows at a total of `points`."""
    return ClockReading(points, remaining_seconds(points, clock), evidence_pressure_percent(points, clock))


def advance(points: int, score: float, clock: Clock) -> ClockStep:
    """Return the step that one score moves the clock, from a total of `points`."""
    after = _checked_points(points) + _checked_points(score)
    gap, share = _gap_seconds(points, clock), _share_closed(score, clock)
    return ClockStep(
        cumulative_points_before=points,
        cumulative_points_after=after,
        remaining_seconds_before=clock.floor_seconds + gap,
        remaining_seconds_after=remaining_seconds(after, clock),
        delta_seconds=max(gap * share, _SMALLEST) if score else 0.0,
        gap_closed_percent=100 * share,
    )


def _gap_seconds(points: float, clock: Clock) -> float:
    """Return the time that is left above the floor. It is never zero."""
    fraction, whole = math.modf(min(points / clock.half_scale_points, _HALVINGS_TO_NOTHING))
    # Whole halvings come last and are exact, so nothing underflows early.
    gap = (clock.initial_seconds - clock.floor_seconds) * 2.0**-fraction
    return max(math.ldexp(gap, -int(whole)), _SMALLEST)


def _share_closed(points: float, clock: Clock) -> float:
    """Return the share of any gap that these points close, from 0 to 1."""
    return -math.expm1(-math.log(2) * (_checked_points(points) / clock.half_scale_points))


def _checked_points(points: float) -> int:
    """Return the points, or raise ValueError unless they are a whole number from 0 to MAX_POINTS."""
    if type(points) is not int or not 0 <= points <= MAX_POINTS:
        raise ValueError(f"points must be a whole number from 0 to 2**53 - 1, not {points!r}")
    return points
