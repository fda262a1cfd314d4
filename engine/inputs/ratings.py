"""Read ratings that people, or another run, supply in a file."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from engine.domain.criteria import Answer
from engine.domain.ratings import FileRater
from engine.errors import Notice, RubricateError, ignore, quote, raise_grouped, suggest
from engine.inputs.formula_escaping import unescape_formula
from engine.inputs.records import read_records
from engine.inputs.tables import Layout, heading_key
from engine.spec.config import Config, StrPath
from engine.spec.methodology import Methodology
from engine.spec.models import Validator
from engine.spec.rubric import Rubric
from engine.spec.schemas import record
from engine.trees import Tree


class RatedRow(Struct, frozen=True):
    file_name: str
    place: str
    scores: dict[str, Answer]
    rationales: dict[str, str]
    author: str | None
    reason: str | None

    @property
    def rater(self) -> FileRater:
        return FileRater(self.file_name, self.place, self.author, self.reason)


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
    file, rubric, rows = Path(path), Methodology.require(config).spec, {}
    keys = [criterion.key for criterion in rubric.criteria]
    rationale_columns = [(key, f"{key}_rationale") for key in keys]
    file_name = file.name.encode(errors="replace").decode()  # a path may hold bytes that are no text
    for place, found in read_records(file, _layout(rubric), None, notice):
        scores = {key: found[key] for key in keys if found[key] is not None}
        rationales = {
            key: unescape_formula(found[column]).strip() for key, column in rationale_columns if found[column]
        }
        author, reason = (
            unescape_formula(found["author"] or "") or None,
            unescape_formula(found["reason"] or "") or None,
        )
        rows[unescape_formula(found["id"])] = RatedRow(file_name, place, scores, rationales, author, reason)
    if rows and not any(row.scores for row in rows.values()):
        raise RubricateError(f"{file}: holds no rating. Fill in columns named {', '.join(keys)}.")
    return RatingsFile(file, rows)


def exported_columns(rubric: Rubric) -> list[str]:
    """What an exported sheet shows beside the ratings. None of it is read back."""
    roles, score = rubric.items, rubric.score_names
    names = [roles.title, roles.date, roles.url, "status", score.value, score.band]
    names += ["review", "rated_by", "error"]
    taken = {heading_key(name) for name in ("", roles.id, *_fields(rubric))}
    return [name for name in dict.fromkeys(names) if heading_key(name) not in taken]


def _fields(rubric: Rubric) -> Tree:
    text = {"type": ["string", "null"]}
    fields: Tree = {"id": {"type": "string", "minLength": 1}, "author": text, "reason": text}
    for criterion in rubric.criteria:
        fields[criterion.key] = {"type": ["integer", "null"], "enum": [*criterion.answers, None]}
        fields[f"{criterion.key}_rationale"] = text
    return fields


def _layout(rubric: Rubric) -> Layout:
    roles, unread = rubric.items, exported_columns(rubric)
    aliases = {c.key: [c.label] for c in rubric.criteria if heading_key(c.label) not in map(heading_key, unread)}
    aliases["id"] = [name for name in (roles.id, *roles.aliases.get(roles.id, [])) if name != "id"]
    validator = Validator(record(_fields(rubric)) | {"required": ["id"]})
    return Layout(validator, "ratings", "id", aliases, unread=unread)
