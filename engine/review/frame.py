"""Provide what every screen shares: the templates, the bar at the top, and the reply to an action."""

import os
from itertools import count
from pathlib import Path

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.errors import RubricateError, quote
from engine.inputs.ratings.blinding import Blinder
from engine.operations.review.session import Session
from engine.operations.review.totals import ReviewTotals, review_totals
from engine.report.page.templating import ASSETS, STYLES, page_environment
from engine.report.terminal.printing import printable
from engine.review.evidence import EvidenceReader
from engine.review.wording import FLAG_NAMES, act_in_words, item_address

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = (
    "requests.js",
    "screens.js",
    "queue.js",
    "item.js",
    "digits.js",
    "conflicts.js",
    "rules.js",
    "forms.js",
    "keys.js",
)


class ActionResponse(Struct, frozen=True):
    """The JSON reply to an action, which is any POST request from a page."""

    message: str = ""
    go: str = ""
    """This is the address of the screen to show next."""
    parts: dict[str, str] = {}
    """This is the markup to put into elements of the page, by their ids."""
    author: str = ""
    """After a sign-in, this is the name as the log records it."""
    problem: str = ""
    """This says why the action was refused."""
    faults: dict[str, str] = {}
    """These say what is wrong with the rules' form, by field."""
    inapplicable: list[str] = []
    """These are the keys of the criteria that the other answers rule out."""
    reopened: list[str] = []
    """These are the keys of the criteria that were ruled out, and that the other answers now call for."""


class NotFoundError(RubricateError):
    """An address names something that the review does not have."""


def style() -> str:
    """Return the review's style sheet, which builds on that of a result's page."""
    return "\n".join(path.read_text("utf-8") for path in (*(ASSETS / name for name in STYLES), _ASSETS / "review.css"))


def script() -> str:
    """Return the review's scripts, joined into one."""
    return '"use strict";\n' + "\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS)


class Frame:
    """Renders the screens of one person within their shared layout, and looks up what all of them need."""

    def __init__(self, session: Session) -> None:
        self.session, self.review = session, session.review
        self._renderers = _Renderers(self)

    @property
    def reader(self) -> EvidenceReader:
        """Return the evidence reader for the rules in use."""
        return self._current_renderers().reader

    def page(self, screen: str, title: str, **values: object) -> str:
        """Render a screen as a whole page, with the bar that shows the progress and the totals."""
        queue = self.session.state.queue
        bar = {"done": queue.done_count, "total": len(queue.by_id), "totals": self.totals()}
        bar["is_edition_outdated"] = bool(self.review.changes_since_last_save())
        return self.part(f"{screen}-screen", screen=screen, title=title, **bar, **values)

    def part(self, template: str, **values: object) -> str:
        """Render one template with these values."""
        return printable(self._current_renderers().templates.get_template(f"{template}.html.j2").render(values))

    def totals(self) -> ReviewTotals:
        """Return the totals of all items, with the review's acts applied."""
        state = self.session.state
        return review_totals((each.outcome.calculation for each in state.entries.values()), state.methodology.clock)

    def entry(self, item_id: str) -> Entry:
        """Return the item with its outcome, or raise NotFoundError."""
        if (entry := self.session.state.entries.get(item_id)) is None:
            raise NotFoundError(f"This review has nothing with the id {quote(item_id)}.")
        return entry

    def title_of(self, item_id: str) -> str:
        """Return the item's title, or its id if the review does not have it."""
        entry = self.session.state.entries.get(item_id)
        return self.reader.title_of(entry.item.fields) if entry else item_id

    def unused_file_name(self, kind: str, *suffixes: str, folder: Path | None = None) -> str:
        """Return a name such as `results.reviewed.json`, from the name of the file under review, `kind` and a suffix.

        The first suffix is used. "-2", "-3" and so on are added until no file has that name with any of the suffixes.
        It looks in `folder`, which is by default the one for saved files.
        """
        stem = f"{self.review.subject.path.resolve().stem}.{kind}"
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        folder = folder or self.folder
        free = (each for each in stems if not any(os.path.lexists(folder / (each + end)) for end in suffixes))
        return next(free) + suffixes[0]

    def output_path(self, name: str, suffix: str) -> Path:
        """Return the path in `folder` for a file name that a person typed, adding the suffix if it is missing.

        Raise RubricateError if the name is empty, hidden or unprintable, or has a folder: a page may write nowhere
        else.
        """
        name = name.strip()
        if not name or name.startswith(".") or not name.isprintable() or set(name) & set("/\\:"):
            raise RubricateError(f"Give a file's name alone, with no folder. It goes into {self.folder.resolve()}.")
        return self.folder / (name if name.lower().endswith(suffix) else name + suffix)

    @property
    def folder(self) -> Path:
        """Return the folder for saved files: the log's or, until there is a log, that of the file under review."""
        return (self.session.log_path or self.review.subject.path).parent

    def _current_renderers(self) -> "_Renderers":
        """Return the renderers, made afresh if the rules have been reloaded."""
        if self._renderers.methodology is not self.session.state.methodology:
            self._renderers = _Renderers(self)
        return self._renderers


class _Renderers:
    """The templates and the evidence reader, which are made once for each methodology."""

    def __init__(self, frame: Frame) -> None:
        self.methodology = methodology = frame.session.state.methodology
        items = (entry.item.fields for entry in frame.session.state.entries.values())
        blinder = Blinder(methodology, items) if frame.review.is_blind else None
        self.reader = EvidenceReader(methodology, blinder, shows_hidden=not frame.review.is_unrated)
        self.templates = page_environment(methodology, _ASSETS)
        self.templates.globals |= {
            "review": frame.review,
            "session": frame.session,
            "profile": methodology.shown_profile,
            "flag_names": FLAG_NAMES,
            "title_of": frame.title_of,
            "item_address": item_address,
            "in_words": lambda act: act_in_words(act, methodology.spec, frame.title_of),
        }
