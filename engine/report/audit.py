"""Put an audit into words for the terminal, the page and the digest.

In an audit, people rate a random sample blind, to estimate the totals or shares had they rated every item.
Each such quantity is a `Figure`: its value by the model's ratings, with the estimate and its guaranteed range.
"""

from collections.abc import Callable
from math import ceil, floor, log10

from msgspec import Struct

from engine.editions.edition import Edition
from engine.errors import count, first_few
from engine.operations.audit.estimates import Audit, Figure, Outlook, Range
from engine.operations.grouping.groups import group_text
from engine.report.terminal.changes import print_grid
from engine.report.terminal.comparison import KAPPA_MEANING
from engine.report.terminal.printing import number, one_line, say, statistic, table
from engine.report.wording.changes import Grid
from engine.scoring.labels import band_label, format_remaining_time
from engine.statistics.sampling import Interval

_SIGNIFICANT_DIGITS = 3
_GROUPS_MEANING = (
    "An item's group comes from the result, and not from people's ratings. A group's figures rest on its own part of "
    "the sample, so with few draws they say little. Each range may miss in one audit of 20, so among many, a few may."
)


class AuditView(Struct, frozen=True):
    """The text that a report shows of an audit."""

    headline: str
    """This is the estimate of the clock, or else of the average score. It is empty if the spec has no score."""
    range: str
    """This is the range of that estimate, such as "13:40 to 14:10"."""
    meaning: str
    """This paragraph says what was audited and how to read the estimate."""
    figures: Grid
    """This table gives each figure as rated, with its estimate and its range."""


class _FigureFormat(Struct, frozen=True):
    """The way that one kind of figure, such as a time or a share, is rounded and written."""

    steps_per_unit: float
    """A figure is rounded to the nearest step, so 100 here keeps two decimal places."""
    text: Callable[[float], str]

    def value(self, value: float) -> str:
        """Return one figure as text, with a half rounded up."""
        return self.text(floor(value * self.steps_per_unit + 0.5) / self.steps_per_unit)

    def range(self, ends: Figure | Range) -> str:
        """Return a range as text, rounded outwards so that it keeps its guarantee.

        If the ends are equal, return that one value, with "exactly" in front if it needed no rounding.
        """
        low, high = (round(end * self.steps_per_unit, 6) for end in (ends.low, ends.high))
        if low == high:
            return f"exactly {self.value(ends.low)}" if low == round(low) else self.value(ends.low)
        return f"{self.text(floor(low) / self.steps_per_unit)} to {self.text(ceil(high) / self.steps_per_unit)}"


_TIME = _FigureFormat(1, format_remaining_time)
_SHARE = _FigureFormat(100, "{:.0%}".format)


def audit_view(audit: Audit, edition: Edition) -> AuditView:
    """Return the text that a report shows of an audit."""
    cells = [
        [label, form.value(figure.model), form.value(estimate_within_range(figure)), form.range(figure)]
        for label, figure, form in _figure_rows(audit, edition)
    ]
    grid = Grid(_figure_headings(audit), cells)
    _, as_rated, estimate, span = cells[0] if audit.total else ["", "", "", ""]
    return AuditView(estimate, span, _explanation(audit, edition, as_rated, estimate, span), grid)


def print_audit(audit: Audit, edition: Edition) -> None:
    """Print an audit's estimates, the agreement on each criterion, and what a larger sample would give."""
    view = audit_view(audit, edition)
    say(view.meaning + "\n")
    table(view.figures.headings, view.figures.rows)
    if (approximate := audit.approximate) and audit.total:
        clock = f", and the clock {_TIME.range(approximate.clock)}" if approximate.clock else ""
        span = _amount_format(audit.total).range(approximate.total)
        say(f"\nApproximate, with no guarantee (Student's t): the total is {span}{clock}.")
    if audit.groups:
        say(f"\n{_GROUPS_MEANING}")
        print_grid(_groups_grid(audit, edition))
    say(f"\nIn the sample, people gave some other answer on {audit.different:,} of {audit.sample:,}:")
    rows = (
        [
            key + edition.methodology.scoring.measured_as(key),
            statistic(each.agreement, ".0%"),
            statistic(each.weighted_kappa),
            _bias_text(each.bias),
        ]
        for key, each in audit.criteria.items()
    )
    table(["Criterion", ">Agree", ">Kappa", "Bias, in levels"], rows)
    say(KAPPA_MEANING)
    say(f"\nThe method: {method_sentence(audit, edition)}")
    if audit.larger:
        gains = [f"{describe_precision(each, edition)} with {each.sample:,}" for each in audit.larger]
        say(f"\nIf further {edition.methodology.spec.items.plural} differ as these do, expect {', and '.join(gains)}.")


def method_sentence(audit: Audit, edition: Edition) -> str:
    """Return one sentence that says how the estimate and its range were made, fit for a paper."""
    items = edition.methodology.spec.items
    sample = f"{audit.sample:,} of the {count(audit.population, items.singular, items.plural)}"
    declared = " (as declared by those who drew it)" if audit.is_declared else ""
    return (
        f"People rated a simple random sample of {sample} without seeing the model’s answers{declared}, and we "
        f"corrected the model’s figure by the mean difference in that sample, with a {audit.confidence:.0%} betting "
        "confidence interval for sampling without replacement (Waudby-Smith and Ramdas, arXiv:2010.09686)."
    )


def _groups_grid(audit: Audit, edition: Edition) -> Grid:
    """Return a row for each group's average score or, with no score, for each of its shares."""
    rows = []
    for each in audit.groups:
        figures = [("Average score", each.average, _amount_format(each.average))] if each.average else []
        for label, figure, form in figures or _share_rows(each.shares, edition):
            estimate = form.value(figure.estimate) if each.sample or not each.population else "none drawn"
            sizes = [f"{each.count:,}", f"{each.sample:,}"]
            rows.append(
                [
                    *map(group_text, each.group.values()),
                    *sizes,
                    label,
                    form.value(figure.model),
                    estimate,
                    form.range(figure),
                ]
            )
    return Grid([*audit.groups[0].group, ">Count", ">Drawn", *_figure_headings(audit)], rows)


def _figure_headings(audit: Audit) -> list[str]:
    return ["Figure", ">As rated", ">Estimate for people", f">{audit.confidence:.0%} range"]


def describe_precision(outlook: Outlook, edition: Edition) -> str:
    """Return a phrase for how precise an audit of some size would be: "a range of about ±14 on the total"."""
    if not outlook.half_width:
        return "the exact figure"
    if not edition.methodology.scoring.names.value:
        return f"a range of up to ±{outlook.half_width:.0%} on a share"
    width = outlook.half_width
    return f"a range of about ±{number(round(width, 0 if width >= 10 else 2))} on the total"


def _figure_rows(audit: Audit, edition: Edition) -> list[tuple[str, Figure, _FigureFormat]]:
    """Return the label, the `Figure` and the format of each row of the audit's grid.

    The rows are the clock and the points, or else the average and the total score, or else the share of items with each
    answer or result. If the spec has a score, the first row is the page's headline.
    """
    if audit.total and audit.clock:
        return [("Clock", audit.clock, _TIME), ("Points", audit.total, _FigureFormat(1, number))]
    if audit.total and audit.average:
        figures = {"Average score": audit.average, "Total score": audit.total}
        return [(label, figure, _amount_format(figure)) for label, figure in figures.items()]
    return _share_rows(audit.shares, edition)


def _share_rows(
    shares: dict[str, dict[str, Figure]] | None, edition: Edition
) -> list[tuple[str, Figure, _FigureFormat]]:
    """Return the label, the `Figure` and the format of each share."""
    named = (shares or {}).items()
    return [(_share_label(name, word, edition), each, _SHARE) for name, words in named for word, each in words.items()]


def estimate_within_range(figure: Figure) -> float:
    """Return the figure's estimate, or the nearer end of its range if it lies outside.

    A sample that happens to hold the model's few large errors can push the estimate past what any ratings could give.
    """
    return Interval(figure.low, figure.high).nearest(figure.estimate)


def _amount_format(figure: Figure) -> _FigureFormat:
    """Return a format with enough decimals to show three digits of the figure: 1.23, 12.3, 123 or 1,234.

    The largest in size of the model's value and the range's two ends decides.
    """
    size = max(abs(figure.model), abs(figure.low), abs(figure.high)) or 1
    places = max(_SIGNIFICANT_DIGITS - 1 - floor(log10(size)), 0)
    return _FigureFormat(10**places, lambda value: f"{value:,.{places}f}")


def _share_label(name: str, word: str, edition: Edition) -> str:
    """Return the label, such as "Tone: Polite", of the share of items whose criterion or derived value is `word`."""
    if criterion := edition.methodology.scoring.by_key.get(name):
        answer = next(each for each in criterion.answers if str(each) == word)
        return f"{criterion.label}: {criterion.name_of(answer)}"
    return f"{edition.methodology.scoring.label(name)}: {band_label(word)}"


def _explanation(audit: Audit, edition: Edition, as_rated: str, estimate: str, span: str) -> str:
    """Return the paragraph that says what was audited, what the estimate means, and which items it leaves out."""
    items, what = edition.methodology.spec.items, "clock" if audit.clock else "average score"
    population, is_census = count(audit.population, items.singular, items.plural), audit.sample == audit.population
    which = f"all {population}" if is_census else f"a random {audit.sample:,} of {population}"
    sentences = [f"People rated {which} without seeing the model’s answers."]
    if audit.is_declared:
        sentences.append("That the sample was random and blind was declared, and has not been checked.")
    confidence = f"in at least {audit.confidence:.0%} of audits"
    if is_census:
        sentences.append(f"By their ratings the {what} is {estimate}, against {as_rated}." if estimate else "")
    elif estimate:
        sentences.append(f"Had they rated them all, the {what} would be about {estimate}, against {as_rated}.")
        sentences.append(f"It could be anywhere from {span}: such a range holds their figure {confidence}.")
    else:
        sentences.append(f"Each range holds the share that they would have given over them all, {confidence}.")
    if audit.settled:
        sentences.append(f"Counted as editors settled them: {audit.settled:,} more.")
    if audit.uncounted:
        sentences.append(f"Not covered: {audit.uncounted:,} that failed or that a gate excluded.")
    if audit.absent:
        sentences.append(f"Not covered: {audit.absent:,} to which the model’s ratings give no score.")
    if audit.absent_for_people:
        sentences.append(f"People’s ratings give {audit.absent_for_people:,} no score, and there the model’s stands.")
    sentences.append(f"The audit’s ratings are from {one_line(first_few(audit.rated_by))}.")
    return " ".join(filter(None, sentences))


def _bias_text(bias: float | None) -> str:
    """Say by how many levels the model rates higher or lower than people: "none" for 0, and "" for None."""
    if not bias:
        return "" if bias is None else "none"
    return f"the model is {'higher' if bias > 0 else 'lower'} by {abs(bias):.2f}"
