"""An item's fields as a reviewer reads them, with the checked quotes marked."""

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
    text: str
    quoted_for: list[str]
    """The criteria whose quotes cover it."""


class EvidenceField(Struct, frozen=True):
    label: str
    stretches: list[TextSpan]


class Evidence(Struct, frozen=True):
    title: list[TextSpan]
    passages: list[EvidenceField]
    others: list[EvidenceField]
    """The fields that it is not rated on."""
    found: set[str]
    """The quotes that are marked."""
    withheld: list[str]
    """The names of the evidence that a blind review does not show."""


class EvidenceReader:
    def __init__(self, rubric: Rubric, *, is_blind: bool) -> None:
        self._rubric, self._blinder = rubric, Blinder(rubric) if is_blind else None

    def fields(self, fields: Tree) -> Tree:
        return self._blinder.shown(fields) if self._blinder else fields

    def evidence(self, given: Tree, ratings: Iterable[Rating]) -> Evidence:
        rubric, roles, fields = self._rubric, self._rubric.items, self.fields(given)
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
            _marked(roles.title_of(fields), quotes, found),
            [
                EvidenceField(value_label(name), _marked(texts[name], quotes, found))
                for name in rated_on
                if name in texts
            ],
            [
                EvidenceField(value_label(name), _marked(text, [], found))
                for name, text in texts.items()
                if name not in rated_on
            ],
            found,
            self._blinder.withheld(given) if self._blinder else [],
        )


def _as_text(value: object) -> str:
    """A list of tables, such as a conversation, has a line for each field and a gap after each table."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {as_lines(part)}" for name, part in value.items())
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "\n\n".join(map(_as_text, value))
    return as_lines(value)


def _marked(text: str, quotes: list[tuple[str, str]], found: set[str]) -> list[TextSpan]:
    places = find_quotes({quote for _, quote in quotes}, text)
    found.update(places)
    spans = [(key, *places[quote]) for key, quote in quotes if quote in places]
    cuts = sorted({0, len(text), *(cut for span in places.values() for cut in span)})
    return [
        TextSpan(text[start:end], list(dict.fromkeys(key for key, first, last in spans if first <= start < last)))
        for start, end in pairwise(cuts)
    ]
