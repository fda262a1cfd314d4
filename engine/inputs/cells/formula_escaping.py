"""Keep text from running as a formula in a spreadsheet, in a way that reading it back undoes."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula, or that looks already escaped."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` added, if it added one."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
