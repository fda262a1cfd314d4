"""Save an edition: a new result and its page. A blind review has only its log to hand on."""

from collections.abc import Mapping

from msgspec import Struct

from engine.files.writing import require_new, write_new
from engine.review.frame import ActionResponse, Frame

_ACTS_LISTED = 50


class EditionScreen:
    class Saving(Struct, frozen=True):
        name: str

    def __init__(self, frame: Frame) -> None:
        self._frame, self._review = frame, frame.review
        self._saved: list[list[str]] = []

    def page(self, _query: Mapping[str, str]) -> str:
        review = self._review
        acts = sorted((act for own in review.state.acts.values() for act in own), key=lambda act: -act.act)
        return self._frame.page(
            "edition",
            "Your ratings" if review.is_blind else "Save edition",
            acts=acts[:_ACTS_LISTED],
            standing=len(acts),
            lacking=sum(bool(entry.outcome.failure) for entry in review.state.entries.values()),
            free_name=self._frame.free_name("reviewed", ".json", ".html"),
            folder=self._frame.folder.resolve(),
            saved=self._saved,
            comparison=review.log_path and review.subject.next_command(review.log_path),
        )

    def save(self, saving: Saving) -> ActionResponse:
        # The first screen does without these.
        from engine.report.page.document import page_pieces
        from engine.results.writing import write_result

        result = self._frame.new_file(saving.name, ".json")
        page = result.with_suffix(".html")
        require_new(result, page)
        self._review.follow_files()
        edition = self._review.edition()
        write_result(edition, result)
        write_new(page, page_pieces(edition))
        self._saved.append([str(path.resolve()) for path in (result, page)])
        return ActionResponse(f"Saved {result} and {page}.", "edition")
