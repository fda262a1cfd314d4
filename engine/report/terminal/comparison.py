"""Agreement between two sets of ratings, for the terminal."""

from engine.domain.criteria import answer_text
from engine.errors import shorten
from engine.operations.compare.two import Disagreement, SideClocks, TwoRaters
from engine.report.terminal.printing import cross_table, number, one_line, say, statistic, table
from engine.scoring import format_remaining_time
from engine.statistics.comparison import CriterionAgreement

_DISAGREEMENTS_SHOWN = 5


def print_comparison(found: TwoRaters) -> None:
    coverage, scores = found.coverage, found.scores
    say(f"A: {found.a}, {coverage.rated_in_a:,} rated\nB: {found.b}, {coverage.rated_in_b:,} rated")
    say(f"Rated in both: {coverage.rated_in_both:,}. Scored by one {found.methodology_profile} profile.\n")
    rows = ([key, *_figures(agreement)] for key, agreement in found.criteria.items())
    table(["Criterion", ">Items", ">Agree", ">Kappa", "95% interval", "Bias"], rows)
    for key, agreement in found.criteria.items():
        if agreement.unranked:
            say(f"{key}: kappa and bias leave out the {agreement.unranked:,} that a side did not put on the scale.")
    if scores.mean_difference is not None:
        means = f"{scores.mean_difference:+.2f} on average ({scores.mean_absolute_difference:.2f} either way)"
        say(f"\nScores of the {scores.items:,} fully rated in both: B less A is {means}.")
    if scores.band_agreement is not None:
        if scores.mean_difference is None:
            say(f"\nOf the {scores.items:,} fully rated in both, {scores.band_agreement:.0%} have the same outcome.\n")
        else:
            say(f"The band is the same for {scores.band_agreement:.0%} of them.\n")
        cross_table("A \\ B", scores.bands)
        say()
    for side, clocks in (found.clocks or {}).items():
        say(f"Clock {side.upper()}: {_readings(clocks) or 'nothing is fully rated'}.")
    if found.disagreements:
        say("\nLargest disagreements:")
    for disagreement in found.disagreements[:_DISAGREEMENTS_SHOWN]:
        _print_disagreement(disagreement)


def _figures(found: CriterionAgreement) -> list[str]:
    interval = " to ".join(map(statistic, found.kappa_interval or ()))
    agreement, kappa = statistic(found.agreement, ".0%"), statistic(found.weighted_kappa)
    return [f"{found.items:,}", agreement, kappa, interval, _bias(found.bias)]


def _bias(bias: float | None) -> str:
    if not bias:
        return "" if bias is None else "none"
    return f"B {'higher' if bias > 0 else 'lower'} by {abs(bias):.2f}"


def _readings(clocks: SideClocks) -> str:
    return "; ".join(
        f"{format_remaining_time(total.remaining_seconds)} on {what} {total.items:,}"
        for what, total in (("the shared", clocks.shared), ("all its", clocks.all))
        if total
    )


def _print_disagreement(found: Disagreement) -> None:
    a, b = found.score_a, found.score_b
    say(f"  {one_line(found.id)}" + ("" if a is None or b is None else f": A {number(a)}, B {number(b)}"))
    for key, opinions in found.criteria.items():
        say(f"    {key}")
        for side, opinion in (("A", opinions.a), ("B", opinions.b)):
            rationale = shorten(one_line(opinion.rationale or "no rationale"), 300)
            say(f"      {side} {answer_text(opinion.score)}: {rationale}")
