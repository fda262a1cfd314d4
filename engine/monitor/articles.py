"""The machine-readable end of an article, and the history that earlier articles make."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from engine.errors import RubricateError
from engine.files.reading import read_text
from engine.files.strict_json import parse_json
from engine.files.writing import json_text
from engine.monitor.methodology import LedgerMethodology
from engine.trees import Tree

FORMAT = 1
_ARTICLES_READ = 7
_BLOCK = re.compile(r"^ *```json[ \t]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_NOTES = re.compile(r"^<!-- rubricate (.*) -->$", re.MULTILINE)


@dataclass(frozen=True)
class Article:
    date: str
    metrics: Tree
    """The compared metrics; None where one was undefined."""
    notes: Tree = field(default_factory=dict)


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
                articles.append(_read(methodology, path, found[1]))
            except (RubricateError, ValueError) as error:
                cause = "it cannot be read as text" if isinstance(error, RubricateError) else error
                remarks.append(f"The article {path.name} was passed over: {cause}.")
    return articles


def _read(methodology: LedgerMethodology, path: Path, day: str) -> Article:
    text, changes = read_text(path), methodology.spec.changes
    if not (blocks := _BLOCK.findall(text)):
        raise ValueError("it has no JSON block")
    block = parse_json(blocks[-1])
    if missing := [
        name for name in changes if not isinstance(block, dict) or type(block.get(name)) not in (int, float)
    ]:
        raise ValueError(f"its JSON block has no number for {missing[0]}")
    values = {name: block[name] for name in changes}
    if comment := _NOTES.search(text):
        notes = parse_json(comment[1])
        if not _is_sound(notes):
            raise ValueError("its notes are damaged, or come from a later release")
        undefined = notes["undefined"]
    else:
        rounded, notes = {name: round(value, 9) for name, value in values.items()}, {}
        undefined = [
            name for name, rule in changes.items() if "was_undefined" in rule and rule["was_undefined"](rounded)
        ]
    return Article(day, {name: None if name in undefined else value for name, value in values.items()}, notes)


def _is_sound(notes: object) -> bool:
    if not isinstance(notes, dict) or notes.get("format") != FORMAT or not isinstance(notes.get("undefined"), list):
        return False
    level = [notes.get("groups")]
    for _ in ("breakdown", "group", "metric"):
        if not all(isinstance(table, dict) for table in level):
            return False
        level = [part for table in level for part in (table or {}).values()]
    return all(isinstance(value, int | float | None) for value in level)
