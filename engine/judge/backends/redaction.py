"""Keeps an API key out of whatever a server sends back."""

import re
from functools import lru_cache

_SHORTEST_SECRET = 12  # anything shorter is a local server's placeholder, and may be an ordinary word


def redacted(text: str, key: str) -> str:
    """Return the text with "[key]" in place of the key, whether that is plain, JSON-escaped or percent-encoded.

    A key that is shorter than _SHORTEST_SECRET is left in the text.
    """
    return _key_pattern(key).sub("[key]", text) if len(key) >= _SHORTEST_SECRET else text


@lru_cache(maxsize=16)
def _key_pattern(key: str) -> re.Pattern[str]:
    """Return a pattern for the key with each character plain, JSON-escaped (even repeatedly) or percent-encoded."""

    def spellings(character: str) -> str:
        """Return a pattern for one character in any of those encodings."""
        plain = character if character.isalnum() else rf"\\{{0,15}}{re.escape(character)}"
        return rf"(?:{plain}|(?:\\{{1,16}}u00|%)(?i:{ord(character):02x}))"

    return re.compile("".join(map(spellings, key)))
