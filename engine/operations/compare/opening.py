"""Read the sources of ratings that a result is held against."""

from collections.abc import Sequence

from engine.inputs.options import ReadOptions
from engine.inputs.ratings.many_raters import read_raters
from engine.inputs.source import Source
from engine.operations.compare.sources import NamedSource
from engine.operations.opening import open_if_result
from engine.spec.methodology import Methodology


def open_raters(paths: Sequence[Source], methodology: Methodology, reading: ReadOptions) -> list[NamedSource]:
    """Read sources of ratings to hold a result against: other results, sheets, logs, or tables of several raters."""
    return [
        NamedSource(
            str(path),
            open_if_result(path, None) or read_raters(path, methodology, reading, beside_ratings=len(paths) > 1),
        )
        for path in paths
    ]
