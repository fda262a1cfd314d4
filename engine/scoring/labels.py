"""Format clock values and bands as people read them."""

import math


def format_remaining_time(seconds: float) -> str:
    """Return a time such as `13:52`, to the nearest second with halves up, or `<00:01` under one second."""
    if _checked_range(seconds, math.inf) < 1:
        return "<00:01"
    fraction, whole = math.modf(seconds)
    minutes, rest = divmod(int(whole) + (fraction >= 0.5), 60)
    return f"{minutes:02d}:{rest:02d}"


def format_movement_seconds(seconds: float) -> str:
    """Return a step of the clock as `NO MOVEMENT`, `<1 SECOND CLOSER` or a text such as `4.90 SECONDS CLOSER`."""
    if _checked_range(seconds, math.inf) == 0:
        return "NO MOVEMENT"
    return "<1 SECOND CLOSER" if seconds < 1 else f"{float(seconds):.2f} SECONDS CLOSER"


def format_evidence_pressure(percentage: float) -> str:
    """Return a percentage to one decimal, or `<100` where that would round up to 100."""
    return "<100" if _checked_range(percentage, 100) >= 99.95 else f"{float(percentage):.1f}"


def band_label(band: str) -> str:
    """Return a band's name with spaces for its underscores."""
    return band.replace("_", " ")


def _checked_range(value: float, most: float) -> float:
    """Return the value, or raise ValueError unless it is finite and from 0 to `most`."""
    if not (math.isfinite(value) and 0 <= value <= most):
        raise ValueError(f"expected a finite number from 0 to {most}, not {value!r}")
    return value


FORMATTERS = {
    formatter.__name__: formatter
    for formatter in (format_remaining_time, format_movement_seconds, format_evidence_pressure)
}
