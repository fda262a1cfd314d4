"""Read a spec's TOML keys into their types, even where some of them are faulty."""

from typing import Any, TypeVar, cast

from msgspec import Struct, ValidationError, convert, inspect
from msgspec.structs import fields

from engine.trees import Tree

_Keys = TypeVar("_Keys", bound=Struct)


def read_keys(table: Tree, keys_type: type[_Keys]) -> _Keys:
    """Return a table as its declared type.

    A table that does not fit has also broken its JSON Schema, so its spec will be refused. It is still read as far as
    it fits, so that the spec's other faults can be found and reported at the same time.
    """
    try:
        return convert(table, keys_type)
    except ValidationError:
        required = dict.fromkeys(field.encode_name for field in fields(keys_type) if field.required)
        return cast(_Keys, _convert_leniently(required | table, inspect.type_info(keys_type)))


def _convert_leniently(value: Any, declared: inspect.Type) -> Any:
    """Return a value with its tables turned into structs.

    A value of the wrong type, or a table that lacks a required key, is left as it is. A check that then trips over it
    raises an error, which ends the search for faults.
    """
    for option in declared.types if isinstance(declared, inspect.UnionType) else [declared]:
        match option, value:
            case inspect.StructType(), dict() if all(f.encode_name in value for f in option.fields if f.required):
                given = [field for field in option.fields if field.encode_name in value]
                return option.cls(**{f.name: _convert_leniently(value[f.encode_name], f.type) for f in given})
            case inspect.DictType(), dict():
                return {key: _convert_leniently(each, option.value_type) for key, each in value.items()}
            case inspect.ListType(), list():
                return [_convert_leniently(each, option.item_type) for each in value]
            case inspect.EnumType(), _:
                return option.cls(value)
    return value
