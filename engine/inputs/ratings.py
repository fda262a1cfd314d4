"""Read ratings that people, or another run, supply in a file."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from engine.config import Config, StrPath
from engine.errors import quote, raise_grouped, suggest
from engine.files.reading import MEGABYTE, read_text


@dataclass(frozen=True)
class RatedRow:
    place: str
    scores: dict[str, int]
    rationales: dict[str, str]
    author: str | None
    reason: str | None


@dataclass(frozen=True)
class RatingsFile:
    path: Path
    rows: dict[str, RatedRow]

    def require_known(self, ids: Collection[str]) -> None:
        unknown = [name for name in self.rows if name not in ids]
        faults = {
            f"the id {quote(name)} is unknown. {suggest(name, ids) if index < 5 else ''}".strip(): [
                self.rows[name].place
            ]
            for index, name in enumerate(unknown)
        }
        raise_grouped(self.path, faults)

    def require_whole(self, keys: Collection[str]) -> None:
        """A row rates every criterion or none."""
        faults = defaultdict(list)
        for row in self.rows.values():
            if row.scores and (missing := [key for key in keys if key not in row.scores]):
                faults[f"no rating for {', '.join(missing)}. Rate every criterion, or none."].append(row.place)
        raise_grouped(self.path, faults)


def load_ratings(path: StrPath, config: Config) -> RatingsFile:
    """A table with `id`, a column for each criterion, and optional `<key>_rationale`, `author` and `reason`."""
    file, rows, faults = Path(path), {}, defaultdict(list)
    for number, cells in enumerate(csv.DictReader(io.StringIO(read_text(file, 200 * MEGABYTE))), 2):
        place, name, scores, rationales = f"row {number}", cells.get("id") or "", {}, {}
        for criterion in config.rubric.criteria:
            if (cell := cells.get(criterion.key) or "") in [str(level) for level in range(criterion.top + 1)]:
                scores[criterion.key] = int(cell)
            elif cell:
                faults[f"{criterion.key} must be from 0 to {criterion.top}, not {quote(cell)}."].append(place)
            if rationale := cells.get(f"{criterion.key}_rationale"):
                rationales[criterion.key] = rationale
        if name in rows:
            faults[f"duplicate id {quote(name)}. Keep one row."].append(place)
        rows[name] = RatedRow(place, scores, rationales, cells.get("author") or None, cells.get("reason") or None)
    raise_grouped(file, faults)
    return RatingsFile(file, rows)
