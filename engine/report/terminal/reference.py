"""Print how well some raters agree with a reference, level by level."""

from engine.errors import count, first_few
from engine.operations.compare.reference import (
    AgainstReference,
    AgreementAmongPeople,
    AgreementWithReference,
    RaterAgainstReference,
)
from engine.report.terminal.comparison import KAPPA_MEANING, print_unranked
from engine.report.terminal.printing import cross_table, one_line, say, statistic, table
from engine.report.wording.differences import interval_text
from engine.statistics.levels import LevelScores


def print_against_reference(comparison: AgainstReference) -> None:
    """Print each rater's agreement with the reference, beside the people's own, and then its figures for each level."""
    people, profile = comparison.reference, comparison.methodology_profile
    say(f"Reference: {first_few(people)}. All ratings are scored by the {profile} profile.")
    if len(people) > 1:
        say("Each answer is paired with that of each person who rated the item. The tables count those pairs.")
    for rater in comparison.raters:
        _print_rater(rater, comparison.among_people)
    say(f"\n{KAPPA_MEANING}")
    say("Precision: of the times that the rater chose a level, the share in which the reference did too.")
    say("Recall: of the times that the reference chose it (the support), the share in which the rater did too.")


def _print_rater(rater: RaterAgainstReference, among_people: dict[str, AgreementAmongPeople]) -> None:
    say(f"\n{one_line(rater.name)}, on the {count(rater.items, 'item')} that it shares with the reference:")
    if rater.not_rated:
        missing = f"{count(len(rater.not_rated), 'item')} of the reference ({first_few(rater.not_rated)})"
        say(f"It has no rating for {missing}. No figure counts those, even if a gate dropped them.")
    if not rater.criteria:
        return
    headings = [
        "Criterion",
        ">Items",
        ">Agree",
        ">Kappa",
        *([">People agree", ">People's alpha"] if among_people else []),
    ]
    rows = (
        [key, f"{each.items:,}", statistic(each.agreement, ".0%"), statistic(each.weighted_kappa)]
        + ([statistic(own.agreement, ".0%"), statistic(own.alpha)] if (own := among_people.get(key)) else [])
        for key, each in rater.criteria.items()
    )
    table(headings, rows)
    for key, agreement in rater.criteria.items():
        print_unranked(key, agreement.unranked, "either side")
    if difference := rater.score_difference:
        average = f"{difference.mean:+.2f} on average over {count(difference.items, 'item')}"
        say(f"Its score minus the reference's is {average} ({interval_text(difference.interval)}).")
    for key, agreement in rater.criteria.items():
        _print_levels(key, agreement)


def _print_levels(key: str, agreement: AgreementWithReference) -> None:
    """Print a criterion's figures for each level that anyone chose, and then its confusion matrix."""
    used = {level: each for level, each in agreement.levels.items() if each.f1 is not None}
    if not used:
        return
    say()
    table([key, ">Precision", ">Recall", ">F1", ">Support"], ([level, *_cells(each)] for level, each in used.items()))
    confusion = {level: agreement.confusion[level] for level in used}
    is_matrix = all(row.keys() == agreement.levels.keys() for row in confusion.values())
    say()
    if is_matrix:
        cross_table(
            "Reference \\ rater", {right: {given: row[given] for given in used} for right, row in confusion.items()}
        )
    else:
        cross_table("Chosen by", confusion)


def _cells(scores: LevelScores) -> list[str]:
    return [*map(statistic, (scores.precision, scores.recall, scores.f1)), f"{scores.support:,}"]
