"""Print the agreement among many raters."""

from engine.errors import shorten
from engine.operations.compare.many import ManyRaters, RaterAgreement
from engine.report.terminal.comparison import KAPPA_MEANING
from engine.report.terminal.printing import number, say, statistic, table
from engine.scoring import format_remaining_time
from engine.statistics.raters import OverallAgreement

_MOST_SIDE_BY_SIDE = 8
_PAIRS_SHOWN = 40
_AGREEMENT_HEADINGS = [">Pairs", ">Agree", ">Kappa", ">Bias", ">RMSE"]


def print_raters(comparison: ManyRaters) -> None:
    """Print the agreement by criterion, for each rater against the rest, and for up to `_PAIRS_SHOWN` pairs."""
    say(f"{len(comparison.raters):,} raters. All are scored by the {comparison.methodology_profile} profile.\n")
    _print_criteria(comparison)
    say("\nEach rater against the rest:")
    has_totals = any(rater.total is not None for rater in comparison.raters)
    rows = (
        [
            rater.name,
            f"{rater.items:,}",
            *_agreement_cells(rater.overall),
            *([_total_text(rater)] if has_totals else []),
        ]
        for rater in comparison.raters
    )
    table(["Rater", ">Items", *_AGREEMENT_HEADINGS, *(["Total score"] if has_totals else [])], rows)
    say("\nEach pair of raters that rated something in common:")
    largest_pairs = sorted(comparison.pairs, key=lambda pair: -pair.overall.pairs)[:_PAIRS_SHOWN]
    table(
        ["A", "B", *_AGREEMENT_HEADINGS],
        ([each.a, each.b, *_agreement_cells(each.overall)] for each in largest_pairs),
    )
    if len(comparison.pairs) > _PAIRS_SHOWN:
        say(f"Of {len(comparison.pairs):,} pairs, the {_PAIRS_SHOWN} with the most ratings in common are shown.")
    say("\nPairs counts the pairs of ratings of the same item and criterion. Kappa is the mean over the criteria.")
    say(KAPPA_MEANING)
    say("Bias is a rater minus the rest, or B minus A. Bias and RMSE are measured in levels.")
    say("--json gives each figure by criterion.")


def _print_criteria(comparison: ManyRaters) -> None:
    """Print each criterion's Krippendorff's alpha. If there are few raters, add each one's kappa against the rest."""
    raters = comparison.raters if len(comparison.raters) <= _MOST_SIDE_BY_SIDE else []
    say("Alpha over all raters, least reliable last" + (", and each one's kappa with the rest:" if raters else ":"))
    rows = (
        [
            key,
            f"{each.items:,}",
            statistic(each.alpha),
            *(statistic(own.criteria[key].weighted_kappa) for own in raters),
        ]
        for key, each in comparison.criteria.items()
        if each.items
    )
    table(["Criterion", ">Items", ">Alpha", *(f">{shorten(rater.name, 40)}" for rater in raters)], rows)


def _agreement_cells(overall: OverallAgreement) -> list[str]:
    """Return the cells that go under `_AGREEMENT_HEADINGS`."""
    in_levels = ["", ""] if overall.bias is None else [f"{overall.bias:+.2f}", statistic(overall.rmse)]
    return [f"{overall.pairs:,}", statistic(overall.agreement, ".0%"), statistic(overall.mean_kappa), *in_levels]


def _total_text(rater: RaterAgreement) -> str:
    """Return a rater's total score, item count and any clock reading, such as "39 on 20", or "" with no total."""
    if rater.total is None:
        return ""
    clock = f", clock {format_remaining_time(rater.clock.remaining_seconds)}" if rater.clock else ""
    return f"{number(rater.total)} on {rater.scored:,}{clock}"
