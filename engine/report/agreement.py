"""Agreement between raters and between samples, for the terminal."""

from engine.errors import count, first_few, shorten
from engine.report.terminal import cross_table, number, one_line, say, table
from engine.scoring import format_remaining_time
from engine.trees import Tree

_DISAGREEMENTS_SHOWN = 5


def print_comparison(found: Tree) -> None:
    coverage, scores = found["coverage"], found["scores"]
    say(f"A: {found['a']}, {coverage['rated_in_a']:,} rated\nB: {found['b']}, {coverage['rated_in_b']:,} rated")
    say(f"Rated in both: {coverage['rated_in_both']:,}. Scored by one {found['methodology_profile']} profile.\n")
    rows = (
        [key, f"{c['items']:,}", _figure(c["agreement"], ".0%"), _figure(c["weighted_kappa"]), _interval(c), _bias(c)]
        for key, c in found["criteria"].items()
    )
    table(["Criterion", ">Items", ">Agree", ">Kappa", "95% interval", "Bias"], rows)
    if scores["items"]:
        means = "B less A is {mean_difference:+.2f} on average ({mean_absolute_difference:.2f} either way)"
        say(f"\nScores of the {scores['items']:,} fully rated in both: {means.format_map(scores)}.")
        say(f"The band is the same for {scores['band_agreement']:.0%} of them.\n")
        cross_table("A \\ B", scores["bands"])
        say()
    for side, clocks in (found["clocks"] or {}).items():
        readings = [
            f"{format_remaining_time(clock['remaining_seconds'])} on {what} {clock['items']:,}"
            for what, clock in (("the shared", clocks["shared"]), ("all its", clocks["all"]))
            if clock
        ]
        say(f"Clock {side.upper()}: {'; '.join(readings) or 'nothing is fully rated'}.")
    if found["disagreements"]:
        say("\nLargest disagreements:")
    for entry in found["disagreements"][:_DISAGREEMENTS_SHOWN]:
        scored = "" if entry["score_a"] is None else f": A {number(entry['score_a'])}, B {number(entry['score_b'])}"
        say(f"  {one_line(entry['id'])}{scored}")
        for key, cells in entry["criteria"].items():
            say(f"    {key}")
            for side, cell in cells.items():
                rationale = shorten(one_line(cell["rationale"] or "no rationale"), 300)
                say(f"      {side.upper()} {cell['score']}: {rationale}")


def print_reliability(reliability: Tree) -> None:
    say(f"\nAgreement between {reliability['repeats']} samples, least reliable last:")
    rows = (
        [key, _figure(c["alpha"]), f"{c['unanimous']:,} of {c['items']:,}"]
        for key, c in reliability["criteria"].items()
    )
    table(["Criterion", ">Alpha", ">Unanimous"], rows)
    if span := reliability.get("remaining_seconds_range"):
        readings = " to ".join(map(format_remaining_time, span))
        say(f"With every score at its highest or lowest sample, the clock reads {readings}.")
    if flagged := reliability["needs_review"]:
        names = one_line(first_few(flagged, 20))
        say(f"To review, since the band is not stable, {count(len(flagged), 'item')}: {names}.")
    else:
        say("Nothing needs review.")


def _figure(value: float | None, form: str = ".2f") -> str:
    return "undefined" if value is None else format(value, form)


def _interval(criterion: Tree) -> str:
    return " to ".join(map(_figure, criterion["kappa_interval"] or []))


def _bias(criterion: Tree) -> str:
    if not (bias := criterion["bias"]):
        return "" if bias is None else "none"
    return f"B {'higher' if bias > 0 else 'lower'} by {abs(bias):.2f}"
