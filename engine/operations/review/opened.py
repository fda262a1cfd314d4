"""Hold what all the people in a review share: its subject, its rules, its logs and the editions saved from it."""

import glob
import re
import unicodedata
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, count, first_few, ignore
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.logged_ratings import for_present_items
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.ratings.review_log import FORMAT, LoggedAct, LogHeader, ReviewLog, active_acts
from engine.operations.review.log_file import LogFile
from engine.operations.review.state import ReviewState
from engine.operations.review.subjects import StartingPoint, Subject
from engine.operations.review.watching import RulesWatcher, have_same_rules
from engine.options import Option
from engine.spec.methodology import Methodology

SAVED_KIND = "reviewed"
"""An edition of `results.json` is offered the name `results.reviewed.json`."""


class OpenLog:
    """A log with the state that its acts give. One that has no file stands for no acts, and takes none."""

    def __init__(self, file: LogFile | None, state: ReviewState) -> None:
        self.file, self.state = file, state

    @property
    def lines(self) -> list[LoggedAct]:
        """Return every act in the log, including undos and the acts that they undid."""
        return self.file.log.acts if self.file else []

    def belongs_to(self, author: str) -> bool:
        """Return whether the log is empty, or this person began it."""
        return not self.lines or self.lines[0].author.casefold() == author.casefold()


class SavedEdition(Struct, frozen=True):
    """An edition that was saved from the review, with what it was made from."""

    result: Path
    page: Path | None
    acts: frozenset[int]
    """These are the numbers of the acts that stood."""
    methodology: Methodology | None
    """This is None for an edition from before this start of the review, whose rules are not known."""


class Review:
    """An open review of one subject. Each person works in it through a `Session`.

    They share one log, unless the review is blind. Then each has their own, or `log_path` is one person's alone.
    """

    def __init__(self, subject: Subject, log_path: Path | None, notice: Notice, *, is_blind: bool) -> None:
        self.subject, self.is_blind, self._notice = subject, is_blind, notice
        self.is_unrated = is_blind or subject.is_unrated
        self.rules_faults: tuple[str, ...] = ()
        """These say why the methodology's files cannot be used as they are. It is empty while they load."""
        self.rules_version = 0
        """This rises whenever the rules are reloaded."""
        self.saved_editions: list[SavedEdition] = []
        methodology = subject.load_methodology(notice)
        if self.is_unrated and (hidden := first_few(methodology.hidden_in_formulas)):
            notice(f"formulas read hidden fields ({hidden}), so the values that a rater sees may give those away.")
        self._watcher = RulesWatcher(subject, methodology)
        self._is_log_chosen = log_path is not None
        self.log_path = log_path if is_blind else log_path or self._default_log_path("review")
        """This is None if each person has a log of their own."""
        self._start = self._starting_point(methodology)
        self._logs: dict[Path | None, OpenLog] = {}
        self._log_at(self.log_path)
        self._recall_saved_edition()

    def log_of(self, author: str) -> OpenLog:
        """Return the log that this person sees and writes to. In a blind review, someone with no name gets no acts.

        Raise if it cannot be opened, or if it is blind and holds another person's ratings.
        """
        if not self.is_blind:
            return self._log_at(self.log_path)
        if not author:
            return self._log_at(None)
        log = self._log_at(path := self.log_path or self._default_log_path("blind-" + _slug(author)))
        if not log.belongs_to(author):
            remedy = (
                f"For a log under each name, start again without {Option.LOG}."
                if self.log_path
                else "Give a name that is less like that one."
            )
            raise RubricateError(f"{path} has the ratings of {log.lines[0].author}. {remedy}")
        return log

    def close(self) -> None:
        """Release the logs, so that another review can open them."""
        for log in self._logs.values():
            if log.file:
                log.file.close()

    def edition(self) -> Edition:
        """Return the edition that the acts give. Raise if the review is blind."""
        return self.subject.edition(self._start, self.ratings())

    def ratings(self) -> list[RatingsFile]:
        """Return the acts for an edition, reading the log back from disk as a command would. Raise if blind."""
        if self.is_blind:
            raise RubricateError("A blind review makes no edition.")
        if not (self.log_path and self._log_at(self.log_path).lines):
            return []
        ratings = read_corrections(self.log_path, self._start.methodology, ReadOptions())
        return [for_present_items(ratings, self._start.entries)]

    def note_saved(self, result: Path, page: Path | None) -> None:
        """Remember that these files hold the review as it now stands."""
        self.saved_editions.append(SavedEdition(result, page, self._standing_acts(), self._start.methodology))

    def changes_since(self, saved: SavedEdition) -> str:
        """Return a sentence that says what a saved edition has missed, or an empty string if it is up to date."""
        standing = self._standing_acts()
        later, undone = len(standing - saved.acts), len(saved.acts - standing)
        has_other_rules = saved.methodology and not have_same_rules(saved.methodology, self._start.methodology)
        clauses = [
            f"lacks {count(later, 'later act')}" if later else "",
            f"holds {count(undone, 'act')} that {'is' if undone == 1 else 'are'} now undone" if undone else "",
            "follows rules that have changed" if has_other_rules else "",
        ]
        return f"It {', and '.join(filter(None, clauses))}." if any(clauses) else ""

    def changes_since_last_save(self) -> str:
        """Return `changes_since` the edition that was saved last, or an empty string if none has been."""
        return self.changes_since(self.saved_editions[-1]) if self.saved_editions else ""

    def reload_rules(self) -> None:
        """Reload the methodology if its files have changed, and replay every log under it.

        While the files have a fault, the last valid rules stay in use, and `rules_faults` says what is wrong.
        """
        try:
            if (methodology := self._watcher.load_if_changed()) is None:
                return
            if not have_same_rules(methodology, self._start.methodology):
                start = self._starting_point(methodology)
                states = [self._replayed_state(start, log.file) for log in self._logs.values()]
                for log, state in zip(self._logs.values(), states, strict=True):
                    log.state = state
                self._start = start
                self.rules_version += 1
            self.rules_faults = ()
        except RubricateError as error:
            self.rules_faults = error.problems

    def _recall_saved_edition(self) -> None:
        """Note the last edition that an earlier start saved under the usual name. Its time tells which acts it has."""
        if self.is_blind or not self.log_path:
            return
        pattern = f"{glob.escape(self.subject.path.resolve().stem)}.{SAVED_KIND}*.json"
        times = {path: path.stat().st_mtime for path in self.log_path.parent.glob(pattern) if path.is_file()}
        if times:
            path = max(times, key=times.__getitem__)
            saved_at = datetime.fromtimestamp(times[path], UTC).isoformat(timespec="milliseconds")
            earlier = takewhile(lambda line: line.at.removesuffix("Z") <= saved_at, self._log_at(self.log_path).lines)
            state = self._log_at(self.log_path).state
            acts = (act.act for item_id, own in active_acts(earlier).items() if item_id in state.entries for act in own)
            self.saved_editions.append(SavedEdition(path.resolve(), None, frozenset(acts), None))

    def _standing_acts(self) -> frozenset[int]:
        return frozenset(act.act for act in self._log_at(self.log_path).state.active_acts)

    def _default_log_path(self, kind: str) -> Path:
        """Return the path `STEM.KIND.jsonl`, beside the file under review."""
        path = self.subject.path if self.subject.path.name not in ("", "..") else self.subject.path.resolve()
        return path.with_name(f"{path.stem}.{kind}.jsonl")

    def _starting_point(self, methodology: Methodology) -> StartingPoint:
        """Return the subject's items before any act. A blind review gets them without anyone's judgement."""
        start = self.subject.start(methodology, self._notice)
        return start.blinded() if self.is_blind else start

    def _header(self) -> LogHeader:
        """Return the first line that a new log of this review would have."""
        reviewed = file_name(self.subject.path)
        return LogHeader(FORMAT, reviewed, self._start.methodology.spec.name, self.is_blind, self.subject.draw)

    def _log_at(self, path: Path | None) -> OpenLog:
        """Return the log at this path, which is opened and replayed when it is first wanted.

        A log of another file is refused unless the user chose it.
        """
        if path not in self._logs:
            file = LogFile(path, self._header(), self._notice) if path else None
            try:
                if file and file.log.header.of != self._header().of and not self._is_log_chosen:
                    remedy = f"To go on with it, give it with {Option.LOG}. Otherwise give another with {Option.LOG}."
                    raise RubricateError(f"{path}: is the log of {file.log.header.of}. {remedy}")
                self._logs[path] = OpenLog(file, self._replayed_state(self._start, file))
            except RubricateError:
                if file:
                    file.close()
                raise
        return self._logs[path]

    def _replayed_state(self, start: StartingPoint, file: LogFile | None) -> ReviewState:
        """Return the state that the log's acts give, or the state before any act if there is no log."""
        if file is None:
            return ReviewState(start, self.subject.path, ReviewLog(self._header(), []), ignore)
        return ReviewState(start, file.path, file.log, self._notice)


def _slug(author: str) -> str:
    """Return the name in a form for a file's name, in any script: "Zoë O'Neil" becomes "zoë-o-neil"."""
    kept = (each if unicodedata.category(each)[0] in "LMN" else "-" for each in author.casefold())
    return re.sub("-+", "-", "".join(kept))
