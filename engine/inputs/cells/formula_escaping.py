"""Keep text from running as a formula in a spreadsheet, in a way that reading it back undoes."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula, such as `=1+1`.

    Text that looks already escaped, such as `'=1+1`, gets one more, so that `unescape_formula` restores it.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` added, if it added one."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
