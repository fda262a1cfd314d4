"""One step of a rubric, at which a model is asked."""

from dataclasses import dataclass

from engine.expressions import Expression
from engine.spec.base import Rule


@dataclass(frozen=True, eq=False)
class Stage:
    """One `[stages.NAME]` table, with its expressions parsed. A prompt reads it as `stage`."""

    name: str
    output: str
    prompt: str
    schema_file: str
    rates: bool
    search: bool
    when: Expression
    rules: list[Rule]
    sees: dict[str, Expression]
    attach: dict[str, Expression]
    anchors: dict[str, str]
    headline: str
