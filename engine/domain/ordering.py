"""Order ids as people expect to find them."""

import re

_DIGITS = re.compile(r"([0-9]{1,100})")


def natural_key(text: str) -> list[str | int]:
    """Return a sort key under which the numbers within a text count by their value, so that `r2` comes before `r10`."""
    return [int(part) if position % 2 else part for position, part in enumerate(_DIGITS.split(text))]
