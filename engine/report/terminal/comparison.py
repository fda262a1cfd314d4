"""Print the agreement between two sets of ratings, called A and B."""

from engine.domain.answers import answer_text
from engine.errors import shorten
from engine.operations.compare.two import Disagreement, SideClocks, TwoRaters
from engine.report.terminal.printing import cross_table, number, one_line, say, statistic, table
from engine.report.wording.differences import interval_text
from engine.scoring import format_remaining_time
from engine.statistics.comparison import CriterionAgreement

KAPPA_MEANING = (
    "Kappa is Cohen's. Ordered levels have quadratic weights, and a multi-select is weighted by how many levels differ."
)
_DISAGREEMENTS_SHOWN = 5


def print_comparison(comparison: TwoRaters) -> None:
    """Print how far A and B agree on criteria, scores, bands and the clock, and their largest disagreements."""
    coverage, scores = comparison.coverage, comparison.scores
    say(f"A: {comparison.a}, {coverage.rated_in_a:,} rated\nB: {comparison.b}, {coverage.rated_in_b:,} rated")
    profile = comparison.methodology_profile
    say(f"Rated in both: {coverage.rated_in_both:,}. Both are scored by the {profile} profile.\n")
    rows = ([key, *_agreement_cells(agreement)] for key, agreement in comparison.criteria.items())
    table(["Criterion", ">Items", ">Agree", ">Kappa", "95% interval", "Bias"], rows)
    say(KAPPA_MEANING)
    for key, agreement in comparison.criteria.items():
        print_unranked(key, agreement.unranked, "A or B")
    if scores.mean_difference is not None:
        means = f"{scores.mean_difference:+.2f} on average ({interval_text(scores.difference_interval)})"
        say(f"\nScores of the {scores.items:,} fully rated in both: B minus A is {means}.")
        say(f"An item's two scores are {scores.mean_absolute_difference:.2f} apart on average, whichever is higher.")
    if scores.band_agreement is not None:
        if scores.mean_difference is None:
            say(f"\nOf the {scores.items:,} fully rated in both, {scores.band_agreement:.0%} have the same outcome.\n")
        else:
            say(f"The band is the same for {scores.band_agreement:.0%} of them.\n")
        cross_table("A \\ B", scores.bands)
        say()
    for side, clocks in (comparison.clocks or {}).items():
        say(f"Clock {side.upper()}: {_clock_readings(clocks) or 'nothing is fully rated'}.")
    if comparison.disagreements:
        say("\nLargest disagreements:")
    for disagreement in comparison.disagreements[:_DISAGREEMENTS_SHOWN]:
        _print_disagreement(disagreement)


def print_unranked(key: str, unranked: int, who: str) -> None:
    """Print how many abstentions a criterion's kappa leaves out, if any."""
    if unranked:
        say(f"{key}: kappa and bias leave out the {unranked:,} where {who} answered unknown or not applicable.")


def _agreement_cells(agreement: CriterionAgreement) -> list[str]:
    """Return the cells of a criterion's row: items, agreement, kappa, kappa's interval and bias."""
    interval = " to ".join(map(statistic, agreement.kappa_interval or ()))
    share, kappa = statistic(agreement.agreement, ".0%"), statistic(agreement.weighted_kappa)
    return [f"{agreement.items:,}", share, kappa, interval, _bias_text(agreement.bias)]


def _bias_text(bias: float | None) -> str:
    """Say by how many levels rater B rates higher or lower than rater A: "none" for 0, and "" for None."""
    if not bias:
        return "" if bias is None else "none"
    return f"B {'higher' if bias > 0 else 'lower'} by {abs(bias):.2f}"


def _clock_readings(clocks: SideClocks) -> str:
    """Return one rater's clock readings: over the items that both raters scored, and over all that this one scored."""
    return "; ".join(
        f"{format_remaining_time(total.remaining_seconds)} on {what} {total.items:,}"
        for what, total in (("the shared", clocks.shared), ("all its", clocks.all))
        if total
    )


def _print_disagreement(disagreement: Disagreement) -> None:
    """Print an item on which A and B disagree, with each side's answers and rationales."""
    a, b = disagreement.score_a, disagreement.score_b
    say(f"  {one_line(disagreement.id)}" + ("" if a is None or b is None else f": A {number(a)}, B {number(b)}"))
    for key, opinions in disagreement.criteria.items():
        say(f"    {key}")
        for side, opinion in (("A", opinions.a), ("B", opinions.b)):
            rationale = shorten(one_line(opinion.rationale or "no rationale"), 300)
            say(f"      {side} {answer_text(opinion.score)}: {rationale}")
