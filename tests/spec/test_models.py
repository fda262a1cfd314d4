import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from engine.spec.models import SchemaMismatchError, Validator, build_model, unsupported
from engine.spec.schemas import map_children, record

small = st.integers(-1, 3)
names = st.sampled_from(["a", "copy", "_b", "c d", "model_x"])
# Texts have no outer spaces, and floats a fraction: the models strip the former and refuse 1.0 as an integer.
scalars = st.none() | st.booleans() | small | st.sampled_from([0.5, 2.5, "", "a", "ab", "é😀b"])
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3))


def typed(kind, **optional):
    return st.fixed_dictionaries({"type": st.sampled_from([kind, [kind, "null"]])}, optional=optional)


def containers(inner):
    objects = st.dictionaries(names, inner, max_size=2).flatmap(
        lambda fields: typed("object", additionalProperties=st.booleans(), required=st.just(list(fields)[:1])).map(
            lambda schema: schema | {"properties": fields}
        )
    )
    arrays = typed("array", items=inner, minItems=st.integers(0, 2), maxItems=st.integers(0, 2))
    return objects | arrays | typed("object", additionalProperties=inner)


lengths = st.integers(0, 3)
schemas = st.recursive(
    typed("integer", minimum=small, exclusiveMaximum=small, enum=st.just([0, 1]))
    | typed("number", maximum=small, exclusiveMinimum=small)
    | typed("string", minLength=lengths, maxLength=lengths, pattern=st.just("b$"), enum=st.just(["a", None]))
    | typed("boolean", const=st.booleans()),
    containers,
    max_leaves=3,
)


def with_null_for_absent(schema):
    """An optional property whose type lists null takes it, whatever else it says."""
    schema = map_children(schema, with_null_for_absent)
    for key, part in schema.get("properties", {}).items():
        if key not in schema.get("required", []) and "null" in part["type"]:
            schema["properties"][key] = {"anyOf": [part, {"type": "null"}]}
    return schema


@pytest.mark.slow
@settings(max_examples=300)
@given(schemas, st.lists(values, min_size=5, max_size=10))
def test_a_model_and_its_schema_give_the_same_verdicts(schema, instances):
    whole = record({"x": schema})
    assert list(unsupported(whole)) == []
    validator, oracle = Validator(whole), Draft202012Validator(with_null_for_absent(whole))
    for instance in [*instances, None, 1, True, "a", [], {}]:
        try:
            valid = validator.validate({"x": instance})
            assert oracle.is_valid(valid)
            assert validator.validate(valid) == valid
            accepted = True
        except SchemaMismatchError:
            accepted = False
        assert accepted == oracle.is_valid({"x": instance}), instance


def test_a_model_dumps_what_the_validator_gives():
    inner = {"type": "object", "properties": {"copy": {"type": "integer", "enum": [0, 1]}, "c d": {"type": "string"}}}
    optional = {"_b": {"type": ["string", "null"], "enum": ["a"]}, "model_x": {"type": "object", "default": {}}}
    schema = {"type": "object", "properties": optional | {"a": {"type": "array", "items": inner}}}
    given = {"a": [{"copy": 1, "other": " x "}, {"c d": " x "}]}
    expected = {"_b": None, "model_x": {}, "a": [{"copy": 1, "other": " x "}, {"c d": "x"}]}
    assert Validator(schema).validate(given) == Validator(schema).validate(expected) == expected
    assert build_model(schema, "Sample", BaseModel).model_validate(expected).model_dump() == expected


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "uniqueItems": True},
        {"type": "string", "format": "email"},
        {"type": ["string", "integer"]},
        {"minimum": 1},
        {"oneOf": []},
    ],
)
def test_what_cannot_be_honoured_is_refused(schema):
    assert list(unsupported(record({"x": schema})))
