"""Agreement among many raters, for the terminal."""

from engine.errors import shorten
from engine.operations.compare.many import ManyRaters, RaterAgreement
from engine.report.terminal.printing import number, say, statistic, table
from engine.scoring import format_remaining_time
from engine.statistics.raters import Overall

_MOST_SIDE_BY_SIDE = 8
_PAIRS_SHOWN = 40
_FIGURES = [">Pairs", ">Agree", ">Kappa", ">Bias", ">RMSE"]


def print_raters(found: ManyRaters) -> None:
    say(f"{len(found.raters):,} raters. Scored by one {found.methodology_profile} profile.\n")
    _print_criteria(found)
    say("\nEach rater against the rest:")
    has_totals = any(rater.total is not None for rater in found.raters)
    rows = (
        [rater.name, f"{rater.items:,}", *_figures(rater.overall), *([_total(rater)] if has_totals else [])]
        for rater in found.raters
    )
    table(["Rater", ">Items", *_FIGURES, *(["Total score"] if has_totals else [])], rows)
    say("\nEach pair that rated something in common:")
    fullest = sorted(found.pairs, key=lambda pair: -pair.overall.pairs)[:_PAIRS_SHOWN]
    table(
        ["A", "B", *_FIGURES],
        ([each.a, each.b, *_figures(each.overall)] for each in fullest),
    )
    if len(found.pairs) > _PAIRS_SHOWN:
        say(f"The {_PAIRS_SHOWN} of {len(found.pairs):,} with most in common are shown.")
    say("\nPairs are of two ratings of one item on one criterion, and kappa is the mean of the criteria's.")
    say("Bias is a rater less the rest, or B less A. It and RMSE are in levels. --json has each figure by criterion.")


def _print_criteria(found: ManyRaters) -> None:
    raters = found.raters if len(found.raters) <= _MOST_SIDE_BY_SIDE else []
    say("Alpha over all raters, least reliable last" + (", and each one's kappa with the rest:" if raters else ":"))
    rows = (
        [
            key,
            f"{each.items:,}",
            statistic(each.alpha),
            *(statistic(own.criteria[key].weighted_kappa) for own in raters),
        ]
        for key, each in found.criteria.items()
        if each.items
    )
    table(["Criterion", ">Items", ">Alpha", *(f">{shorten(rater.name, 40)}" for rater in raters)], rows)


def _figures(found: Overall) -> list[str]:
    in_levels = ["", ""] if found.bias is None else [f"{found.bias:+.2f}", statistic(found.rmse)]
    return [f"{found.pairs:,}", statistic(found.agreement, ".0%"), statistic(found.mean_kappa), *in_levels]


def _total(rater: RaterAgreement) -> str:
    if rater.total is None:
        return ""
    clock = f", clock {format_remaining_time(rater.clock.remaining_seconds)}" if rater.clock else ""
    return f"{number(rater.total)} on {rater.scored:,}{clock}"
