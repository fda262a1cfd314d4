"""Build and transform JSON Schemas: write out their references, and give them the strict form that providers need."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from typing import Any

from engine.errors import RubricateError
from engine.trees import Tree, dotted

ANNOTATIONS = frozenset({"$schema", "$id", "$comment", "$defs", "title", "description", "examples"})
MAX_SUBSCHEMAS = 10_000
MAX_SCHEMA_DEPTH = 40
_PROVIDER_FORMATS = {"date"}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


def record(properties: Mapping[str, Tree], optional: Mapping[str, Tree] | None = None) -> Tree:
    """Return the schema of an object with these required and optional properties, and no others."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": {**properties, **(optional or {})}} | closed


def types_of(schema: Tree) -> list[str]:
    """Return a schema's `type` as a list, which is empty if it has none."""
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def nullable(schema: Tree) -> Tree:
    """Return the schema with null added to its `type` and any `enum`. One with no type, or with null, is unchanged."""
    if "null" in types_of(schema) or "type" not in schema:
        return schema
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | {"type": [*types_of(schema), "null"]} | choices


def map_children(schema: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """Return the schema with `change` applied to each schema directly within it."""
    changed = dict(schema)
    if "properties" in schema:
        changed["properties"] = {name: change(child) for name, child in schema["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            changed[keyword] = change(schema[keyword])
    return changed


def walk(schema: Tree, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Tree]]:
    """Yield the schema and every schema within it, each with its dotted place."""
    yield dotted(path) or "top level", schema
    for name, child in schema.get("properties", {}).items():
        yield from walk(child, (*path, name))
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from walk(schema[keyword], (*path, keyword))


def inline(file: str, files: Mapping[str, Tree]) -> Tree:
    """Return a file's schema with each `$ref` replaced by its target in `files`. Nothing is ever fetched.

    An `anyOf` of one schema and null becomes that schema, made nullable. Raises RubricateError for a reference that is
    broken or circular, and for a schema that grows too large.
    """
    expanded = count(1)

    def expand(schema: Any, home: str, trail: tuple[str, ...], depth: int) -> Tree:
        """Inline one schema. `home` is its file, and `trail` has the references being followed, to detect a cycle."""
        if next(expanded) > MAX_SUBSCHEMAS or depth > MAX_SCHEMA_DEPTH:
            limits = f"{MAX_SUBSCHEMAS:,} parts, or {MAX_SCHEMA_DEPTH} levels"
            raise RubricateError(f"{file}: with each $ref written out, it is over the limit of {limits}. Simplify it.")
        if not isinstance(schema, dict):
            raise RubricateError(f"{home}: the schema {schema!r} is not supported. Write it as an object.")
        own = {key: value for key, value in schema.items() if key not in {"$ref", "$defs"}}
        if len(options := own.get("anyOf", [])) == 2 and {"type": "null"} in options:
            other = options[options[0] == {"type": "null"}]
            del own["anyOf"]
            return _merge_ref_siblings(nullable(expand(other, home, trail, depth + 1)), own, home)
        own = map_children(own, lambda child: expand(child, home, trail, depth + 1))
        if "$ref" not in schema:
            return own
        name, _, pointer = schema["$ref"].partition("#")
        name = f"schemas/{name}" if name else home
        if f"{name}#{pointer}" in trail:
            raise RubricateError(f"{home}: $ref '{schema['$ref']}' contains itself. Unroll it.")
        try:
            target = files[name]
            for step in pointer.split("/")[1:]:
                target = target[step]
        except (KeyError, TypeError):
            cause = f"$ref '{schema['$ref']}' leads nowhere"
            raise RubricateError(f"{home}: {cause}. Name a file in schemas/, or '#/$defs/…'.") from None
        return _merge_ref_siblings(expand(target, name, (*trail, f"{name}#{pointer}"), depth + 1), own, home)

    return expand(files[file], file, (), 0)


def _merge_ref_siblings(target: Tree, siblings: Tree, home: str) -> Tree:
    """Return a reference's target with the annotations, `default` and `x-` keys beside the reference. Refuse others."""
    if extra := [key for key in siblings if key not in ANNOTATIONS | {"default"} and not key.startswith("x-")]:
        raise RubricateError(f"{home}: '{extra[0]}' stands beside $ref or anyOf. Move it into the target.")
    return target | siblings


def closed(schema: Tree) -> Tree:
    """Return the schema with all properties required and no others allowed, at any depth. Optional ones allow null."""
    schema = map_children(schema, closed)
    if "properties" not in schema:
        return schema
    required = schema.get("required", [])
    fields = {name: part if name in required else nullable(part) for name, part in schema["properties"].items()}
    return schema | record(fields) | {"type": schema.get("type", "object")}


def for_provider(schema: Tree) -> Tree:
    """Return the schema without the keywords that providers refuse, at any depth.

    These are `default`, `x-` keys, annotations other than `description`, and any `format` other than `date`. Replies
    are still validated against the whole schema.
    """
    kept = {
        key: value
        for key, value in schema.items()
        if key not in ANNOTATIONS - {"description"} and key != "default" and not key.startswith("x-")
    }
    if kept.get("format") not in _PROVIDER_FORMATS:
        kept.pop("format", None)
    return map_children(kept, for_provider)


def without_keywords(schema: Tree, keywords: Collection[str]) -> Tree:
    """Return the schema without these keywords, at any depth. A property with such a name stays."""
    kept = {key: value for key, value in schema.items() if key not in keywords}
    return map_children(kept, lambda child: without_keywords(child, keywords))


def schema_size(schema: Tree) -> tuple[int, int]:
    """Return how many properties a schema has in all, and how many levels of objects."""
    sizes = []

    def measure(child: Tree) -> Tree:
        sizes.append(schema_size(child))
        return child

    map_children(schema, measure)
    properties = len(schema.get("properties", {})) + sum(number for number, _ in sizes)
    return properties, ("properties" in schema) + max((depth for _, depth in sizes), default=0)


def without_wording(schema: Tree) -> Tree:
    """Normalise a schema for comparison: drop annotations such as `description`, and sort `required` and `enum`."""
    kept = {key: value for key, value in schema.items() if key not in ANNOTATIONS}
    kept |= {key: sorted(kept[key], key=str) for key in ("required", "enum") if key in kept}
    return map_children(kept, without_wording)


def defaults_of(schema: Tree) -> Tree:
    """Return the defaults of an object's properties, as nested dicts."""
    found = {}
    for name, part in schema["properties"].items():
        if "default" in part:
            found[name] = part["default"]
        elif "properties" in part:
            found[name] = defaults_of(part)
    return found


def names_of(schema: Tree) -> Any:
    """Return a schema's property names as nested dicts, to check expressions. A leaf is its `enum` set, or None."""
    if "properties" in schema:
        return {name: names_of(part) for name, part in schema["properties"].items()}
    return frozenset(schema["enum"]) if "enum" in schema else None


def schema_for(default: Any) -> Tree:
    """Return the schema of a config value with this default. The value must have the default's type."""
    if isinstance(default, dict):
        return record({key: schema_for(value) for key, value in default.items()})
    if isinstance(default, list):
        return {"type": "array", "items": _member_schema(default), "default": default}
    return {"type": _JSON_TYPES[type(default)], "default": default}


def _member_schema(members: list[Any], *, is_nested: bool = False) -> Tree:
    """Infer the schema of a list's members from those of its default value. An empty default means strings.

    `is_nested` is for the cells of a list of lists, which may be of mixed types.
    """
    if members and all(isinstance(member, list) for member in members):
        return {"type": "array", "items": _member_schema([each for row in members for each in row], is_nested=True)}
    kinds = {float if type(member) is int else type(member) for member in members}
    if list in kinds or (is_nested and len(kinds) > 1):
        return {}
    sample = 0.0 if any(isinstance(member, float) for member in members) else next(iter(members), "")
    return {"type": _JSON_TYPES[type(sample)]}
