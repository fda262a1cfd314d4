"""Which of a command's files each `--map`, and each line of the config's `[columns]`, is meant for."""

from dataclasses import replace

from msgspec import structs

from engine.errors import RubricateError, suggest
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.columns import Columns
from engine.inputs.tables.column_maps import ColumnMap
from engine.spec.methodology import Methodology

_RATINGS_ID = "ratings_id"


def for_items(options: ReadOptions, methodology: Methodology, *, beside_ratings: bool = False) -> ReadOptions:
    rubric, maps = methodology.spec, []
    fields = rubric.item_validator.schema["properties"]
    for each in _given(options, methodology):
        if each.field == rubric.items.id and beside_ratings:
            maps.append(structs.replace(each, is_optional=True))
        elif each.field in fields:
            maps.append(each)
        elif (beside_ratings or each.is_optional) and each.field in _fields_of_ratings(methodology):
            continue
        elif rubric.takes_any_fields:
            maps.append(each)
        else:
            known = [*fields, *(_fields_of_ratings(methodology) if beside_ratings else ())]
            raise _unknown(each, rubric.items.plural, known)
    return replace(options, maps=maps)


def for_ratings(
    options: ReadOptions, methodology: Methodology, *, beside_items: bool = False, beside_ratings: bool = False
) -> ReadOptions:
    rubric, maps = methodology.spec, {}
    of_items = rubric.item_validator.schema["properties"]
    for each in sorted(_given(options, methodology), key=lambda each: each.field == _RATINGS_ID):
        is_shared, fields = each.field == rubric.items.id, _fields_of_ratings(methodology)
        may_be_for_items = beside_items or each.is_optional
        if is_shared or (each.field in fields and not (may_be_for_items and each.field in of_items)):
            field = "id" if is_shared or each.field == _RATINGS_ID else each.field
            is_optional = each.is_optional or beside_ratings or (is_shared and beside_items)
            maps[field] = structs.replace(each, field=field, is_optional=is_optional)
        elif not may_be_for_items:
            raise _unknown(each, "ratings", fields)
    return replace(options, maps=list(maps.values()))


def _given(options: ReadOptions, methodology: Methodology) -> list[ColumnMap]:
    """A flag takes the place of the config's line for its field."""
    configured = (ColumnMap.parse(*line, "[columns]", is_optional=True) for line in methodology.columns.items())
    return list({each.field: each for each in (*configured, *options.maps)}.values())


def _fields_of_ratings(methodology: Methodology) -> list[str]:
    columns = Columns(methodology.spec)
    return [*columns.of_ratings, columns.decision, _RATINGS_ID]


def _unknown(column_map: ColumnMap, plural: str, known: list[str]) -> RubricateError:
    return RubricateError(f"{column_map.origin}: the {plural} have no such field. {suggest(column_map.field, known)}")
