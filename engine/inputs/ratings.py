"""Read ratings that people, or another run, supply in a file."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from engine.config import Config, StrPath
from engine.errors import Notice, RubricateError, ignore, quote, raise_grouped, suggest
from engine.inputs.formula_escaping import unescape_formula
from engine.inputs.records import read_records
from engine.inputs.tables import Layout, heading_key
from engine.spec.models import Validator
from engine.spec.schemas import record
from engine.trees import Tree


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


def load_ratings(path: StrPath, config: Config, *, notice: Notice = ignore) -> RatingsFile:
    """Records with `id`, a rating for each criterion, and optional `<key>_rationale`, `author` and `reason`."""
    file, keys, rows = Path(path), [criterion.key for criterion in config.rubric.criteria], {}
    for place, found in read_records(file, _layout(config), None, notice):
        texts = {name: unescape_formula(value) for name, value in found.items() if isinstance(value, str) and value}
        scores = {key: found[key] for key in keys if found[key] is not None}
        rationales = {key: texts[f"{key}_rationale"] for key in keys if f"{key}_rationale" in texts}
        rows[texts["id"]] = RatedRow(place, scores, rationales, texts.get("author"), texts.get("reason"))
    if rows and not any(row.scores for row in rows.values()):
        raise RubricateError(f"{file}: holds no rating. Fill in columns named {', '.join(keys)}.")
    return RatingsFile(file, rows)


def exported_columns(config: Config) -> list[str]:
    """What an exported sheet shows beside the ratings. None of it is read back."""
    roles, scoring = config.rubric.items, config.scoring
    names = [roles.title, roles.date, roles.url, "status", scoring.score_field, scoring.band_field]
    names += ["review", "rated_by", "error"]
    taken = {heading_key(name) for name in ("", roles.id, *_fields(config))}
    return [name for name in dict.fromkeys(names) if heading_key(name) not in taken]


def _fields(config: Config) -> Tree:
    text = {"type": ["string", "null"]}
    fields: Tree = {"id": {"type": "string", "minLength": 1}, "author": text, "reason": text}
    for criterion in config.rubric.criteria:
        fields[criterion.key] = {"type": ["integer", "null"], "enum": [*range(criterion.top + 1), None]}
        fields[f"{criterion.key}_rationale"] = text
    return fields


def _layout(config: Config) -> Layout:
    roles, unread = config.rubric.items, exported_columns(config)
    aliases = {c.key: [c.label] for c in config.rubric.criteria if heading_key(c.label) not in map(heading_key, unread)}
    aliases["id"] = [name for name in (roles.id, *roles.aliases.get(roles.id, [])) if name != "id"]
    validator = Validator(record(_fields(config)) | {"required": ["id"]})
    return Layout(validator, "ratings", "id", aliases, unread=unread)
