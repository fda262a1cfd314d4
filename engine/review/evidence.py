"""Lay out an item's fields for a reviewer to read, with the ratings' quotes marked."""

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from engine.domain.ratings import Rating
from engine.inputs.ratings.blinding import Blinder
from engine.judge.replies.quotes import find_quotes
from engine.report.wording.items import as_lines, value_label
from engine.spec.rubric import Rubric
from engine.trees import Tree


class TextSpan(Struct, frozen=True):
    """A run of text that the same quotes cover from start to end."""

    text: str
    quoted_for: list[str]
    """These are the keys of the criteria whose quotes cover it."""


class EvidenceField(Struct, frozen=True):
    """One field of an item, with its text split where quotes begin and end."""

    label: str
    spans: list[TextSpan]


class Evidence(Struct, frozen=True):
    """All of an item's text that its screen shows."""

    title: list[TextSpan]
    passages: list[EvidenceField]
    """These are the fields that the item is rated on."""
    others: list[EvidenceField]
    """These are the fields that it is not rated on."""
    found: set[str]
    """These are the quotes that were found in the text, and are marked."""
    withheld: list[str]
    """These are the names of the evidence fields that a blind review does not show."""


class EvidenceReader:
    """Prepares items' fields for display. In a blind review it leaves out those that may hold answers."""

    def __init__(self, rubric: Rubric, *, is_blind: bool) -> None:
        self._rubric, self._blinder = rubric, Blinder(rubric) if is_blind else None

    def visible_fields(self, fields: Tree) -> Tree:
        """Return the fields that the reviewer may see: all, or in a blind review those that give away no answer."""
        return self._blinder.shown(fields) if self._blinder else fields

    def evidence(self, given: Tree, ratings: Iterable[Rating]) -> Evidence:
        """Return the evidence in an item's fields, with the quotes of these ratings marked."""
        rubric, roles, fields = self._rubric, self._rubric.items, self.visible_fields(given)
        elsewhere = (roles.id, roles.title, roles.date, roles.url, rubric.checklist and rubric.checklist.field)
        texts = {
            name: _as_text(value)
            for name, value in fields.items()
            if name not in elsewhere and value not in (None, "", [], {})
        }
        rated_on = rubric.evidence_in(given)
        quotes = list(dict.fromkeys((each.criterion, each.quote) for each in ratings if each.quote))
        found: set[str] = set()
        return Evidence(
            _split_at_quotes(roles.title_of(fields), quotes, found),
            [
                EvidenceField(value_label(name), _split_at_quotes(texts[name], quotes, found))
                for name in rated_on
                if name in texts
            ],
            [
                EvidenceField(value_label(name), _split_at_quotes(text, [], found))
                for name, text in texts.items()
                if name not in rated_on
            ],
            found,
            self._blinder.withheld(given) if self._blinder else [],
        )


def _as_text(value: object) -> str:
    """Return a field's value as text. A dict gets a line for each key, and a list of dicts a paragraph for each."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {as_lines(part)}" for name, part in value.items())
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "\n\n".join(map(_as_text, value))
    return as_lines(value)


def _split_at_quotes(text: str, quotes: list[tuple[str, str]], found: set[str]) -> list[TextSpan]:
    """Split the text wherever a quote begins or ends, and add the quotes that occur in it to `found`.

    `quotes` holds pairs of a criterion's key and a quote.
    """
    places = find_quotes({quote for _, quote in quotes}, text)
    found.update(places)
    spans = [(key, *places[quote]) for key, quote in quotes if quote in places]
    cuts = sorted({0, len(text), *(cut for span in places.values() for cut in span)})
    return [
        TextSpan(text[start:end], list(dict.fromkeys(key for key, first, last in spans if first <= start < last)))
        for start, end in pairwise(cuts)
    ]
