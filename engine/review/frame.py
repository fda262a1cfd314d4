"""What every screen shares: its templates, the bar above it, and the form of a reply to an action."""

import os
from itertools import count
from pathlib import Path

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.errors import RubricateError, quote
from engine.operations.review.session import Review
from engine.operations.review.totals import ReviewTotals, review_totals
from engine.report.page.templating import ASSETS, page_environment
from engine.report.terminal.printing import printable
from engine.review.evidence import EvidenceReader
from engine.review.wording import FLAG_NAMES, act_in_words, item_address

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("requests.js", "screens.js", "queue.js", "item.js", "conflicts.js", "rules.js", "forms.js", "keys.js")


class ActionResponse(Struct, frozen=True):
    """To an action."""

    message: str = ""
    go: str = ""
    """The screen to show next."""
    parts: dict[str, str] = {}
    """By element id: markup to put in it."""
    author: str = ""
    """A name that was given, as it is recorded."""
    problem: str = ""
    faults: dict[str, str] = {}
    """By field of the rules."""
    inapplicable: list[str] = []
    """The criteria that the other answers rule out."""


class MissingError(RubricateError):
    """An address names something that the review does not have."""


def style() -> str:
    return "\n".join(path.read_text("utf-8") for path in (ASSETS / "page.css", _ASSETS / "review.css"))


def script() -> str:
    return '"use strict";\n' + "\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS)


class Frame:
    def __init__(self, review: Review) -> None:
        self.review = review
        self._kit = _Kit(self)

    @property
    def reader(self) -> EvidenceReader:
        return self._current_kit().reader

    def page(self, screen: str, title: str, **values: object) -> str:
        queue = self.review.state.queue
        bar = {"done": queue.done, "total": len(queue.places), "headline": self.headline()}
        return self.part(f"{screen}-screen", screen=screen, title=title, **bar, **values)

    def part(self, template: str, **values: object) -> str:
        return printable(self._current_kit().templates.get_template(f"{template}.html.j2").render(values))

    def headline(self) -> ReviewTotals:
        state = self.review.state
        return review_totals((each.outcome.calculation for each in state.entries.values()), state.methodology.clock)

    def entry(self, name: str) -> Entry:
        if (entry := self.review.state.entries.get(name)) is None:
            raise MissingError(f"This review has nothing with the id {quote(name)}.")
        return entry

    def title_of(self, name: str) -> str:
        entry = self.review.state.entries.get(name)
        return self.review.state.methodology.spec.items.title_of(entry.item.fields) if entry else name

    def free_name(self, kind: str, *suffixes: str) -> str:
        """For a new file, or for several that differ in their suffix."""
        stem = f"{self.review.subject.path.resolve().stem}.{kind}"
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = (each for each in stems if not any(os.path.lexists(self.folder / (each + end)) for end in suffixes))
        return next(free) + suffixes[0]

    def new_file(self, name: str, suffix: str) -> Path:
        """A page writes only beside the log."""
        name = name.strip()
        if not name or name.startswith(".") or not name.isprintable() or set(name) & set("/\\:"):
            raise RubricateError(f"Give a file's name alone, with no folder. It goes into {self.folder.resolve()}.")
        return self.folder / (name if name.lower().endswith(suffix) else name + suffix)

    @property
    def folder(self) -> Path:
        return (self.review.log_path or self.review.subject.path).parent

    def _current_kit(self) -> "_Kit":
        if self._kit.methodology is not self.review.state.methodology:
            self._kit = _Kit(self)
        return self._kit


class _Kit:
    """What is made once for each methodology."""

    def __init__(self, frame: Frame) -> None:
        self.methodology = methodology = frame.review.state.methodology
        self.reader = EvidenceReader(methodology.spec, is_blind=frame.review.is_blind)
        self.templates = page_environment(methodology, _ASSETS)
        self.templates.globals |= {
            "review": frame.review,
            "profile": methodology.shown_profile,
            "flag_names": FLAG_NAMES,
            "title_of": frame.title_of,
            "item_address": item_address,
            "in_words": lambda act: act_in_words(act, methodology.spec, frame.title_of),
        }
