"""The machine-readable end of an article, and the history that earlier articles make."""

import json
import re
from contextlib import suppress
from datetime import date
from fractions import Fraction
from pathlib import Path

from msgspec import Struct, field

from engine.errors import ExpressionError, RubricateError
from engine.expressions.functions import plain
from engine.files.reading import read_text
from engine.files.strict_json import parse_json
from engine.files.writing import json_text
from engine.monitor.methodology import LedgerMethodology
from engine.spec.ledger import Ledger
from engine.trees import Tree

FORMAT = 1
_ARTICLES_READ = 7
_COMPARED_PLACES = 9
_BLOCK = re.compile(r"^ *```json[ \t]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_NOTES = re.compile(r"^<!-- rubricate (.*) -->$", re.MULTILINE)


class Article(Struct, frozen=True):
    date: str
    metrics: Tree
    """Those that it tells; None where one was undefined."""
    notes: Tree = field(default_factory=dict)


def compared_form(value: float | Fraction) -> Fraction:
    """An article holds floats, and other tools' hold their rounding errors too."""
    return round(Fraction(value), _COMPARED_PLACES)


def dated_path(pattern: str, day: date) -> Path:
    return Path(pattern.replace("{date}", day.isoformat()))


def ending(output: Tree, notes: Tree) -> str:
    """The JSON block keeps the keys that other tools expect. What only we need goes in a comment above it."""
    hidden = json.dumps({"format": FORMAT} | notes).replace("--", "-\\u002d")
    return f"<!-- rubricate {hidden} -->\n\n```json\n{json_text(output)}```\n"


def history(methodology: LedgerMethodology, today: date, remarks: list[str]) -> list[Article]:
    """The readable articles from before today, newest first. Unreadable ones are named in `remarks`."""
    pattern = Path(methodology.settings.paths.article)
    name = re.compile(re.escape(pattern.name).replace(re.escape("{date}"), r"(\d{4}-\d\d-\d\d)"))
    articles: list[Article] = []
    for path in sorted(pattern.parent.glob("*"), reverse=True):
        if (found := name.fullmatch(path.name)) and found[1] < today.isoformat() and len(articles) < _ARTICLES_READ:
            try:
                articles.append(_read(methodology.spec, path, found[1]))
            except (RubricateError, ValueError) as error:
                cause = "it cannot be read as text" if isinstance(error, RubricateError) else error
                remarks.append(f"The article {path.name} was passed over: {cause}.")
    return articles


def _read(ledger: Ledger, path: Path, day: str) -> Article:
    text = read_text(path)
    if not (blocks := _BLOCK.findall(text)):
        raise ValueError("it has no JSON block")
    block = parse_json(blocks[-1])
    table = block if isinstance(block, dict) else {}
    values = {name: table[name] for name in ledger.metrics_in_output if type(table.get(name)) in (int, float)}
    if missing := [name for name in ledger.changes if name in ledger.metrics_in_output and name not in values]:
        raise ValueError(f"its JSON block has no number for {missing[0]}")
    if comment := _NOTES.search(text):
        notes = parse_json(comment[1])
        if not _is_sound(notes):
            raise ValueError("its notes are damaged, or come from a later release")
        undefined = notes["undefined"]
    else:
        rounded, notes = {name: round(value, _COMPARED_PLACES) for name, value in values.items()}, {}
        undefined = [
            name for name, rule in ledger.changes.items() if rule.was_undefined and rule.was_undefined(rounded)
        ]
    found = _recovered(ledger, table) | notes.get("metrics", {}) | values
    return Article(day, {name: None if name in undefined else value for name, value in found.items()}, notes)


def _recovered(ledger: Ledger, block: Tree) -> Tree:
    """The compared metrics that the spec can work out from the block, for an article that does not note them."""
    found = {}
    for name, rule in ledger.changes.items():
        with suppress(ExpressionError):
            if rule.recovered and isinstance(value := plain(rule.recovered(block)), int | float):
                found[name] = value
    return found


def _is_sound(notes: object) -> bool:
    if not isinstance(notes, dict) or notes.get("format") != FORMAT or not isinstance(notes.get("undefined"), list):
        return False
    return _holds_numbers(notes.get("groups"), depth=3) and _holds_numbers(notes.get("metrics", {}), depth=1)


def _holds_numbers(value: object, depth: int) -> bool:
    if depth == 0:
        return isinstance(value, int | float | None)
    return isinstance(value, dict) and all(_holds_numbers(part, depth - 1) for part in value.values())
