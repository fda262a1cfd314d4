"""Open the edition that a saved result holds, working each item out again only when it is needed."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import structs

from engine.domain.outcomes import Entry
from engine.editions.changes import edition_summary
from engine.editions.derivation import derive
from engine.editions.edition import Edition, assemble
from engine.errors import RubricateError, first_few
from engine.inputs.bad_rows import file_name
from engine.inputs.ratings.rated_rows import LoggedRows
from engine.results.reading import SavedResult, StatedScore


class LastEdition:
    """A saved result under its own rules. `label` names it in messages."""

    def __init__(self, saved: SavedResult, label: str) -> None:
        self.saved, self.label, self.methodology = saved, label, saved.methodology
        self.items = {item.id: item for item in saved.items}
        self._entries: dict[str, Entry] = {}

    @classmethod
    def of(cls, edition: Edition, label: str) -> Self:
        """Return what saving an edition and opening it again would give."""
        items = [entry.item for entry in edition.entries]
        return cls(SavedResult(edition.methodology, items, _scores_in(edition), edition.stamp, edition.history), label)

    def entry(self, item_id: str) -> Entry:
        """Return an item with its outcome, which is derived only once."""
        if item_id not in self._entries:
            self._entries[item_id] = derive(self.items[item_id], self.methodology)
        return self._entries[item_id]

    def was_reviewed_in(self, log: LoggedRows) -> bool:
        """Return whether a review showed this result's answers, as far as its name and the times tell.

        A review that began between an earlier edition and this one was of an earlier file with the same name.
        """
        history, seconds = self.saved.history, slice(len("YYYY-MM-DDTHH:MM:SS"))
        times = [each.generated_at for each in history.editions] + [each.generated_at for each in history.rescored_from]
        is_earlier = any(time[seconds] <= log.began[seconds] < self.saved.stamp.generated_at[seconds] for time in times)
        return log.of == file_name(Path(self.label)) and not (log.is_blind or is_earlier)

    @cached_property
    def edition(self) -> Edition:
        """The edition that the items give, with the result's own time and profile.

        The saved changes since the previous edition are dropped if their total does not match, as in an edited file.
        """
        history = self.saved.history
        edition = assemble(self.methodology, map(self.entry, self.items), history)
        if history.changes and history.changes.after.points != edition_summary(edition).points:
            edition = replace(edition, history=structs.replace(history, changes=None))
        return replace(edition, stamp=self.saved.stamp)

    def verified(self) -> Edition:
        """Return the edition. Raise if a score that the result states differs from the one that its ratings give."""
        stated, derived = self.saved.stated_scores, _scores_in(self.edition)
        if wrong := [item_id for item_id in stated | derived if stated.get(item_id) != derived.get(item_id)]:
            cause = "the score does not follow from the ratings under the spec's formulas and rules"
            raise RubricateError(f"{self.label}: {first_few(wrong)}: {cause}. Run `rescore` on it.")
        return self.edition


def _scores_in(edition: Edition) -> dict[str, StatedScore]:
    return {entry.item.id: StatedScore(each.score, each.band) for entry, each in edition.scored}
