"""A profile's differences, for the terminal."""

import json
from typing import Any

from engine.errors import shorten
from engine.report.terminal import cross_table, number, one_line, say, table
from engine.scoring.labels import band_label, format_remaining_time
from engine.trees import Tree

_ROWS = 40


def print_diff(found: Tree, baseline: str, kind: str) -> None:
    say(f"Profile: {found['profile']}")
    _print_changes(f"Changes from {baseline}", found["changes"])
    if found["other_changes"]:
        _print_changes("Changes that leave the profile alone", found["other_changes"])
    effect = found["combinations"]
    sample = f" (a sample of {effect['sampled_from']:,})" if effect["sampled_from"] else ""
    score, band = ("score", "band") if kind == "rubric" else ("p", "acceptance")
    changed = f"{effect['score_changed']:,} change {score} and {effect['band_changed']:,} change {band}"
    say(f"\nOf {effect['total']:,} combinations{sample}, {changed}.")
    if effect["band_changed"]:
        cross_table("From \\ to", effect["bands"])
    if "result" in found:
        _print_record(found["result"])


def _print_changes(heading: str, changes: list[Tree]) -> None:
    say(f"\n{heading}:" + ("" if changes else " none."))
    for change in changes:
        old, new = change["before"], change["after"]
        if change["key"].startswith("templates.") or isinstance(old or new, dict):
            say(f"  {change['key']}: {change['kind']}")
        elif change["kind"] == "reworded":
            say(f"  {change['key']}: reworded")
            for was, now in zip(old, new, strict=True) if isinstance(old, list) else [(old, new)]:
                if was != now:
                    say(f"    - {one_line(was)}\n    + {one_line(now)}")
        else:
            say(f"  {change['key']}: {_shown(old)} → {_shown(new)}")


def _shown(value: Any) -> str:
    return "none" if value is None else shorten(json.dumps(value, ensure_ascii=False), 200)


def _print_record(effect: Tree) -> None:
    changed = effect["changed"]
    say(f"\nIn the result, {len(changed):,} of {effect['total']:,} change.")
    if changed:
        table(
            ["Id", "Before", "After"], ([c["id"], _outcome(c["before"]), _outcome(c["after"])] for c in changed[:_ROWS])
        )
    if len(changed) > _ROWS:
        say("--json lists the rest.")
    if all(effect["clock"].values()):
        readings = [
            f"{format_remaining_time(c['remaining_seconds'])} ({c['cumulative_points']:,} points)"
            for c in effect["clock"].values()
        ]
        say(f"Clock: {' → '.join(readings)}")


def _outcome(outcome: Tree) -> str:
    if outcome["status"] == "scored":
        return f"{number(outcome['score'])} {band_label(outcome['band'])}"
    return "needs a rating" if outcome["status"] == "unrated" else "excluded"
