"""Save an edition as a new result and its page. In a blind review the screen points to the log instead."""

from collections.abc import Mapping

from msgspec import Struct

from engine.files.writing import require_new, write_new
from engine.operations.review.index_subject import IndexSubject
from engine.operations.review.opened import SAVED_KIND
from engine.review.frame import ActionResponse, Frame

_ACTS_LISTED = 50


class EditionScreen:
    """The screen that lists the review's acts, and saves an edition."""

    class SaveRequest(Struct, frozen=True):
        """The request to save an edition under this file name. An index names its own."""

        name: str = ""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._review = frame, frame.review

    def page(self, _query: Mapping[str, str]) -> str:
        """Render the screen, which lists the last `_ACTS_LISTED` acts (saved changes), newest first."""
        review, session = self._review, self._frame.session
        acts = session.state.active_acts[::-1]
        return self._frame.page(
            "edition",
            "Your ratings" if review.is_blind else "Save edition",
            acts=acts[:_ACTS_LISTED],
            act_count=len(acts),
            flag_counts=session.state.queue.flag_counts,
            free_name=self._frame.unused_file_name(SAVED_KIND, ".json", ".html"),
            folder=self._frame.folder.resolve(),
            saved=[(each, review.changes_since(each)) for each in reversed(review.saved_editions)],
            index=review.subject.index.path if isinstance(review.subject, IndexSubject) else None,
            comparison=session.log_path and review.subject.next_command(session.log_path),
        )

    def save(self, request: SaveRequest) -> ActionResponse:
        """Reload the rules, and write the edition as a result and its page beside the log. Overwrite nothing.

        An index gets only the result, as its next edition.
        """
        if isinstance(subject := self._review.subject, IndexSubject):
            self._review.reload_rules()
            result = subject.save(self._review.ratings())
            self._review.note_saved(result.resolve(), None)
            return ActionResponse(f"Saved {result}.", "edition")
        # These are slow to import, and the first screen needs neither.
        from engine.report.page.document import page_pieces
        from engine.results.writing import write_result

        result = self._frame.output_path(request.name, ".json")
        page = result.with_suffix(".html")
        require_new(result, page)
        self._review.reload_rules()
        edition = self._review.edition()
        write_result(edition, result)
        write_new(page, page_pieces(edition))
        self._review.note_saved(result.resolve(), page.resolve())
        return ActionResponse(f"Saved {result} and {page}.", "edition")
