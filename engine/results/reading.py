"""Open a saved result, ours or one without provenance."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.config import Config, configure, require_kind
from engine.errors import RubricateError, quote, raise_grouped
from engine.files.reading import MEGABYTE, read_json
from engine.files.strict_json import MAX_DEPTH
from engine.results.assembly import PROVENANCE_FORMAT, Result
from engine.results.entry import Entry
from engine.spec.base import Spec
from engine.spec.loading import default_name, load_spec, released_version, restore_spec, shipped_names
from engine.spec.models import SchemaMismatchError, Validator
from engine.spec.rubric import Rubric
from engine.trees import Tree

_MAX_BYTES = 2048 * MEGABYTE
_TABLE: Tree = {"type": "object"}
_TABLES: Tree = {"type": "object", "additionalProperties": _TABLE}
_LIST: Tree = {"type": "array", "items": _TABLE}
_NOTES = {"rated_by": _TABLE, "held": _TABLES, "held_ratings": _TABLES, "stale": _TABLES, "corrections": _LIST}
_NOTES |= {
    "samples": {"type": "array", "items": {"type": ["object", "null"]}},
    "quotes": {"type": "object", "additionalProperties": {"type": "string"}},
}
_PROVENANCE = Validator(
    {
        "required": ["format", "items", "methodology"],
        "properties": {
            "format": {"type": "integer"},
            "rescored_from": _LIST,
            "items": {"type": "object", "additionalProperties": {"type": "object", "properties": _NOTES}},
            "methodology": _TABLE,
        },
    },
)


def read_result(path: Path, fallback: Spec | None = None) -> Result:
    """The result as saved, under the spec and config that made it."""
    return result_from(read_result_json(path), path, fallback)


def read_result_json(path: Path) -> Any:
    return read_json(path, _MAX_BYTES, 2 * MAX_DEPTH)


def result_from(document: Any, path: Path, fallback: Spec | None = None) -> Result:
    if not isinstance(document, dict):
        raise _not_a_result(path)
    provenance = _provenance(document, path)
    spec = _spec_of(document, provenance.pop("methodology", None), path, fallback)
    require_kind(spec, "rubric")
    rubric = configure(spec, {}).rubric
    document = _validated(rubric.result_validator, document, path)
    facts = {fact: document.get(name) for fact, name in rubric.result_names.items()}
    config = configure(spec, facts["config"], f"{path}: config")
    notes = provenance.pop("items", {})
    entries = [_entry(config, record, notes) for record in facts["records"]]
    repeated = [name for name, uses in Counter(e.item[rubric.items.id] for e in entries).items() if uses > 1]
    raise_grouped(path, {"this id is repeated. Remove one record.": repeated} if repeated else {})
    run_notes = {key: value for key, value in provenance.items() if key not in ("format", "engine")}
    return Result(
        config, entries, facts["prompt_sha256"], facts["methodology_profile"], facts["generated_at"], run_notes
    )


def current_spec(saved: Result) -> Spec:
    """A shipped methodology as it stands today; any other as the result's own copy has it."""
    spec = saved.config.spec
    return load_spec(spec.name) if spec.shipped and spec.name in shipped_names() else spec


def _provenance(document: Tree, path: Path) -> Tree:
    if (provenance := document.get("provenance")) is None:
        return {}
    if isinstance(provenance, dict) and provenance.get("format", PROVENANCE_FORMAT) != PROVENANCE_FORMAT:
        cause = f"has provenance format {quote(provenance['format'])}; this release reads {PROVENANCE_FORMAT}"
        raise RubricateError(f"{path}: {cause}. Upgrade Rubricate.")
    return _validated(_PROVENANCE, provenance, path)


def _spec_of(document: Tree, copy: Tree | None, path: Path, fallback: Spec | None) -> Spec:
    if copy is not None:
        spec = restore_spec(copy.get("documents"), f"{path}: provenance.methodology")
        spec.shipped = copy.get("shipped") is True
        if copy.get("released") is True:
            spec = replace(spec, released={"documents": spec.documents, "templates": {}})
        return spec
    for candidate in (load_spec(default_name("rubric")), fallback):
        if isinstance(candidate, Rubric):
            names = candidate.result_names
            if names["records"] in document and names["methodology_version"] in document:
                spec = released_version(candidate, document[names["methodology_version"]]) or candidate
                spec.shipped = candidate.shipped
                return spec
    raise _not_a_result(path)


def _entry(config: Config, record: Tree, notes: Tree) -> Entry:
    rubric = config.rubric
    item = record[rubric.items.singular]
    outputs = {stage.output: record[stage.output] for stage in rubric.stages if record[stage.output] is not None}
    entry = Entry(
        item, outputs, record["calculation"], record["runs"], record["error"], notes.get(item[rubric.items.id], {})
    )
    if rubric.rating_stage.output in outputs and (runs := entry.runs.get(rubric.rating_stage.name)):
        entry.notes.setdefault("rated_by", {"source": "model", "model": runs[-1].get("model")})
    return entry


def _validated(validator: Validator, data: Any, path: Path) -> Tree:
    try:
        return validator.validate(data)
    except SchemaMismatchError as error:
        lines = [f"{path}: is not a sound result: {fault}" for fault in error.faults[:10]]
        raise RubricateError(*lines) from None


def _not_a_result(path: Path) -> RubricateError:
    return RubricateError(f"{path}: is not a result. Give a file that `run` or `rescore` wrote.")
