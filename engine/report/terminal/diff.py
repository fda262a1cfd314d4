"""A profile's differences, for the terminal."""

import json
from typing import Any

from engine.errors import shorten
from engine.operations.diff import Diff, ItemScore, ResultEffect
from engine.proofs.effects import CombinationEffect
from engine.report.terminal.printing import cross_table, one_line, say, table
from engine.report.wording.items import value_text
from engine.scoring.labels import format_remaining_time
from engine.spec.changes import RuleChange
from engine.spec.config import Config

_ROWS = 40


def print_diff(found: Diff, baseline: str, config: Config) -> None:
    say(f"Profile: {config.shown_profile}")
    _print_changes(f"Changes from {baseline}", found.changes)
    if found.wording_only:
        say("Only wording differs: that is a new revision, and needs no new version.")
    if found.other_changes:
        _print_changes("Changes that leave the profile alone", found.other_changes)
    say(f"\n{combinations_in_words(found.combinations, config)}")
    if found.combinations.band_changed:
        cross_table("From \\ to", found.combinations.bands)
    if found.result:
        _print_effect(found.result)


def combinations_in_words(effect: CombinationEffect, config: Config) -> str:
    if effect.total is None:
        return f"The effect on all combinations is unproved: {effect.reason}."
    score, band = ("score", "band") if config.kind == "rubric" else ("p", "acceptance")
    if config.kind == "rubric" and not config.spec.dialect.brief_output:
        band = config.scoring.names.band or band
    amounts = {score: effect.score_changed, band: effect.band_changed, **effect.outcomes}
    changed = [f"{amount:,} change {name}" for name, amount in amounts.items() if amount is not None]
    return f"Of {effect.total:,} combinations, {' and '.join(changed) or 'none has a score or an outcome to change'}."


def _print_changes(heading: str, changes: list[RuleChange]) -> None:
    say(f"\n{heading}:" + ("" if changes else " none."))
    for change in changes:
        old, new = change.before, change.after
        if change.key.startswith("templates.") or isinstance(old or new, dict):
            say(f"  {change.key}: {change.kind}")
        elif change.kind == "reworded":
            say(f"  {change.key}: reworded")
            for was, now in zip(old, new, strict=True) if isinstance(old, list) else [(old, new)]:
                if was != now:
                    say(f"    - {one_line(was or '')}\n    + {one_line(now or '')}")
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


def _placing(placing: ItemScore) -> str:
    if placing.status == "scored":
        values = (placing.score, placing.band, *placing.outcomes.values())
        return " ".join(value_text(value) for value in values if value is not None) or "rated"
    return "needs a rating" if placing.status == "unrated" else "excluded"
