"""Read the items to be rated."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.config import Config, StrPath
from engine.errors import RubricateError, quote, raise_grouped, suggest
from engine.files.reading import MEGABYTE, read_json
from engine.spec.models import ShapeError
from engine.spec.rubric import Rubric
from engine.trees import Tree


@dataclass(frozen=True)
class Dataset:
    """Valid items with distinct ids, in the order given."""

    items: list[Tree]


def load_dataset(path: StrPath, config: Config) -> Dataset:
    """The items in a file, checked against the methodology's schema."""
    file, plural = Path(path), config.rubric.items.plural
    document = read_json(file, 200 * MEGABYTE)
    if not isinstance(document, dict) or not isinstance(document.get(plural), list):
        raise RubricateError(f'{file}: must be an object with an array "{plural}". Write {{"{plural}": [...]}}.')
    for key in document.keys() - {plural}:
        raise RubricateError(f"{file}: the key {quote(key)} is unknown. {suggest(key, [])}")
    return _validated(file, [(f"{plural}[{i}]", item) for i, item in enumerate(document[plural])], config.rubric)


def _validated(file: Path, placed: list[tuple[str, Any]], rubric: Rubric) -> Dataset:
    faults: dict[str, list[str]] = defaultdict(list)
    places: dict[str, list[str]] = defaultdict(list)
    items = []
    for place, raw in placed:
        name = raw.get(rubric.items.id) if isinstance(raw, dict) else None
        if isinstance(name, str) and name.strip():
            places[name.strip()].append(place)
            place = f"{place} ({quote(name)})"
        try:
            items.append(rubric.item_shape.validate(raw))
        except ShapeError as error:
            for field, cause in error.faults:
                faults[f"{field} {cause}".strip()].append(place)
    for name, uses in places.items():
        if len(uses) > 1:
            faults[f"duplicate {rubric.items.id} {quote(name)}. Give each its own, or remove one."] = uses
    raise_grouped(file, faults)
    return Dataset(items)
