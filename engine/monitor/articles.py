"""Write the machine-readable end of an article, and read earlier articles back as a history."""

import json
import re
from contextlib import suppress
from datetime import date
from fractions import Fraction
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict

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


class ArticleNotes(Struct, frozen=True):
    """What a later run needs from an article beyond its JSON block. The article stores these fields in a comment."""

    undefined: list[str] = field(default_factory=list)
    """These metrics were undefined, although the JSON block gives 0.0 for them."""
    rules: str | None = None
    """This is a digest of the rules, or None if they were the published ones."""
    window_days: int | None = None
    metrics: Tree = field(default_factory=dict)
    """These are the numeric metrics that the JSON block does not give."""
    groups: dict[str, dict[str, Tree]] = field(default_factory=dict)
    """These are the metrics in the spec's `[changes]` for each group's top members, keyed by group and then member."""


class Article(Struct, frozen=True):
    """What a later run can learn from one article. Templates read it as `prior`, and in `trend`."""

    date: str
    metrics: Tree
    """These are the metrics that the article gives, with None for each that was undefined."""
    notes: Tree = field(default_factory=dict)
    """This is the JSON of the article's comment, as stored. `notes_of` reads it as ArticleNotes."""


def notes_of(article: Article) -> ArticleNotes:
    """Return the data in an article's `<!-- rubricate … -->` comment, with defaults for any missing field."""
    return ArticleNotes(**{name: article.notes[name] for name in asdict(ArticleNotes()) if name in article.notes})


def compared_form(value: float | Fraction) -> Fraction:
    """Round a metric to an exact nine decimals, so that an article's float rounding errors do not count as change."""
    return round(Fraction(value), _COMPARED_PLACES)


def dated_path(pattern: str, day: date) -> Path:
    """Return the path that a pattern gives with the day in place of `{date}`."""
    return Path(pattern.replace("{date}", day.isoformat()))


def article_ending(output: Tree, notes: ArticleNotes) -> str:
    """Return the end of an article: an HTML comment with the ArticleNotes, then `output` as a fenced JSON block."""
    hidden = json.dumps({"format": FORMAT} | asdict(notes)).replace("--", "-\\u002d")
    return f"<!-- rubricate {hidden} -->\n\n```json\n{json_text(output)}```\n"


def read_history(methodology: LedgerMethodology, today: date, remarks: list[str]) -> list[Article]:
    """Return up to seven readable articles from before today, newest first.

    A sentence about each unreadable one that is met on the way is appended to `remarks`.
    """
    pattern = Path(methodology.settings.paths.article)
    name = re.compile(re.escape(pattern.name).replace(re.escape("{date}"), r"(\d{4}-\d\d-\d\d)"))
    articles: list[Article] = []
    for path in sorted(pattern.parent.glob("*"), reverse=True):
        if (found := name.fullmatch(path.name)) and found[1] < today.isoformat() and len(articles) < _ARTICLES_READ:
            try:
                articles.append(_read_article(methodology.spec, path, found[1]))
            except (RubricateError, ValueError) as error:
                cause = "it cannot be read as text" if isinstance(error, RubricateError) else error
                remarks.append(f"The article {path.name} was passed over: {cause}.")
    return articles


def _read_article(ledger: Ledger, path: Path, day: str) -> Article:
    """Read an article's metrics from its JSON block and its ArticleNotes. Raise ValueError if either is damaged.

    A metric comes from the block, or else from the ArticleNotes, or else from `_recovered_metrics`. In an article
    without ArticleNotes, the spec's `changes.NAME.was_undefined` decides which metrics were undefined.
    """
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
        if not _are_valid_notes(notes):
            raise ValueError("its notes are damaged, or come from a later release")
        undefined = notes["undefined"]
    else:
        notes = {}
        rounded = {name: round(value, _COMPARED_PLACES) for name, value in values.items()}
        undefined = [
            name for name, rule in ledger.changes.items() if rule.was_undefined and rule.was_undefined(rounded)
        ]
    found = _recovered_metrics(ledger, table) | notes.get("metrics", {}) | values
    return Article(day, {name: None if name in undefined else value for name, value in found.items()}, notes)


def _recovered_metrics(ledger: Ledger, block: Tree) -> Tree:
    """Reconstruct metrics from an article's JSON block, by the spec's `changes.NAME.recovered` expressions.

    This is the fallback for a metric that the article does not store. One whose expression fails, or gives no number,
    is left out.
    """
    found = {}
    for name, rule in ledger.changes.items():
        with suppress(ExpressionError):
            if rule.recovered and isinstance(value := plain(rule.recovered(block)), int | float):
                found[name] = value
    return found


def _are_valid_notes(notes: object) -> bool:
    """Return whether the JSON of an article's comment has the supported FORMAT, and the shape of ArticleNotes."""
    if not isinstance(notes, dict) or notes.get("format") != FORMAT or not isinstance(notes.get("undefined"), list):
        return False
    return _holds_numbers(notes.get("groups"), depth=3) and _holds_numbers(notes.get("metrics", {}), depth=1)


def _holds_numbers(value: object, depth: int) -> bool:
    """Return whether a value is dicts nested `depth` deep, with only numbers or None at the bottom."""
    if depth == 0:
        return isinstance(value, int | float | None)
    return isinstance(value, dict) and all(_holds_numbers(part, depth - 1) for part in value.values())
