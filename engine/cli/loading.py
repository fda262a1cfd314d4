"""Read the files that several commands are given into the objects that the operations take.

It is slow to import, so a command imports it only when it runs.
"""

from pathlib import Path

from engine.editions.edition import Edition
from engine.inputs.items import Dataset, read_items
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.routing import options_for_items, options_for_ratings
from engine.operations.rescore import saved_edition
from engine.results.reading import read_result
from engine.spec.base import Spec
from engine.spec.methodology import Methodology


def open_edition(path: Path, fallback: Spec | None = None) -> Edition:
    """Read a result, and return its edition. Raise if its stated scores do not follow from its ratings.

    `fallback` is tried as the spec of a result that carries none.
    """
    return saved_edition(read_result(path, fallback), str(path))


def open_items(path: Path, methodology: Methodology, reading: ReadOptions, *, beside_ratings: bool = False) -> Dataset:
    """Read items. With `beside_ratings`, some of the column maps may be meant for a ratings file."""
    return read_items(path, methodology, options_for_items(reading, methodology, beside_ratings=beside_ratings))


def open_corrections(
    path: Path, methodology: Methodology, reading: ReadOptions, *, beside_items: bool = False
) -> RatingsFile:
    """Read a sheet or log about a result's items. With `beside_items`, some column maps may be for an input file."""
    return read_corrections(path, methodology, options_for_ratings(reading, methodology, beside_items=beside_items))
