"""Lay out an item's fields for a reviewer to read, with the ratings' quotes marked."""

from collections.abc import Iterable

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.answers import finding_quotes
from engine.domain.quotes import find_quotes, strings_in
from engine.domain.ratings import Rating
from engine.inputs.ratings.blinding import Blinder
from engine.report.evidence.markup import fields_markup
from engine.report.evidence.values import heading_of, without_roles
from engine.report.links import safe_source_url
from engine.review.quote_marks import with_marks
from engine.spec.field_names import missing_from
from engine.spec.methodology import Methodology
from engine.trees import Tree


class Evidence(Struct, frozen=True):
    """All of an item's fields that its screen shows."""

    title: Markup
    date: str | None
    url: str | None
    passages: Markup
    """These are the fields that the item is rated on."""
    others: Markup
    """These are the fields that a model sees, but that the item is not rated on."""
    hidden: Markup
    """These are the hidden fields. Only a person who checks ratings gets them, and not one who gives the first."""
    found: set[str]
    """These quotes are in the evidence."""
    withheld: list[str]
    """These are the names of the fields that a model sees, and a blind review does not show."""


class EvidenceReader:
    """Prepares items' fields for display. A `blinder` leaves out those that may hold answers."""

    def __init__(self, methodology: Methodology, blinder: Blinder | None, *, shows_hidden: bool) -> None:
        self._rubric, self._shown = methodology.spec, methodology.shown
        self._blinder, self._shows_hidden = blinder, shows_hidden

    def visible_fields(self, fields: Tree) -> Tree:
        """Return the fields that are not hidden and, in a blind review, give away no answer."""
        return self._blinder.shown(fields) if self._blinder else self._shown.for_people(fields)

    def title_of(self, fields: Tree) -> str:
        return heading_of(self.visible_fields(fields), self._shown)

    def evidence(self, given: Tree, ratings: Iterable[Rating]) -> Evidence:
        """Return the evidence in an item's fields, with the quotes of these ratings marked."""
        shown, fields = self._shown, self.visible_fields(given)
        rated_on = shown.evidence(fields)
        others = {name: value for name, value in fields.items() if name not in rated_on}
        hidden = missing_from(fields, given) if self._shows_hidden else {}
        cited = ((each.criterion, quote) for each in ratings for quote in (each.quote, *finding_quotes(each.answer)))
        quotes = list(dict.fromkeys((key, quote) for key, quote in cited if quote))
        return Evidence(
            title=with_marks(escape(self.title_of(given)), quotes),
            date=fields.get(shown.roles.date),
            url=safe_source_url(fields, self._rubric),
            passages=with_marks(fields_markup(without_roles(rated_on, shown), folds=False), quotes),
            others=fields_markup(without_roles(others, shown), folds=False),
            hidden=fields_markup(hidden, folds=False),
            found=set(find_quotes({quote for _, quote in quotes}, " ".join(strings_in(rated_on)))),
            withheld=self._blinder.withheld if self._blinder else [],
        )
