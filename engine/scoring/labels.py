"""Clock values as people read them."""

import math


def format_remaining_time(seconds: float) -> str:
    """`13:52`, to the nearest second with halves up; `<00:01` under one second."""
    if _within(seconds, math.inf) < 1:
        return "<00:01"
    fraction, whole = math.modf(seconds)
    minutes, rest = divmod(int(whole) + (fraction >= 0.5), 60)
    return f"{minutes:02d}:{rest:02d}"


def format_movement_seconds(seconds: float) -> str:
    """`NO MOVEMENT`, `<1 SECOND CLOSER` or `4.90 SECONDS CLOSER`."""
    if _within(seconds, math.inf) == 0:
        return "NO MOVEMENT"
    return "<1 SECOND CLOSER" if seconds < 1 else f"{float(seconds):.2f} SECONDS CLOSER"


def format_evidence_pressure(percentage: float) -> str:
    """One decimal, and `<100` where that would round up to 100."""
    return "<100" if _within(percentage, 100) >= 99.95 else f"{float(percentage):.1f}"


def band_label(band: str) -> str:
    return band.replace("_", " ")


def _within(value: float, most: float) -> float:
    if not (math.isfinite(value) and 0 <= value <= most):
        raise ValueError(f"expected a finite number from 0 to {most}, not {value!r}")
    return value


FORMATTERS = {
    formatter.__name__: formatter
    for formatter in (format_remaining_time, format_movement_seconds, format_evidence_pressure)
}
