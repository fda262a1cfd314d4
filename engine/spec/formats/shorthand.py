"""The defaults for what a rubric of format 2 leaves out. Saved results rely on them, so they must not change."""

import re

from engine.domain.checklists import MAX_ENTRIES, Checklist
from engine.domain.outcomes import Status
from engine.spec.keys.rubric import ItemRoles, RubricKeys
from engine.spec.schemas import record
from engine.trees import Tree

DEFAULT_PROMPT = "(default)"
ITEM_SCHEMA = "schemas/(item).json"
_REPLY_SCHEMA = "schemas/(reply).json"
_RESULT_SCHEMA = "schemas/(result).json"

_MODEL = {"model": "gpt-5.4", "reasoning_effort": "medium", "max_iterations": 2, "max_output_tokens": 8192}
_RATIONALE = {"maxLength": 600}  # a small model does not stop without a bound
_POINTS = {"type": "number", "minimum": -(10**9), "maximum": 10**9}
_TEXT = {"type": "string", "minLength": 1}


def with_defaults(given: Tree) -> Tree:
    """Return a rubric's TOML keys with format 2's defaults filled in. The types in `spec/keys` default the rest."""
    singular = given.get("items", {}).get("singular", "item")
    items = {"singular": singular, "plural": f"{singular}s", "schema": ITEM_SCHEMA, "id": "id", "order": []}
    items |= given.get("items", {})
    items.setdefault("title", "title" if items["schema"] == ITEM_SCHEMA else items["id"])
    stages = given.get("stages", {"rater": {}})
    stages = {name: _stage_with_defaults(name, stage, is_alone=len(stages) == 1) for name, stage in stages.items()}
    has_default_prompt = any(stage.get("prompt") == DEFAULT_PROMPT for stage in stages.values())
    defaults = {
        "kind": "rubric",
        "name": re.sub(r"[^a-z0-9]+", "-", given["title"].lower()).strip("-") or "rubric",
        "version": "1.0",
        "effective_date": "",
        "description": "",
        "guidance": "",
        "result": {"schema": _RESULT_SCHEMA},
        "rationale": _RATIONALE if has_default_prompt else {},
        **{key: {} for key in ("criteria", "scoring", "calculation", "score", "bands", "tables")},
    }
    model = _MODEL | given.get("model_defaults", {})
    return defaults | given | {"items": items, "stages": stages, "model_defaults": model}


def _stage_with_defaults(name: str, given: Tree, *, is_alone: bool) -> Tree:
    """Return a stage's keys with their defaults. A rubric's only stage is its rating stage, unless it says not."""
    if given.get("rates", is_alone):
        return {"rates": True, "output": "assessment", "prompt": DEFAULT_PROMPT, "schema": _REPLY_SCHEMA} | given
    return {"output": name, "prompt": f"{name}.md.j2", "schema": f"schemas/{name}.schema.json"} | given


def default_schemas(keys: RubricKeys, *, needs_title: bool) -> dict[str, Tree]:
    """Return the schemas of an item, a reply and a result, by the names that `with_defaults` gave them.

    With `needs_title`, every item must have the field that `items.title` names.
    """
    return {
        ITEM_SCHEMA: _item_schema(keys.items, needs_title=needs_title),
        _REPLY_SCHEMA: {"type": "object", "properties": {}},
        _RESULT_SCHEMA: _result_schema(keys),
    }


def _item_schema(roles: ItemRoles, *, needs_title: bool) -> Tree:
    """Return the schema of an item that has an id, the fields that `[items]` names, and any others."""
    required = dict.fromkeys([roles.id, *([roles.title] if needs_title else []), *roles.order], _TEXT)
    if roles.date:
        required[roles.date] = _TEXT | {"format": "date"}
    optional: Tree = {name: {} for name in (roles.title, *roles.evidence, *roles.aliases)}
    typed = [
        (roles.summary, {"type": "string"}),
        (roles.url, {"type": "string", "format": "uri"}),
        (roles.extra, {"type": "object"}),
    ]
    optional |= {name: schema for name, schema in typed if name}
    optional = {name: schema for name, schema in optional.items() if name not in required}
    return record(required, optional) | {"additionalProperties": True}


def with_checklist(item_schema: Tree, checklist: Checklist) -> Tree:
    """Return an item's schema with the checklist's field added, and required."""
    entry = record({checklist.text: _TEXT, checklist.points: _POINTS}) | {"additionalProperties": True}
    entries = {"type": "array", "items": entry, "minItems": 1, "maxItems": MAX_ENTRIES}
    required = list(dict.fromkeys([*item_schema.get("required", []), checklist.field]))
    return item_schema | {"properties": item_schema["properties"] | {checklist.field: entries}, "required": required}


def _result_schema(keys: RubricKeys) -> Tree:
    """Return the default JSON Schema of a result file."""

    def reference(file: str) -> Tree:
        return {"$ref": file.removeprefix("schemas/")}

    outputs = {each.output: {"anyOf": [reference(each.schema), {"type": "null"}]} for each in keys.stages.values()}
    one = {
        keys.items.singular: reference(keys.items.schema),
        "status": {"type": "string", "enum": [status.value for status in Status]},
        **outputs,
        "calculation": {"type": ["object", "null"]},
        "runs": {"type": "object"},
        "error": {"type": ["string", "null"]},
    }
    clock = {
        "cumulative_points": {"type": "integer"},
        "remaining_seconds": {"type": "number"},
        "evidence_pressure_percent": {"type": "number"},
    }
    return record(
        {
            "schema_version": {"type": "string", "const": "1.0"},
            "methodology_version": {"type": "string"},
            "effective_date": {"type": ["string", "null"]},
            "methodology_profile": {"type": "string", "enum": ["published", "custom", "draft"]},
            "generated_at": {"type": "string"},
            "config": {"type": "object"},
            "prompt_sha256": {"type": "object"},
            **(clock if keys.clock else {}),
            "complete": {"type": "boolean"},
            keys.items.plural: {"x-from": "records", "type": "array", "items": record(one)},
        },
        {"provenance": {"type": "object"}},
    )
