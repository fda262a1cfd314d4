"""The arithmetic of scores and the clock, as pure functions of ratings and constants."""

from engine.scoring.assessments import calculate_score
from engine.scoring.clock import evidence_pressure_percent, gap_closed_percent, remaining_seconds
from engine.scoring.labels import format_evidence_pressure, format_movement_seconds, format_remaining_time

__all__ = [
    "calculate_score",
    "evidence_pressure_percent",
    "format_evidence_pressure",
    "format_movement_seconds",
    "format_remaining_time",
    "gap_closed_percent",
    "remaining_seconds",
]
