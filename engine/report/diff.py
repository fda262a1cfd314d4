"""A profile's differences, for the terminal."""

import json
from typing import Any

from engine.errors import shorten
from engine.operations.diff import Diff, Placing, ResultEffect
from engine.report.terminal import cross_table, number, one_line, say, table
from engine.scoring.labels import band_label, format_remaining_time
from engine.spec.changes import Change

_ROWS = 40


def print_diff(found: Diff, baseline: str, kind: str) -> None:
    say(f"Profile: {found.profile}")
    _print_changes(f"Changes from {baseline}", found.changes)
    if found.wording_only:
        say("Only wording differs: that is a new revision, and needs no new version.")
    if found.other_changes:
        _print_changes("Changes that leave the profile alone", found.other_changes)
    effect = found.combinations
    sample = f" (a sample of {effect.sampled_from:,})" if effect.sampled_from else ""
    score, band = ("score", "band") if kind == "rubric" else ("p", "acceptance")
    changed = f"{effect.score_changed:,} change {score} and {effect.band_changed:,} change {band}"
    say(f"\nOf {effect.total:,} combinations{sample}, {changed}.")
    if effect.band_changed:
        cross_table("From \\ to", effect.bands)
    if found.result:
        _print_effect(found.result)


def _print_changes(heading: str, changes: list[Change]) -> None:
    say(f"\n{heading}:" + ("" if changes else " none."))
    for change in changes:
        old, new = change.before, change.after
        if change.key.startswith("templates.") or isinstance(old or new, dict):
            say(f"  {change.key}: {change.kind}")
        elif change.kind == "reworded":
            say(f"  {change.key}: reworded")
            for was, now in zip(old, new, strict=True) if isinstance(old, list) else [(old, new)]:
                if was != now:
                    say(f"    - {one_line(was)}\n    + {one_line(now)}")
        else:
            say(f"  {change.key}: {_shown(old)} → {_shown(new)}")


def _shown(value: Any) -> str:
    return "none" if value is None else shorten(json.dumps(value, ensure_ascii=False), 200)


def _print_effect(effect: ResultEffect) -> None:
    changed = effect.changed
    say(f"\nIn the result, {len(changed):,} of {effect.total:,} change.")
    if changed:
        table(["Id", "Before", "After"], ([c.id, _placing(c.before), _placing(c.after)] for c in changed[:_ROWS]))
    if len(changed) > _ROWS:
        say("--json lists the rest.")
    if effect.clock.before and effect.clock.after:
        readings = [
            f"{format_remaining_time(reading.remaining_seconds)} ({reading.cumulative_points:,} points)"
            for reading in (effect.clock.before, effect.clock.after)
        ]
        say(f"Clock: {' → '.join(readings)}")


def _placing(placing: Placing) -> str:
    if placing.score is not None and placing.band is not None:
        return f"{number(placing.score)} {band_label(placing.band)}"
    return "needs a rating" if placing.status == "unrated" else "excluded"
