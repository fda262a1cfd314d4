"""Keep a key out of whatever a server sends back."""

import re
from functools import lru_cache

_SHORTEST_SECRET = 12  # anything shorter is a local server's placeholder, and may be an ordinary word


def redacted(text: str, key: str) -> str:
    return _spellings(key).sub("[key]", text) if len(key) >= _SHORTEST_SECRET else text


@lru_cache(maxsize=16)
def _spellings(key: str) -> re.Pattern[str]:
    """Each character as it is, or with JSON's escapes, also those of JSON within JSON, or as in an address."""

    def spellings(character: str) -> str:
        plain = character if character.isalnum() else rf"\\{{0,15}}{re.escape(character)}"
        return rf"(?:{plain}|(?:\\{{1,16}}u00|%)(?i:{ord(character):02x}))"

    return re.compile("".join(map(spellings, key)))
