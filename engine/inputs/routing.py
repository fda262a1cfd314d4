"""Decide which of a command's files each column map is meant for: the items or the ratings.

The maps come from the command's options and from the config's `[columns]`.
"""

from dataclasses import replace

from msgspec import structs

from engine.errors import RubricateError, suggest
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.columns import Columns
from engine.inputs.tables.column_maps import ColumnMap
from engine.spec.methodology import Methodology

_RATINGS_ID = "ratings_id"


def options_for_items(options: ReadOptions, methodology: Methodology, *, beside_ratings: bool = False) -> ReadOptions:
    """Return the options with the column maps, from them and from the config, that apply to the items' file.

    Raise if a map names an unknown field, unless the rubric takes any fields. `beside_ratings` says that the command
    also reads a ratings file, which a map may be meant for.
    """
    rubric, maps = methodology.spec, []
    fields = rubric.item_validator.schema["properties"]
    for column_map in _all_maps(options, methodology):
        if column_map.field == rubric.items.id and beside_ratings:
            maps.append(structs.replace(column_map, is_optional=True))
        elif column_map.field in fields:
            maps.append(column_map)
        elif (beside_ratings or column_map.is_optional) and column_map.field in _rating_fields(methodology):
            continue
        elif rubric.takes_any_fields:
            maps.append(column_map)
        else:
            known = [*fields, *(_rating_fields(methodology) if beside_ratings else ())]
            raise _unknown_field_error(column_map, rubric.items.plural, known)
    return replace(options, maps=maps)


def options_for_ratings(
    options: ReadOptions, methodology: Methodology, *, beside_items: bool = False, beside_ratings: bool = False
) -> ReadOptions:
    """Return the options with the column maps, from them and from the config, that apply to a ratings file.

    `beside_items` and `beside_ratings` say that the command also reads items or another ratings file, which a map may
    be meant for. A map for an unknown field raises, unless it may be meant for items, as any in the config may. A map
    for `ratings_id` overrides one for the items' id.
    """
    rubric, maps = methodology.spec, {}
    item_fields = rubric.item_validator.schema["properties"]
    # A map for the ratings' own id comes last, so that it replaces one for the id of both files.
    for column_map in sorted(_all_maps(options, methodology), key=lambda each: each.field == _RATINGS_ID):
        is_shared_id, fields = column_map.field == rubric.items.id, _rating_fields(methodology)
        may_be_for_items = beside_items or column_map.is_optional
        if is_shared_id or (column_map.field in fields and not (may_be_for_items and column_map.field in item_fields)):
            field = "id" if is_shared_id or column_map.field == _RATINGS_ID else column_map.field
            is_optional = column_map.is_optional or beside_ratings or (is_shared_id and beside_items)
            maps[field] = structs.replace(column_map, field=field, is_optional=is_optional)
        elif not may_be_for_items:
            raise _unknown_field_error(column_map, "ratings", fields)
    return replace(options, maps=list(maps.values()))


def _all_maps(options: ReadOptions, methodology: Methodology) -> list[ColumnMap]:
    """Return the column maps of the config and of the options. An option's map replaces the config's for its field.

    The config's maps are optional, so a file that lacks their columns is read without them.
    """
    configured = (ColumnMap.parse(*line, "[columns]", is_optional=True) for line in methodology.columns.items())
    return list({each.field: each for each in (*configured, *options.maps)}.values())


def _rating_fields(methodology: Methodology) -> list[str]:
    """Return the fields of a ratings file that a column map may fill."""
    columns = Columns(methodology.spec)
    return [*columns.rating_schemas, columns.decision, _RATINGS_ID]


def _unknown_field_error(column_map: ColumnMap, plural: str, known: list[str]) -> RubricateError:
    """Return the error for a column map whose field does not exist."""
    return RubricateError(f"{column_map.origin}: the {plural} have no such field. {suggest(column_map.field, known)}")
