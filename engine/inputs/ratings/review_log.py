"""Define the layout of a review's log, and read one.

Its keys are released: add some, and rename none. The log is JSON Lines. The first line is a header, and each other line
is an act: one thing that a reviewer did to one item. docs/review-log.md describes them.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, ValidationError, convert

from engine.domain.answers import Answer
from engine.errors import Notice, RubricateError, quote
from engine.files.limits import MAX_FILE_BYTES
from engine.files.reading import open_limited, read_as_utf8
from engine.files.strict_json import JsonError, parse_json
from engine.files.text import encoding_of
from engine.trees import Tree

FORMAT = 1
DecisionName = Literal["sign_off", "retract", "exclude", "merge", "restore", "keep_both"]
"""These are the decisions that an act can record."""

_Line = TypeVar("_Line")
_Name = Annotated[str, Meta(min_length=1)]
_OPENING = re.compile(r'\s*\{[^{}]*"review_log"\s*:\s*\d')


class LogHeader(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The first line of a review's log, which says what was reviewed and how."""

    review_log: int
    """This is the version of the log's format."""
    of: str
    """This is the name of the result or input that was reviewed."""
    spec: str
    blind: bool
    draw: str = ""
    """In an audit, this identifies the sample that was drawn, as the audit's sheet does."""


class ShownNumbers(Struct, frozen=True, omit_defaults=True):
    """The score, band and share of the clock's gap that a reviewer saw for an item."""

    score: int | float | None = None
    band: str | None = None
    gap_closed_percent: float | None = None


class LoggedAct(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One thing that a reviewer did to one item, as a line of the log."""

    act: int
    """This is the act's number. The numbers rise through the log."""
    at: str
    author: _Name
    id: _Name
    reason: str | None = None
    ratings: dict[str, Answer] = {}
    texts: dict[str, Tree] = {}
    """These are the prose and flags that the act sets, by stage."""
    decision: DecisionName | None = None
    into: str | None = None
    """For a merge, this is the id of the item that this one joins."""
    undoes: int | None = None
    """For an undo, this is the number of the act that it takes back."""
    redoes: int | None = None
    """For a redo, this is the number of the undone act that counts again, still under its own author's name."""
    admits: bool = False
    """The act rates an item that a gate had excluded."""
    kept: dict[str, Answer] = {}
    """These are the item's other answers, which the author saw and left unchanged."""
    asked: dict[str, str] = {}
    """This is the text of each checklist entry that the act rates."""
    showed: ShownNumbers | None = None
    """These are the numbers that the act's prose or sign-off was written for."""
    saw: str = ""
    """This is a digest of the evidence and of the levels' wording that the author saw."""
    mark: str = ""
    """This says which version of the item the review began with, and how much of its history. See `mark_of`."""

    @property
    def is_editorial(self) -> bool:
        """Return whether the act withdraws or restores the item. Readers are told of that, so it needs a reason."""
        return self.decision not in (None, "sign_off", "keep_both")


class UndoneAct(Struct, frozen=True):
    """An act that was taken back, with the line of the log that did so."""

    act: LoggedAct
    undo: LoggedAct


class ItemActs(Struct, frozen=True):
    """What a log's lines about one item come to. Only the last of each list can be undone, or redone."""

    active: tuple[LoggedAct, ...] = ()
    undone: tuple[UndoneAct, ...] = ()
    """These can be redone, until the item gets a new act."""
    last_number: int = 0
    """This is the number of the last line about the item, whether that is an act, an undo or a redo."""

    def after(self, line: LoggedAct) -> "ItemActs":
        """Return the item's acts once this line is added to the log. `fault` must have allowed it."""
        if line.undoes:
            return ItemActs(self.active[:-1], (*self.undone, UndoneAct(self.active[-1], line)), line.act)
        if line.redoes:
            return ItemActs((*self.active, self.undone[-1].act), self.undone[:-1], line.act)
        return ItemActs((*self.active, line), (), line.act)

    def fault(self, line: LoggedAct) -> str:
        """Return why this line cannot undo or redo the act that it names, or an empty string if it can."""
        if line.undoes is not None and not (self.active and self.active[-1].act == line.undoes):
            return f"it undoes act {line.undoes}, which is not the last active act on {quote(line.id)}"
        if line.redoes is not None and (line.undoes or not (self.undone and self.undone[-1].act.act == line.redoes)):
            return f"it redoes act {line.redoes}, which is not the last undone act on {quote(line.id)}"
        return ""


class ReviewLog(Struct, frozen=True):
    """A review's log: its header, and every act in order, including undos and the acts that they undid."""

    header: LogHeader
    acts: list[LoggedAct]
    unfinished_bytes: int = 0
    """This is the length of a last line that a crash cut off. Its act was never confirmed to the reviewer."""


def is_review_log(path: Path) -> bool:
    """Return whether a file begins like a review's log, whatever its name.

    A pipe never counts as one, since it cannot be looked into and then read again.
    """
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file can raise
        return False
    with open_limited(path, MAX_FILE_BYTES) as file:
        start = file.read(2048)
    return bool(_OPENING.match(start.decode(encoding_of(start), "replace")))


def read_log(path: Path, notice: Notice) -> ReviewLog:
    """Read a review's log, and raise if a line is invalid. A last line that was cut off is left out, with a notice."""
    with open_limited(path, MAX_FILE_BYTES) as file:
        *lines, last = read_as_utf8(path, file).split(b"\n")
    if is_cut_off := bool(lines) and _is_cut_off(last):
        cause = f"line {len(lines) + 1} was cut off before it was confirmed, and is left out"
        notice(f"{path}: {cause}: {quote(last.decode())}")
    numbered = [
        (number, line) for number, line in enumerate(lines if is_cut_off else [*lines, last], 1) if line.strip()
    ]
    header, acts = _parse_line(path, *numbered[0], LogHeader), list[LoggedAct]()
    by_id: dict[str, ItemActs] = {}
    for number, line in numbered[1:]:
        act = _parse_line(path, number, line, LoggedAct)
        so_far = by_id.get(act.id, ItemActs())
        if fault := _act_fault(act, acts[-1].act if acts else 0) or so_far.fault(act):
            raise _damaged_line_error(path, number, fault)
        by_id[act.id] = so_far.after(act)
        acts.append(act)
    return ReviewLog(header, acts, len(last) if is_cut_off else 0)


def acts_by_item(lines: Iterable[LoggedAct]) -> dict[str, ItemActs]:
    """Return what a log's lines come to for each item, by its id."""
    by_id: dict[str, ItemActs] = {}
    for line in lines:
        by_id[line.id] = by_id.get(line.id, ItemActs()).after(line)
    return by_id


def active_acts(lines: Iterable[LoggedAct]) -> dict[str, tuple[LoggedAct, ...]]:
    """Return the acts that stand, by item id and in order. An item with none is left out."""
    return {item_id: acts.active for item_id, acts in acts_by_item(lines).items() if acts.active}


def _is_cut_off(line: bytes) -> bool:
    """Return whether a line was only partly written: it is the start of valid JSON, with the rest missing.

    After a power cut, zero bytes may take the place of the rest, or of just the line end.
    """
    try:
        parse_json(line.rstrip(b"\0"))
    except JsonError as error:
        return bool(line.strip()) and str(error).startswith("EOF")
    return line.endswith(b"\0")


def _parse_line(path: Path, number: int, line: bytes, kind: type[_Line]) -> _Line:
    """Parse one line as a header or an act. Raise if it is invalid, or if the log is of another format."""
    try:
        given = parse_json(line)
        if kind is LogHeader and isinstance(given, dict) and given.get("review_log", FORMAT) != FORMAT:
            cause = f"is a review log of format {quote(given['review_log'])}; this release reads {FORMAT}"
            raise RubricateError(f"{path}: {cause}. Upgrade Rubricate.")
        return convert(given, kind)
    except (JsonError, ValidationError) as error:
        raise _damaged_line_error(path, number, str(error).replace("line 1 column", "column")) from None


def _act_fault(act: LoggedAct, last_number: int) -> str:
    """Return why an act is invalid after the one with `last_number`, or an empty string if it is valid."""
    if act.act <= last_number:
        return f"act {act.act} comes after act {last_number}, as when two logs are joined"
    if (act.decision == "merge") != bool(act.into):
        return "a merge needs `into`, and no other act may have it"
    if act.is_editorial and not act.reason:
        return f"the decision to {act.decision} needs a reason"
    return ""


def _damaged_line_error(path: Path, number: int, cause: str) -> RubricateError:
    """Return the error for an invalid line of a log."""
    return RubricateError(f"{path}: line {number}: is not a sound line of a review log: {cause}. Restore it.")
