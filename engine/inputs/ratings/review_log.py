"""The layout of a review's log, and how to read one. Its keys are released: add some, and rename none.

The first line is a Header, and each other line a LoggedAct. docs/review.md describes them.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from engine.domain.criteria import Answer
from engine.errors import Notice, RubricateError, quote
from engine.files.limits import MAX_FILE_BYTES
from engine.files.reading import in_utf8, opened
from engine.files.strict_json import JsonError, parse_json
from engine.files.text import encoding_of
from engine.trees import Tree

FORMAT = 1
Choice = Literal["sign_off", "retract", "exclude", "merge", "restore"]

_Line = TypeVar("_Line")
_Name = Annotated[str, Meta(min_length=1)]
_OPENING = re.compile(r'\s*\{[^{}]*"review_log"\s*:\s*\d')


class Header(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    review_log: int
    """The format's version."""
    of: str
    """The name of the result or input that was reviewed."""
    spec: str
    blind: bool
    draw: str = ""
    """In an audit: as its sheet has it."""


class Shown(Struct, frozen=True, omit_defaults=True):
    score: int | float | None = None
    band: str | None = None
    gap_closed_percent: float | None = None


class LoggedAct(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    act: int
    """Its number. They rise."""
    at: str
    author: _Name
    id: _Name
    reason: str | None = None
    ratings: dict[str, Answer] = {}
    texts: dict[str, Tree] = {}
    """By stage: the prose and flags that it sets."""
    decision: Choice | None = None
    into: str | None = None
    undoes: int | None = None
    admits: bool = False
    """It rates an item that a gate had excluded."""
    kept: dict[str, Answer] = {}
    """The other answers, which the author saw and left."""
    asked: dict[str, str] = {}
    """The text of each of a checklist's entries that it rates."""
    showed: Shown | None = None
    """The numbers that its prose or its sign-off is for."""
    saw: str = ""
    """A digest of the evidence and of the levels' wording."""


class ReviewLog(Struct, frozen=True):
    header: Header
    acts: list[LoggedAct]
    unfinished_bytes: int = 0
    """Of a last line that a crash cut off. It was never confirmed."""


def is_review_log(path: Path) -> bool:
    """Whatever its name. A pipe cannot be looked into and then read."""
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file can raise
        return False
    with opened(path, MAX_FILE_BYTES) as file:
        start = file.read(2048)
    return bool(_OPENING.match(start.decode(encoding_of(start), "replace")))


def read_log(path: Path, notice: Notice) -> ReviewLog:
    with opened(path, MAX_FILE_BYTES) as file:
        *lines, last = in_utf8(path, file).split(b"\n")
    if is_cut_off := bool(lines) and _is_cut_off(last):
        cause = f"line {len(lines) + 1} was cut off before it was confirmed, and is left out"
        notice(f"{path}: {cause}: {quote(last.decode())}")
    numbered = [
        (number, line) for number, line in enumerate(lines if is_cut_off else [*lines, last], 1) if line.strip()
    ]
    header, acts = _parsed(path, *numbered[0], Header), list[LoggedAct]()
    undoable: dict[str, list[int]] = {}
    for number, line in numbered[1:]:
        act = _parsed(path, number, line, LoggedAct)
        own = undoable.setdefault(act.id, [])
        if fault := _fault(act, acts[-1].act if acts else 0, own[-1] if own else None):
            raise _damaged(path, number, fault)
        own[:] = own[:-1] if act.undoes else [*own, act.act]
        acts.append(act)
    return ReviewLog(header, acts, len(last) if is_cut_off else 0)


def active_acts(acts: Iterable[LoggedAct]) -> dict[str, list[LoggedAct]]:
    """By id, in order: those that have not been undone."""
    by_id: dict[str, list[LoggedAct]] = {}
    for act in acts:
        if act.undoes:
            by_id[act.id].pop()
        else:
            by_id.setdefault(act.id, []).append(act)
    return {name: own for name, own in by_id.items() if own}


def _is_cut_off(line: bytes) -> bool:
    """It is the start of a sound line. After a power cut, zeros may stand in for the rest."""
    try:
        parse_json(line.rstrip(b"\0"))
    except JsonError as error:
        return bool(line.strip()) and str(error).startswith("EOF")
    return line.endswith(b"\0")


def _parsed(path: Path, number: int, line: bytes, kind: type[_Line]) -> _Line:
    try:
        given = parse_json(line)
        if kind is Header and isinstance(given, dict) and given.get("review_log", FORMAT) != FORMAT:
            cause = f"is a review log of format {quote(given['review_log'])}; this release reads {FORMAT}"
            raise RubricateError(f"{path}: {cause}. Upgrade Rubricate.")
        return convert(given, kind)
    except (JsonError, ValidationError) as error:
        raise _damaged(path, number, str(error).replace("line 1 column", "column")) from None


def _fault(act: LoggedAct, last_number: int, undoable: int | None) -> str:
    if act.act <= last_number:
        return f"act {act.act} comes after act {last_number}, as when two logs are joined"
    if act.undoes is not None and act.undoes != undoable:
        return f"it undoes act {act.undoes}, which is not the last that stands on {quote(act.id)}"
    if (act.decision == "merge") != bool(act.into):
        return "a merge needs `into`, and nothing else has it"
    if act.decision not in (None, "sign_off") and not act.reason:
        return f"to {act.decision} needs a reason"
    return ""


def _damaged(path: Path, number: int, cause: str) -> RubricateError:
    return RubricateError(f"{path}: line {number}: is not a sound line of a review log: {cause}. Restore it.")
