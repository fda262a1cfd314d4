"""Remind the user of the input's invalid rows wherever figures could be taken to cover all of it."""

from engine.editions.edition import Edition
from engine.errors import Notice, count


def note_skipped_rows(edition: Edition, notice: Notice) -> None:
    """Tell the user how many rows of the input were skipped, if any were."""
    if skipped := len(edition.history.skipped):
        notice(f"the run skipped {count(skipped, 'invalid row')} of its input, which no figure covers.")
