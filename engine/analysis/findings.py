"""What a check reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from engine.config import Config, configure
from engine.errors import count, suggest
from engine.spec.base import Invariant
from engine.trees import Tree


@dataclass(frozen=True)
class Finding:
    passed: bool
    text: str


def summed_up(faults: list[str], success: str) -> list[Finding]:
    return [Finding(False, fault) for fault in faults] or [Finding(True, success)]


def unbroken_invariant(invariant: Invariant, applied: int, extent: str) -> Finding:
    """For an invariant with no counterexample, which is no proof of it if it never applied."""
    if not applied:
        return Finding(False, f"the invariant '{invariant.name}' applies to none of {extent}. Correct its `when`.")
    return Finding(True, f"{invariant.name} (it applies to {applied:,} of {extent})")


def unmet(expected: Tree, found: Tree) -> Iterator[str]:
    """How a worked example's values differ from those that it expects."""
    for name, value in expected.items():
        if name not in found:
            yield f"expect: unknown name '{name}'. {suggest(name, found)}"
        elif not _matches(value, found[name]):
            yield f"{name} is {found[name]!r}, not {value!r}. Correct the example or the spec."


def worked_examples(config: Config, faults_of: Callable[[Config, Tree], list[str]]) -> list[Finding]:
    """Examples describe the spec, so they run at its defaults whatever the config."""
    spec, defaults = config.spec, configure(config.spec, {})
    faults = [
        f"{spec.label}/examples.toml: '{example['name']}': {fault}"
        for example in spec.examples
        for fault in faults_of(defaults, example)
    ]
    return summed_up(faults, f"{count(len(spec.examples), 'worked example')} met, at the spec's defaults")


def _matches(expected: Any, found: Any) -> bool:
    if type(expected) is float and type(found) in (int, float):
        return bool(round(found, -int(Decimal(repr(expected)).as_tuple().exponent)) == expected)
    return bool(found == expected)
