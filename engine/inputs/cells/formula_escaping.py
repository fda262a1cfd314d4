"""Keep text from running as a formula in a spreadsheet, in a way that reading it back undoes."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
