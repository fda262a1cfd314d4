"""Check the arguments of the public functions, and word their errors."""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, cast

from msgspec import Meta, ValidationError, convert

from engine.errors import RubricateError, quote, suggest
from engine.inputs.formats.frames import json_value
from rubricate._messages import in_python_words

Names: TypeAlias = str | Sequence[str]
"""This is one name or expression, or several."""
_Function = TypeVar("_Function", bound=Callable[..., Any])

_NAME = Annotated[str, Meta(min_length=1)]
_KINDS: list[tuple[str, object, str]] = [
    ("show hide by where require pair_by rerate_criteria", _NAME | list[_NAME], "a text or a list of texts"),
    ("rerate", _NAME | int | list[_NAME | int], 'an id, a list of ids or "all"'),
    ("provider model encoding of between", _NAME, "a text"),
    ("baseline", str | int | float | bool, "one value"),
    ("offline batch skip_invalid members declared_random learn estimate overwrite", bool, "True or False"),
    ("limit sample worst learn_tokens", Annotated[int, Meta(ge=1)], "a whole number, 1 or more"),
    ("repeats", Annotated[int, Meta(ge=1, le=100)], "a whole number from 1 to 100"),
    ("concurrency", Annotated[int, Meta(ge=1, le=1000)], "a whole number from 1 to 1000"),
    ("seed", Annotated[int, Meta(ge=0, le=10**18)], "a whole number, 0 or more"),
    ("max_cost", Annotated[float, Meta(ge=0, le=sys.float_info.max)], "a number of US dollars, 0 or more"),
    ("columns", dict[str, str], 'a template for each field, as in {"text": "{body}"}'),
    ("date_order", Literal["dmy", "mdy"], '"dmy" or "mdy"'),
    ("better", Literal["higher", "lower"], '"higher" or "lower"'),
    ("sort", Literal["count", "total", "mean", "difference"], '"count", "total", "mean" or "difference"'),
]
_KIND_OF = {name: (kind, meaning) for names, kind, meaning in _KINDS for name in names.split()}
_ELSEWHERE = {
    "config": "Give it to `rubricate.load`.",
    "map": "Use `columns`.",
    "no_store": "Use `store=None`.",
    "output": "Use the result's `save`, `report` or `to_pandas`.",
    "list": "Use `worst`.",
    "temperature": "Set it in the `config` of `rubricate.load`, under the stage's name.",
    "base_url": "Set it in the `config` of `rubricate.load`, or give a `client`.",
    "api_key": "Set the provider's environment variable, or give a `client`.",
}


def public(options: Collection[str] = ()) -> Callable[[_Function], _Function]:
    """Return a decorator that checks a function's arguments by their names, and puts its errors into Python's words.

    `options` are the names that the function takes as `**options`.
    """

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        named = (each.name for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD)
        known = [name for name in (*named, *options) if name != "self"]

        def call(arguments: tuple[object, ...], keywords: dict[str, object]) -> Any:
            checked = _checked(function.__name__, known, keywords)
            try:
                signature.bind(*arguments, **checked)
            except TypeError as error:
                raise RubricateError(f"{function.__name__}: {error}. Give its options by name.") from None
            return function(*arguments, **checked)

        @wraps(function)
        def blocking(*arguments: object, **keywords: object) -> Any:
            with _worded_errors():
                return call(arguments, keywords)

        @wraps(function)
        async def awaitable(*arguments: object, **keywords: object) -> Any:
            with _worded_errors():
                return await call(arguments, keywords)

        return cast(_Function, awaitable if inspect.iscoroutinefunction(function) else blocking)

    return decorate


@contextmanager
def _worded_errors() -> Iterator[None]:
    try:
        yield
    except RubricateError as error:
        raise RubricateError(*map(in_python_words, error.problems)) from None


def _checked(function: str, known: Collection[str], keywords: dict[str, object]) -> dict[str, object]:
    """Return the keyword arguments, with those of `_KINDS` as plain values. For those, None means the default."""
    for name in (name for name in keywords if name not in known):
        raise RubricateError(
            f"{function} takes no argument {quote(name)}. {_ELSEWHERE.get(name) or suggest(name, known)}"
        )
    return {
        name: checked_value(name, value) if name in _KIND_OF else value
        for name, value in keywords.items()
        if value is not None or name not in _KIND_OF
    }


def checked_value(name: str, value: Any) -> Any:
    """Return an argument as a plain value, such as a list for a frame's columns. Raise if it is of the wrong kind."""
    kind, meaning = _KIND_OF[name]
    try:
        return convert(json_value(value.tolist() if hasattr(value, "tolist") else value), kind)
    except (TypeError, ValidationError, RecursionError):
        raise RubricateError(f"`{name}` must be {meaning}. It is {quote(value)}.") from None


def listed(names: str | int | Sequence[str | int]) -> list[str]:
    """Return one name or several as a list of texts, each once."""
    return list(dict.fromkeys(map(str, [names] if isinstance(names, str | int) else names)))
