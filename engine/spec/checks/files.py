"""Check a spec's files against the JSON Schemas in spec/schemas."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.validators import extend

from engine.errors import quote, shorten, suggest
from engine.spec.base import Spec
from engine.spec.files import MAIN_FILE
from engine.spec.shipped import FILE_SCHEMAS
from engine.trees import Tree, dotted

_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) is int or (type(value) is float and math.isfinite(value)),
    }
)
_Validator: Any = extend(Draft202012Validator, type_checker=_TYPES)  # type: ignore[no-untyped-call]


def file_problems(spec: Spec, name: str, document: Any) -> Iterator[str]:
    """Yield the ways in which one of a spec's files breaks its JSON Schema."""
    schema = _schema_of(spec, name)
    errors = _Validator(schema, format_checker=FormatChecker(["date"])).iter_errors(document)
    for problem in dict.fromkeys(problem for error in errors for problem in _describe(error, schema)):
        if name == MAIN_FILE:  # some of its keys may have been read from other files
            yield spec.place(problem)
        else:
            yield f"{spec.file_label(spec.key_files.get(Path(name).stem, name))}: {problem}"


def _schema_of(spec: Spec, name: str) -> Any:
    """Return the JSON Schema that one of a spec's files must fit."""
    if name.endswith(".json"):
        return Draft202012Validator.META_SCHEMA
    if spec.dialect.fixed_files:
        return json.loads((FILE_SCHEMAS / f"{spec.kind}-{Path(name).stem}.schema.json").read_bytes())
    schema = json.loads((FILE_SCHEMAS / "rubric.schema.json").read_bytes())
    return schema if name == MAIN_FILE else schema | {"required": []}


def _describe(error: ValidationError, root: Tree) -> Iterator[str]:
    """Yield a schema error in our own words, as a key, a cause and a remedy. `root` is the whole file's schema."""
    path = list(error.absolute_path)
    place = dotted(path) or "top level"
    schema: Tree = error.schema if isinstance(error.schema, dict) else {}
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        for key in (key for key in value if key not in known):
            # In TOML, a line that is added at the end of a file joins the last table.
            is_misplaced = key in root["properties"] and isinstance(value[key], str)
            hint = " If it is for the whole spec, move it above the first [table]." if is_misplaced else ""
            yield f"{dotted([*path, key])}: is unknown. {suggest(key, known)}{hint}"
    elif error.validator == "required":
        for key in (key for key in schema["required"] if key not in value):
            yield f"{dotted([*path, key])}: is missing. Add it."
    elif error.validator == "enum":
        yield f"{place}: {quote(value)} is not allowed. {suggest(value, schema['enum'])}"
    elif "propertyNames" in error.absolute_schema_path:
        yield f"{place}: {quote(value)} cannot be a name. Use letters, digits and '_', starting with a letter."
    else:
        yield f"{place}: {shorten(error.message, 200)}. {schema.get('description', 'Correct it.')}"
