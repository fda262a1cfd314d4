"""An audit in words, for the terminal, the page and the digest."""

from collections.abc import Callable
from math import ceil, floor, log10

from msgspec import Struct

from engine.editions.edition import Edition
from engine.errors import count, first_few
from engine.operations.audit.estimates import Audit, Figure, Outlook, Range
from engine.report.terminal.printing import number, one_line, say, statistic, table
from engine.report.wording.changes import Grid
from engine.report.wording.items import answer_name, value_label
from engine.scoring.labels import band_label, format_remaining_time
from engine.statistics.sampling import Interval

_DIGITS = 3


class AuditView(Struct, frozen=True):
    headline: str
    """The estimate of the page's own headline. Empty where there is none."""
    range: str
    meaning: str
    figures: Grid


class _Form(Struct, frozen=True):
    """How a figure is written. A range is rounded outwards, so that it keeps its guarantee."""

    steps_in_one: float
    text: Callable[[float], str]

    def one(self, value: float) -> str:
        return self.text(floor(value * self.steps_in_one + 0.5) / self.steps_in_one)

    def range(self, ends: Figure | Range) -> str:
        low, high = (round(end * self.steps_in_one, 6) for end in (ends.low, ends.high))
        if low == high:
            return f"exactly {self.one(ends.low)}" if low == round(low) else self.one(ends.low)
        return f"{self.text(floor(low) / self.steps_in_one)} to {self.text(ceil(high) / self.steps_in_one)}"


_TIME = _Form(1, format_remaining_time)
_SHARE = _Form(100, "{:.0%}".format)


def audit_view(audit: Audit, edition: Edition) -> AuditView:
    rows = _rows(audit, edition)
    cells = [[label, form.one(each.model), form.one(_possible(each)), form.range(each)] for label, each, form in rows]
    grid = Grid(["Figure", ">As rated", ">Estimate for people", f">{audit.confidence:.0%} range"], cells)
    _, as_rated, estimate, span = cells[0] if audit.total else ["", "", "", ""]
    return AuditView(estimate, span, _meaning(audit, edition, as_rated, estimate, span), grid)


def print_audit(audit: Audit, edition: Edition) -> None:
    view = audit_view(audit, edition)
    say(view.meaning + "\n")
    table(view.figures.headings, view.figures.rows)
    if (narrower := audit.approximate) and audit.total:
        clock = f", and the clock {_TIME.range(narrower.clock)}" if narrower.clock else ""
        span = _amount(audit.total).range(narrower.total)
        say(f"\nApproximate, with no guarantee (Student's t): the total is {span}{clock}.")
    say(f"\nIn the sample, people gave some other answer on {audit.different:,} of {audit.sample:,}:")
    rows = (
        [key, statistic(each.agreement, ".0%"), statistic(each.weighted_kappa), _bias(each.bias)]
        for key, each in audit.criteria.items()
    )
    table(["Criterion", ">Agree", ">Kappa", "Bias, in levels"], rows)
    if audit.larger:
        gains = [f"{margin(each, edition)} with {each.sample:,}" for each in audit.larger]
        say(f"\nIf further {edition.methodology.spec.items.plural} differ as these do, expect {', and '.join(gains)}.")


def margin(outlook: Outlook, edition: Edition) -> str:
    if not outlook.half_width:
        return "the exact figure"
    if not edition.methodology.scoring.names.value:
        return f"a range of up to ±{outlook.half_width:.0%} on a share"
    width = outlook.half_width
    return f"a range of about ±{number(round(width, 0 if width >= 10 else 2))} on the total"


def _rows(audit: Audit, edition: Edition) -> list[tuple[str, Figure, _Form]]:
    """The first is the page's headline."""
    if audit.total and audit.clock:
        return [("Clock", audit.clock, _TIME), ("Points", audit.total, _Form(1, number))]
    if audit.total and audit.average:
        figures = {"Average score": audit.average, "Total score": audit.total}
        return [(label, figure, _amount(figure)) for label, figure in figures.items()]
    shares = (audit.shares or {}).items()
    return [(_share_label(name, word, edition), each, _SHARE) for name, words in shares for word, each in words.items()]


def _possible(figure: Figure) -> float:
    """A sample that happens on the model's few large errors can take the estimate past what ratings could give."""
    return Interval(figure.low, figure.high).nearest(figure.estimate)


def _amount(figure: Figure) -> _Form:
    """To three digits, or whole."""
    size = max(abs(figure.model), abs(figure.low), abs(figure.high)) or 1
    places = max(_DIGITS - 1 - floor(log10(size)), 0)
    return _Form(10**places, lambda value: f"{value:,.{places}f}")


def _share_label(name: str, word: str, edition: Edition) -> str:
    if criterion := edition.methodology.scoring.by_key.get(name):
        answer = next(each for each in criterion.answers if str(each) == word)
        return f"{criterion.label}: {answer_name(criterion, answer)}"
    return f"{value_label(name)}: {band_label(word)}"


def _meaning(audit: Audit, edition: Edition, as_rated: str, estimate: str, span: str) -> str:
    items, what = edition.methodology.spec.items, "clock" if audit.clock else "average score"
    population, is_census = count(audit.population, items.singular, items.plural), audit.sample == audit.population
    which = f"all {population}" if is_census else f"a random {audit.sample:,} of {population}"
    sentences = [f"People rated {which} without seeing the model’s answers."]
    sureness = f"in at least {audit.confidence:.0%} of audits"
    if is_census:
        sentences.append(f"By their ratings the {what} is {estimate}, against {as_rated}." if estimate else "")
    elif estimate:
        sentences.append(f"Had they rated them all, the {what} would be about {estimate}, against {as_rated}.")
        sentences.append(f"It could be anywhere from {span}: such a range holds their figure {sureness}.")
    else:
        sentences.append(f"Each range holds the share that they would have given over them all, {sureness}.")
    if audit.settled:
        sentences.append(f"Counted as editors settled them: {audit.settled:,} more.")
    if audit.uncounted:
        sentences.append(f"Not covered: {audit.uncounted:,} that failed or that a gate excluded.")
    sentences.append(f"The audit’s ratings are from {one_line(first_few(audit.rated_by))}.")
    return " ".join(filter(None, sentences))


def _bias(bias: float | None) -> str:
    if not bias:
        return "" if bias is None else "none"
    return f"the model is {'higher' if bias > 0 else 'lower'} by {abs(bias):.2f}"
