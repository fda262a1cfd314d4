"""Write the reference of the Python API from its docstrings."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import rubricate

_EXAMPLE = re.compile(r"^>>> .*?(?=\n\n|\Z)", re.DOTALL | re.MULTILINE)


def public_objects() -> Iterator[tuple[str, Any]]:
    """Yield each public name with its object. A class is followed by the methods and properties that it defines."""
    for name in rubricate.__all__:
        yield name, (found := getattr(rubricate, name))
        for member, value in vars(found).items() if inspect.isclass(found) else ():
            if not member.startswith("_") and (inspect.isfunction(value) or isinstance(value, property)):
                yield f"{name}.{member}", value


def api_reference() -> str:
    """Return Markdown with the package's own docstring, and then a section for each public name."""
    sections = [_markdown(rubricate)]
    for name, found in public_objects():
        heading = f"{'###' if '.' in name else '##'} `{name}`"
        call = [f"`{_call(name, found)}`"] if inspect.isfunction(found) else []
        sections += [heading, *call, _markdown(found)]
    return "\n\n".join(sections) + "\n"


def _call(name: str, function: Any) -> str:
    """Return a function's name with its parameters and their defaults, and what it returns."""
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    waiting = "await " if inspect.iscoroutinefunction(function) else ""
    return f"{waiting}{name.rpartition('.')[2]}{inspect.Signature(parameters)} -> {signature.return_annotation}"


def _markdown(documented: object) -> str:
    return _EXAMPLE.sub(lambda example: f"```pycon\n{example[0]}\n```", inspect.getdoc(documented) or "")
