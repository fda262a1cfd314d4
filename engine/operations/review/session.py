"""One person's review: their acts, each on disk before it counts, and the edition that those make."""

import re
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from engine.domain.outcomes import Entry
from engine.editions.acts import Replay
from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.ratings.review_log import FORMAT, Header, LoggedAct, ReviewLog
from engine.operations.review.composing import Composer, ProposedChange
from engine.operations.review.log_file import LogFile
from engine.operations.review.state import ReviewState
from engine.operations.review.subjects import Start, Subject
from engine.operations.review.watching import RulesFiles, is_the_same
from engine.spec.methodology import Methodology

_LONGEST_NAME = 60


class ConflictError(RubricateError):
    """The item is no longer as the person saw it."""


class Review:
    def __init__(self, subject: Subject, log_path: Path | None, notice: Notice, *, is_blind: bool) -> None:
        self.subject, self.is_blind, self._notice = subject, is_blind, notice
        self.is_unrated = is_blind or subject.is_unrated
        self.rules_faults: tuple[str, ...] = ()
        """Why the methodology's files, as they now are, cannot be followed."""
        self.rules_version = 0
        methodology = subject.rules(notice)
        self._files = RulesFiles(subject, methodology)
        self._is_log_chosen, self._has_a_log_each = log_path is not None, is_blind and log_path is None
        self._file: LogFile | None = None
        start = self._start(methodology)
        if self._has_a_log_each:
            self.state = self._state(start, None)
        else:
            self._open(log_path or self._beside_the_subject("review"), start)
        self.author = self._acts[-1].author if self._acts else ""

    @property
    def log_path(self) -> Path | None:
        """None in a blind review until a name is given."""
        return self._file.path if self._file else None

    @property
    def version(self) -> str:
        """It changes with anything that a screen shows."""
        return f"{self.rules_version}.{len(self._acts)}.{hash((self.author, self.rules_faults))}"

    def version_of(self, name: str) -> str:
        last = next((act.act for act in reversed(self._acts) if act.id == name), 0)
        return f"{self.rules_version}.{last}"

    @property
    def last_act(self) -> LoggedAct | None:
        """The one that an undo would take back."""
        return max((own[-1] for own in self.state.acts.values()), key=lambda act: act.act, default=None)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def sign_in(self, name: str) -> None:
        author = " ".join(name.split())
        if not 0 < len(author) <= _LONGEST_NAME:
            raise RubricateError(f"Give a name, of at most {_LONGEST_NAME} characters.")
        if self._has_a_log_each:
            path = self._beside_the_subject("blind-" + _for_a_file_name(author))
            if path != self.log_path:
                self._open(path, self.state.start, author)
                self.rules_version += 1  # so that an open tab saves nothing into another person's log
        if self.is_blind and self._file:
            _require_own(self._file, author)
        self.author = author

    def composer(self, name: str) -> Composer:
        return Composer(self.state, name, self.author, is_blind=self.is_blind)

    def preview(self, name: str, change: ProposedChange) -> Entry:
        act = self.composer(name).act_for(change, self._next_act(name))
        return self.state.replay(name, [*self.state.acts.get(name, []), act]).entry

    def require_author(self, name: str) -> None:
        """The name that a tab shows."""
        if name != self.author:
            raise RubricateError(f"Another tab has changed the name to {self.author}. Give yours again.")

    def require_unchanged(self, name: str, seen_version: str) -> None:
        if seen_version != self.version_of(name):
            raise ConflictError("This has changed since the page showed it, in another tab or by the rules’ files.")

    def record(self, name: str, change: ProposedChange) -> LoggedAct:
        """Raises RubricateError, and then nothing has changed."""
        composer = self.composer(name)
        act = composer.act_for(change, self._next_act(name))
        standing = [*self.state.acts.get(name, []), act]
        replay = self.state.replay(name, standing)
        composer.require_sense(act, replay)
        self._commit(act, standing, replay)
        return act

    def undo(self, number: int) -> LoggedAct:
        """Of an item's last act, which it gives."""
        own = next((acts for acts in self.state.acts.values() if acts[-1].act == number), None)
        if own is None:
            raise ConflictError("That act has been undone, or followed by another, in another tab.")
        name = own[-1].id
        self._commit(replace(self._next_act(name), undoes=number), own[:-1], self.state.replay(name, own[:-1]))
        return own[-1]

    def edition(self) -> Edition:
        """From the log as it is on disk, as the command line would make it."""
        if self.is_blind:
            raise RubricateError("A blind review makes no edition.")
        start, path = self.state.start, self.log_path
        ratings = read_corrections(path, start.methodology, ReadOptions()) if path and self._acts else None
        return self.subject.edition(start, ratings)

    def follow_files(self) -> None:
        """Until they are sound again, the last sound rules stay."""
        try:
            if (methodology := self._files.changed_rules()) is None:
                return
            if not is_the_same(methodology, self.state.methodology):
                self.state = self._state(self._start(methodology), self._file)
                self.rules_version += 1
            self.rules_faults = ()
        except RubricateError as error:
            self.rules_faults = error.problems

    @property
    def _acts(self) -> list[LoggedAct]:
        return self._file.log.acts if self._file else []

    def _beside_the_subject(self, kind: str) -> Path:
        path = self.subject.path if self.subject.path.name not in ("", "..") else self.subject.path.resolve()
        return path.with_name(f"{path.stem}.{kind}.jsonl")

    def _start(self, methodology: Methodology) -> Start:
        start = self.subject.start(methodology, self._notice)
        return start.blinded() if self.is_blind else start

    def _header(self, start: Start) -> Header:
        name = file_name(self.subject.path)
        return Header(FORMAT, name, start.methodology.spec.name, self.is_blind, self.subject.draw)

    def _open(self, path: Path, start: Start, author: str = "") -> None:
        file = LogFile(path, header := self._header(start), self._notice)
        try:
            if file.log.header.of != header.of and not self._is_log_chosen:
                remedy = "Name it with --log to go on with it here, or name another."
                raise RubricateError(f"{path}: is the log of {file.log.header.of}. {remedy}")
            if author:
                _require_own(file, author)
            self.state = self._state(start, file)
        except RubricateError:
            file.close()
            raise
        self.close()
        self._file = file

    def _state(self, start: Start, file: LogFile | None) -> ReviewState:
        path, log = (file.path, file.log) if file else (self.subject.path, ReviewLog(self._header(start), []))
        return ReviewState(start, path, log, self._notice, is_unrated=self.is_unrated)

    def _next_act(self, name: str) -> LoggedAct:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return LoggedAct(self._acts[-1].act + 1 if self._acts else 1, now, self.author, name)

    def _commit(self, act: LoggedAct, standing: list[LoggedAct], replay: Replay) -> None:
        if not (self.author and self._file):
            raise RubricateError("Give your name first.")
        self.state.require_sound_merge(act.id, replay)
        self._file.append(act)
        self.state.settle(act.id, standing, replay)


def _for_a_file_name(author: str) -> str:
    """Its letters, marks and digits, in any script."""
    kept = (each if unicodedata.category(each)[0] in "LMN" else "-" for each in author.casefold())
    return re.sub("-+", "-", "".join(kept))


def _require_own(file: LogFile, author: str) -> None:
    """For a blind log."""
    if (acts := file.log.acts) and acts[0].author.casefold() != author.casefold():
        remedy = "Give a name that is less like it, or start again with another --log."
        raise RubricateError(f"{file.path} has the ratings of {acts[0].author}. {remedy}")
