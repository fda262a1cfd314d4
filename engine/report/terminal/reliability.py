"""Agreement between samples, for the terminal."""

from engine.errors import count, first_few
from engine.report.terminal.printing import one_line, say, statistic, table
from engine.report.wording.items import sampled_by
from engine.scoring import format_remaining_time
from engine.scoring.stability import Reliability


def print_reliability(reliability: Reliability) -> None:
    say(f"\nAgreement between {one_line(sampled_by(reliability))}, least reliable last:")
    rows = (
        [key, statistic(found.alpha), f"{found.unanimous:,} of {found.items:,}"]
        for key, found in reliability.criteria.items()
    )
    table(["Criterion", ">Alpha", ">Unanimous"], rows)
    if reliability.remaining_seconds_range:
        readings = " to ".join(map(format_remaining_time, reliability.remaining_seconds_range))
        say(f"With every score at its highest or lowest sample, the clock reads {readings}.")
    if flagged := reliability.needs_review:
        names = one_line(first_few(flagged, 20))
        say(f"To review, since the samples leave the outcome open, {count(len(flagged), 'item')}: {names}.")
    else:
        say("Nothing needs review.")
