"""The JSON Schemas of a result. A spec's own schema may say more about a result than the engine needs, or less."""

from engine.domain.outcomes import Status
from engine.spec.replies import stored_schema
from engine.spec.rubric import Rubric
from engine.spec.schemas import nullable, record
from engine.trees import Tree, overlay


def declared_schema(rubric: Rubric) -> Tree:
    """Return the result schema that the spec declares, with the fields of `calculation` filled in."""
    records = {"items": {"properties": {"calculation": rubric.calculation_schema()}}}
    return overlay(rubric.result_schema, {"properties": {rubric.result_names["records"]: records}})


def head_schema(rubric: Rubric) -> Tree:
    """Return the result schema that the spec declares, reduced to the top level: the records may be any array."""
    properties = rubric.result_schema["properties"] | {rubric.result_names["records"]: {"type": "array"}}
    return rubric.result_schema | {"properties": properties}


def record_schema(rubric: Rubric) -> Tree:
    """Return the schema of one item's record, as the engine writes it."""
    replies = {"type": "array", "items": {"type": "object"}}
    return record(
        {
            rubric.items.singular: rubric.item_validator.schema,
            "status": {"type": "string", "enum": [status.value for status in Status]},
            **{stage.output: nullable(stored_schema(rubric, stage)) for stage in rubric.stages},
            "calculation": rubric.calculation_schema(),
            "runs": {"type": "object", "additionalProperties": replies},
            "error": {"type": ["string", "null"]},
        }
    )
