"""Let one person work in a review, and record each of their acts in the log before it counts."""

from pathlib import Path

from msgspec.structs import replace

from engine.domain.events import now
from engine.domain.outcomes import Entry
from engine.editions.recording import Recorded
from engine.errors import RubricateError
from engine.inputs.ratings.review_log import LoggedAct
from engine.operations.review.composing import ActComposer, ProposedChange
from engine.operations.review.opened import Review
from engine.operations.review.state import ReviewState

_LONGEST_NAME = 60


class ConflictError(RubricateError):
    """The item has changed since the person saw it."""


def tidy_name(typed: str) -> str:
    """Return a name as the log records it. Raise RubricateError if it is empty or too long."""
    name = " ".join(typed.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise RubricateError(f"Give a name, of at most {_LONGEST_NAME} characters.")
    return name


class Session:
    """What one person sees of a review, and does in it. Someone whose `author` is empty can only look."""

    def __init__(self, review: Review, author: str) -> None:
        """Raise RubricateError if the person's log cannot be used, as `Review.log_of` does."""
        self.review, self.author, self._log = review, author, review.log_of(author)

    @property
    def state(self) -> ReviewState:
        return self._log.state

    @property
    def log_path(self) -> Path | None:
        """Return the path of the person's log, or None in a blind review until they give their name."""
        return self._log.file.path if self._log.file else None

    @property
    def is_ousted(self) -> bool:
        """Return whether someone else has begun the blind log that was empty when this person gave their name."""
        return self.review.is_blind and not self._log.belongs_to(self.author)

    @property
    def version(self) -> str:
        """Return a token that changes whenever anything that this person's screens show has changed."""
        review = self.review
        others = hash((self.author, review.rules_faults, len(review.saved_editions)))
        return f"{review.rules_version}.{len(self._log.lines)}.{others}"

    def version_of(self, item_id: str) -> str:
        """Return a token that changes whenever this item gets an act, or the rules change."""
        return f"{self.review.rules_version}.{self.state.acts_on(item_id).last_number}"

    def composer(self, item_id: str) -> ActComposer:
        """Return a composer for this person's next act on this item."""
        return ActComposer(self.state, item_id, self.author, is_blind=self.review.is_blind)

    def preview(self, item_id: str, change: ProposedChange) -> Entry:
        """Return the item and its outcome as they would be after the change, and record nothing."""
        act = self.composer(item_id).compose(change, self._blank_act(item_id))
        return self._replay_with(act).entry

    def require_author(self, author: str) -> None:
        """Raise RubricateError unless `author`, the name that a tab shows, is this person's."""
        if author != self.author:
            cause = f"This browser now has the name {self.author}" if self.author else "This browser has no name now"
            raise RubricateError(f"{cause}. Give yours again.")

    def require_unchanged(self, item_id: str, seen_version: str) -> None:
        """Raise ConflictError if the item has changed since `version_of` gave `seen_version`."""
        if seen_version != self.version_of(item_id):
            cause = "Another person, another tab or an edit of the rules’ files has changed this"
            raise ConflictError(f"{cause} since the page showed it.")

    def record(self, item_id: str, change: ProposedChange) -> LoggedAct:
        """Save the change as an act, and return that act. If it is refused with RubricateError, nothing has changed."""
        composer = self.composer(item_id)
        act = composer.compose(change, self._blank_act(item_id))
        composer.validate(act, replay := self._replay_with(act))
        self._commit(act, replay)
        return act

    def undo(self, item_id: str, number: int, reason: str = "") -> LoggedAct:
        """Undo the item's last act, which must have this number, and return it. A colleague's needs a reason."""
        line, acts = replace(self._blank_act(item_id, reason), undoes=number), self.state.acts_on(item_id)
        if acts.fault(line):
            raise ConflictError("That act has been undone already, or a later one has been added.")
        if cause := self.review.subject.why_not_undoable(acts.active[-1]):
            raise RubricateError(cause)
        self._reverse(acts.active[-1], line)
        return acts.active[-1]

    def redo(self, item_id: str, number: int, reason: str = "") -> LoggedAct:
        """Make the item's last undone act count again, and return it. If a colleague undid it, this needs a reason."""
        line, acts = replace(self._blank_act(item_id, reason), redoes=number), self.state.acts_on(item_id)
        if acts.fault(line):
            raise ConflictError("That act has been redone already, or a later one has been added.")
        self._reverse(acts.undone[-1].undo, line)
        return acts.undone[-1].act

    def is_own(self, line: LoggedAct) -> bool:
        """Return whether this person wrote this line of their log. All of a blind log is one person's."""
        return self.review.is_blind or line.author == self.author

    def _reverse(self, earlier: LoggedAct, line: LoggedAct) -> None:
        """Record an undo or a redo that reverses the `earlier` line."""
        if self.author and not (line.reason or self.is_own(earlier)):
            raise RubricateError(f"Give a reason, since you are reversing what {earlier.author} did.")
        self._commit(line, self._replay_with(line))

    def _replay_with(self, line: LoggedAct) -> Recorded:
        return self.state.replay(line.id, self.state.acts_on(line.id).after(line).active)

    def _blank_act(self, item_id: str, reason: str = "") -> LoggedAct:
        """Return an act on this item that has the next number, the time and the author, and changes nothing."""
        lines = self._log.lines
        return LoggedAct(lines[-1].act + 1 if lines else 1, now(), self.author, item_id, reason.strip() or None)

    def _commit(self, line: LoggedAct, replay: Recorded) -> None:
        """Append the line to the log, and only then update the state. `replay` is its item with the line.

        Raise if the person has given no name, or if the line makes an invalid merge.
        """
        if not (self.author and self._log.file) or self.is_ousted:
            raise RubricateError("Give your name first.")
        self.state.require_valid_merge(line.id, replay)
        self._log.file.append(line)
        self.state.update(line.id, self.state.acts_on(line.id).after(line), replay)
