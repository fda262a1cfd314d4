"""Open a result or a ratings file as one rater's ratings, so that any two can be compared."""

from dataclasses import dataclass
from pathlib import Path

from engine.config import Config
from engine.errors import Notice
from engine.inputs.ratings import load_ratings
from engine.results.assembly import Result
from engine.results.reading import read_result_json, result_from
from engine.spec.base import Spec
from engine.trees import Tree


@dataclass(frozen=True)
class Rater:
    name: str
    cells: dict[str, Tree]
    """By item id, then by criterion: a score and a rationale."""


def open_result(path: Path, spec: Spec | None) -> Result | None:
    """None for anything that should be read as a ratings file."""
    if path.suffix.lower() != ".json":
        return None
    document = read_result_json(path)
    return None if isinstance(document, dict) and "ratings" in document else result_from(document, path, spec)


def rater_of(path: Path, result: Result | None, config: Config, notice: Notice) -> Rater:
    if result:
        cells = {result.id_of(entry): entry.cells(result.config.rubric) for entry in result.entries}
    else:
        cells = {
            name: {key: {"score": score, "rationale": row.rationales.get(key)} for key, score in row.scores.items()}
            for name, row in load_ratings(path, config, notice=notice).rows.items()
        }
    # A result made on other scales may hold ratings that mean nothing on these.
    valid = {name: {key: given[key] for key in config.scoring.ratings_in(given)} for name, given in cells.items()}
    return Rater(str(path), valid)
