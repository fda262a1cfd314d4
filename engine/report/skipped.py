"""Report the invalid rows of the input files that a run skipped."""

from collections import defaultdict
from collections.abc import Sequence

from engine.domain.skipped import SkippedRow
from engine.errors import count, first_few
from engine.inputs.bad_rows import place_with_id
from engine.report.terminal.printing import one_line, say

_MOST_CAUSES = 25
_MOST_PLACES = 10


def skipped_note(rows: Sequence[SkippedRow]) -> str:
    """Return a sentence that says how many rows were skipped, and from which files."""
    files = " and ".join(dict.fromkeys(row.file for row in rows))
    return f"{count(len(rows), 'invalid row')} of {files} {'was' if len(rows) == 1 else 'were'} skipped."


def print_skipped(rows: Sequence[SkippedRow]) -> None:
    """Print the skipped rows, grouped by file and cause, up to `_MOST_CAUSES` groups. With no rows, print nothing."""
    places = defaultdict(list)
    for row in rows:
        places[row.file, " ".join(row.causes)].append(place_with_id(row.place, row.id))
    if rows:
        say("\n" + one_line(skipped_note(rows)))
    for (file, causes), alike in list(places.items())[:_MOST_CAUSES]:
        say("  " + one_line(f"{file}: {first_few(alike, _MOST_PLACES)}: {causes}"))
    if len(places) > _MOST_CAUSES:
        say(
            f"  And {count(len(places) - _MOST_CAUSES, 'more cause')}. A result lists every row, in provenance.skipped."
        )
