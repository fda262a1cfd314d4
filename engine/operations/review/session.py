"""One person's review: their acts, each on disk before it counts, and the edition that those make."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.criteria import NOT_APPLICABLE, Answer
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import ExpressionError, Notice, RubricateError, ignore, quote
from engine.inputs.bad_rows import file_name
from engine.inputs.options import ReadOptions
from engine.inputs.ratings import read_corrections
from engine.inputs.review_log import FORMAT, Choice, Header, LoggedAct, ReviewLog
from engine.operations.review.following import is_the_same, stamps_of
from engine.operations.review.log_file import LogFile
from engine.operations.review.subjects import Start, Subject
from engine.operations.review.worktop import Worktop
from engine.spec.methodology import Methodology
from engine.trees import Tree

_LONGEST_NAME = 60


class Change(Struct, frozen=True):
    """What a person wants done to one item."""

    ratings: dict[str, Answer] = {}
    texts: dict[str, Tree] = {}
    reason: str = ""
    decision: Choice | None = None
    into: str | None = None


class ConflictError(RubricateError):
    """The item is no longer as the person saw it."""


class Review:
    def __init__(self, subject: Subject, log_path: Path | None, notice: Notice, *, is_blind: bool) -> None:
        self.subject, self.is_blind, self._notice = subject, is_blind, notice
        self.is_unrated = is_blind or subject.is_unrated
        self.rules_faults: tuple[str, ...] = ()
        """Why the methodology's files, as they now are, cannot be followed."""
        self.rules_version = 0
        self._loaded = methodology = subject.rules(notice)
        self._stamps, self._is_unreadable = stamps_of(methodology.spec, subject.config_file), False
        self._has_a_log_each = is_blind and log_path is None
        self._file: LogFile | None = None
        start = self._start(methodology)
        if self._has_a_log_each:
            self.worktop = self._worktop(start, None)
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
        return max((own[-1] for own in self.worktop.acts.values()), key=lambda act: act.act, default=None)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def sign_in(self, name: str) -> None:
        author = " ".join(name.split())
        if not 0 < len(author) <= _LONGEST_NAME:
            raise RubricateError(f"Give a name, of at most {_LONGEST_NAME} characters.")
        if self._has_a_log_each:
            path = self._beside_the_subject("blind-" + re.sub(r"\W+", "-", author.casefold()))
            if path != self.log_path:
                self._open(path, self.worktop.start)
                self.rules_version += 1  # so that an open tab saves nothing into another person's log
        elif self.is_blind and self._acts and author != self.author:
            raise RubricateError(f"{self.log_path} has the ratings of {self.author}. Start again with another --log.")
        self.author = author

    def preview(self, name: str, change: Change) -> Entry:
        return self.worktop.tried(name, [*self.worktop.acts.get(name, []), self._act_for(name, change)])

    def require_unchanged(self, name: str, seen_version: str) -> None:
        if seen_version != self.version_of(name):
            raise ConflictError("This has changed since the page showed it, in another tab or by the rules’ files.")

    def inapplicable(self, name: str, ratings: Mapping[str, Answer]) -> list[str]:
        """The criteria that the others' answers rule out, with these ratings over those that stand."""
        entry, ruled_out = self.worktop.entries[name], []
        scoring = self.worktop.methodology.scoring.for_item(entry.item.fields)
        answers = {**scoring.answers_of(entry.outcome.standing.ratings), **ratings}
        for key in scoring.conditions:
            with suppress(ExpressionError):  # it is reported when the item is worked out
                if scoring.applies(key, answers) is False:
                    answers[key] = NOT_APPLICABLE
                    ruled_out.append(key)
        return ruled_out

    def record(self, name: str, change: Change) -> LoggedAct:
        """Raises RubricateError, and then nothing has changed."""
        act = self._act_for(name, change)
        self._require_sense(act)
        self._commit(act, [*self.worktop.acts.get(name, []), act])
        return act

    def undo(self, number: int) -> LoggedAct:
        """Of an item's last act, which it gives."""
        own = next((acts for acts in self.worktop.acts.values() if acts[-1].act == number), None)
        if own is None:
            raise ConflictError("That act has been undone, or followed by another, in another tab.")
        self._commit(replace(self._next_act(own[-1].id), undoes=number), own[:-1])
        return own[-1]

    def needs_a_reason(self, name: str, key: str) -> bool:
        """To change an answer that someone else gave is to correct it."""
        start, acts = self.worktop.start.entries[name], self.worktop.acts.get(name, [])
        by_others = any(key in act.ratings and act.author != self.author for act in acts)
        return not self.is_blind and (by_others or key in start.outcome.standing.ratings)

    def edition(self) -> Edition:
        """From the log as it is on disk, as the command line would make it."""
        if self.is_blind:
            raise RubricateError("A blind review makes no edition.")
        start, path = self.worktop.start, self.log_path
        ratings = read_corrections(path, start.methodology, ReadOptions()) if path and self._acts else None
        return self.subject.edition(start, ratings)

    def follow_files(self) -> None:
        """Until they are sound again, the last sound rules stay."""
        stamps = stamps_of(self._loaded.spec, self.subject.config_file)
        if stamps == self._stamps and not self._is_unreadable:  # then the fault may be in a file that we do not know
            return
        self._stamps, self._is_unreadable = stamps, True
        try:
            self._loaded, self._is_unreadable = self.subject.rules(ignore), False
            if not is_the_same(self._loaded, self.worktop.methodology):
                self.worktop = self._worktop(self._start(self._loaded), self._file)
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
        return Header(FORMAT, file_name(self.subject.path), start.methodology.spec.name, self.is_blind)

    def _open(self, path: Path, start: Start) -> None:
        file = LogFile(path, self._header(start), self._notice)
        try:
            self.worktop = self._worktop(start, file)
        except RubricateError:
            file.close()
            raise
        self.close()
        self._file = file

    def _worktop(self, start: Start, file: LogFile | None) -> Worktop:
        path, log = (file.path, file.log) if file else (self.subject.path, ReviewLog(self._header(start), []))
        return Worktop(start, path, log, self._notice, is_unrated=self.is_unrated)

    def _next_act(self, name: str) -> LoggedAct:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return LoggedAct(self._acts[-1].act + 1 if self._acts else 1, now, self.author, name)

    def _act_for(self, name: str, change: Change) -> LoggedAct:
        entry = self.worktop.entries[name]
        scoring = self.worktop.methodology.scoring.for_item(entry.item.fields)
        for key, answer in change.ratings.items():
            if answer not in scoring.by_key.get(key, ()):
                raise RubricateError(f"{quote(key)} cannot be {quote(answer)}. Choose one of its levels.")
        standing = scoring.answers_of(entry.outcome.standing.ratings)
        answers = standing | change.ratings | dict.fromkeys(self.inapplicable(name, change.ratings), NOT_APPLICABLE)
        ratings = {key: answers[key] for key in scoring.by_key if answers.get(key) != standing.get(key)}
        has_weighed_them = bool(ratings) or change.decision == "sign_off"
        return replace(
            self._next_act(name),
            reason=change.reason.strip() or None,
            ratings=ratings,
            texts=change.texts,
            decision=change.decision,
            into=change.into if change.decision == "merge" else None,
            kept={key: each for key, each in answers.items() if has_weighed_them and key not in ratings},
            asked={key: scoring.by_key[key].label for key in ratings if scoring.by_key[key].is_from_item},
            saw=self.worktop.digest(name),
        )

    def _require_sense(self, act: LoggedAct) -> None:
        outcome = self.worktop.entries[act.id].outcome
        if self.is_blind and (act.texts or act.decision not in (None, "sign_off")):
            raise RubricateError("A blind review takes only ratings.")
        if not (act.ratings or act.texts or act.decision):
            raise RubricateError("Nothing has changed.")
        if act.decision == "merge" and not act.into:
            raise RubricateError("Choose the one that it joins.")
        if act.decision == "restore" and not (outcome.standing.withdrawal or outcome.is_shut_out):
            raise RubricateError("It is not withdrawn, so there is nothing to restore.")
        if outcome.standing.withdrawal and act.decision in (None, "sign_off"):
            raise RubricateError("It is withdrawn. Restore it first.")
        is_correction = any(self.needs_a_reason(act.id, key) for key in act.ratings)
        if not act.reason and (is_correction or act.decision not in (None, "sign_off")):
            raise RubricateError("Give a reason, which readers will see.")

    def _commit(self, act: LoggedAct, standing: list[LoggedAct]) -> None:
        if not (self.author and self._file):
            raise RubricateError("Give your name first.")
        entry = self.worktop.tried(act.id, standing)
        if act.texts and not entry.outcome.calculation:
            raise RubricateError("It has no score, so it can have no prose or flags. Rate it first.")
        if act.decision == "sign_off" and not (entry.outcome.calculation or entry.outcome.is_shut_out):
            raise RubricateError("It has no score to sign off. Rate every criterion first.")
        self._file.append(act)
        self.worktop.settle(act.id, standing, entry)
