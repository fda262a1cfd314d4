"""What a check reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from engine.errors import count, suggest
from engine.trees import Tree


@dataclass(frozen=True)
class Finding:
    passed: bool
    text: str


def summed_up(faults: list[str], success: str) -> list[Finding]:
    return [Finding(False, fault) for fault in faults] or [Finding(True, success)]


def unmet(expected: Tree, found: Tree) -> Iterator[str]:
    """How a worked example's values differ from those that it expects."""
    for name, value in expected.items():
        if name not in found:
            yield f"expect: unknown name '{name}'. {suggest(name, found)}"
        elif not _matches(value, found[name]):
            yield f"{name} is {found[name]!r}, not {value!r}. Correct the example or the spec."


def examples_hold(number: int) -> str:
    return f"{count(number, 'worked example')} met, at the spec's defaults"


def _matches(expected: Any, found: Any) -> bool:
    if type(expected) is float and type(found) in (int, float):
        return bool(round(found, -int(Decimal(repr(expected)).as_tuple().exponent)) == expected)
    return bool(found == expected)
