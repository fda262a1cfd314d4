"""What a formula or a table reads, under the names that readers know."""

from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

from markupsafe import Markup, escape

from engine.domain.criteria import Criterion
from engine.expressions.evaluation import Scope
from engine.expressions.functions import exact
from engine.expressions.words import Word
from engine.report.wording.items import answer_name, band_heading, value_label, value_text
from engine.scoring.derived import cell_key
from engine.scoring.formulas import Scoring


@lru_cache(maxsize=4096, typed=True)  # scores repeat down a page
def figure(value: int | float | Fraction, *, exact_digits: int = 12, rounded_digits: int = 6) -> str:
    """One that had to be rounded says so, or a reader's own sum would seem to be off."""
    fraction = Fraction(exact(value))
    if fraction.denominator == 1:
        return f"{fraction.numerator:,}".replace("-", "−")
    parts = Decimal(fraction.numerator), Decimal(fraction.denominator)
    decimal = Context(prec=max(exact_digits, len(str(int(fraction))) + 2)).divide(*parts)
    if Fraction(decimal) == fraction:
        return f"{decimal:,f}".replace("-", "−")
    digits = max(rounded_digits, decimal.adjusted() + 3)
    return f"≈{Context(prec=digits).divide(*parts):,f}".replace("-", "−")


def brief_figure(value: int | float | Fraction) -> str:
    """For a score, which stands in large type or a narrow column."""
    return figure(value, exact_digits=7, rounded_digits=4)


def shown(value: object, criterion: Criterion | None = None) -> str:
    """Any value of a formula. A criterion's level goes by its label, unless it is a number."""
    if isinstance(value, dict):
        return ", ".join(f"{shown(key, criterion)} → {_member(part)}" for key, part in value.items())
    if isinstance(value, list):
        return ", ".join(_member(member, criterion) for member in value) or "none"
    if isinstance(value, int | float | Fraction) and not isinstance(value, bool):
        return figure(value)
    if criterion and isinstance(value, str | Word):
        return answer_name(criterion, str(value))
    return value_text(str(value) if isinstance(value, Word) else value)


def _member(value: object, criterion: Criterion | None = None) -> str:
    return f"({shown(value, criterion)})" if isinstance(value, dict | list) else shown(value, criterion)


def term(label: str, value: str | None) -> Markup:
    return escape(label) if value is None else Markup("{} <b>{}</b>").format(label, value)


class Terms:
    """With a scope, each term has one item's value."""

    def __init__(self, scoring: Scoring, scope: Scope | None = None) -> None:
        self.scoring = scoring
        self.scope = scope

    def criterion(self, name: str) -> Criterion | None:
        """In format 1, a formula may have a criterion's name."""
        return None if name in self.scoring.derived else self.scoring.by_key.get(name)

    def label(self, name: str) -> str:
        if criterion := self.criterion(name):
            return criterion.label
        return band_heading(self.scoring) if name == self.scoring.names.band else value_label(name)

    def named(self, name: str) -> Markup:
        if criterion := self.criterion(name):
            return self.answer(criterion)
        return term(self.label(name), shown(self.scope[name]) if self.scope else None)

    def answer(self, criterion: Criterion) -> Markup:
        return term(criterion.label, shown(criterion.cell_in(self.scope), criterion) if self.scope else None)

    def level_value(self, criterion: Criterion) -> Markup:
        """`value(criterion)`."""
        if not self.scope:
            return Markup("{} (its value)").format(criterion.label)
        answer = criterion.cell_in(self.scope)
        label = f"{criterion.label} ({shown(answer, criterion)})"
        if answer in criterion.abstentions:  # in a part of the formula that was never reached
            return escape(label)
        return term(label, figure(self.scoring.level_value(criterion.key, answer)))

    def covered(self, name: str, cell: frozenset[str] | None) -> str:
        """The values that a table's cell stands for, in the order of their scale."""
        if cell is None:
            return "any"
        criterion = self.criterion(name)
        known = criterion.answers if criterion else self.scoring.outcomes.get(name, [True, False])
        names = {cell_key(value): shown(value, criterion) for value in known}
        return " or ".join([*(text for key, text in names.items() if key in cell), *sorted(cell - set(names))])
