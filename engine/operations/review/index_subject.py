"""Review the latest edition of an index, and save the next one into its folder."""

from collections.abc import Sequence
from pathlib import Path

from engine.editions.acts import count_recorded_acts
from engine.errors import Notice, RubricateError
from engine.inputs.ratings.logged_ratings import act_as_row
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.review_log import LoggedAct
from engine.operations.advance import EditionInputs, advance
from engine.operations.index import adds_nothing, for_index, unsaved_logs, unsaved_note
from engine.operations.review.subjects import ResultSubject
from engine.results.index_folder import IndexFolder
from engine.results.writing import write_result


class IndexSubject(ResultSubject):
    """The edition at `path`, which was the index's latest when the review began."""

    def __init__(
        self, index: IndexFolder, path: Path, spec: str | None, config_file: Path | None, notice: Notice
    ) -> None:
        super().__init__(path, spec, config_file)
        self.index, self._notice = index, notice
        self._latest: ResultSubject = self

    def log_to_resume(self, chosen: Path | None) -> Path | None:
        """Return the log for a review that is not blind: the chosen one, or else the latest with unsaved acts, if any.

        A review that was stopped after one save and before the next thus goes on. Other such logs get a note.
        """
        unsaved = unsaved_logs(self.last.edition, self.index)
        resumed = chosen or max(unsaved, default=None)
        for log, missing in unsaved.items():
            if not (resumed and log.resolve() == resumed.resolve()):
                self._notice(unsaved_note(log, missing, self.index))
        return resumed

    def why_not_undoable(self, act: LoggedAct) -> str:
        latest = self._read_latest().last
        if act.id in latest.items and count_recorded_acts([act_as_row(act, "").row], latest.items[act.id]):
            remedy = "To take it back, restore the item or change it again."
            return f"That act is saved in the index, so it cannot be undone. {remedy}"
        return ""

    def save(self, ratings: Sequence[RatingsFile]) -> Path:
        """Write the index's next edition with these ratings, which are the log's, and return its path.

        They are laid over the latest edition, which a run may have added meanwhile. Raise if nothing would change.
        """
        with self.index.locked():
            latest, output = self._read_latest(), self.index.next_path()
            methodology, last = latest.load_methodology(self._notice), latest.last
            edition = advance(last, methodology, EditionInputs(ratings=ratings), None, self._notice)
            if adds_nothing(edition, last, None, self.index):
                raise RubricateError(f"There is nothing to save: {latest.path.name} has all of it.")
            write_result(for_index(edition, last, None, self.index), output)
            return output

    def _read_latest(self) -> ResultSubject:
        """Return the edition that is now the index's latest, under the review's spec and config."""
        if (path := self.index.require_latest()) != self._latest.path:
            self._latest = ResultSubject(path, self.spec, self.config_file)
        return self._latest
