"""Put a paired difference into words."""


def interval_text(interval: tuple[float, float] | None, scale: float = 1, places: int = 2) -> str:
    """Return words such as "95% interval -1.15 to -0.55", or why there is no interval. `scale` multiplies its ends."""
    if interval is None:
        return "no interval, since the difference is the same on every item"
    low, high = (f"{end * scale:+.{places}f}" for end in interval)
    return f"95% interval {low} to {high}"
