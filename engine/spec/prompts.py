"""A stage's instructions. They hold nothing of any item, so providers can cache them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import asdict

from engine.domain import criteria
from engine.errors import RubricateError
from engine.files.reading import read_text
from engine.spec.methodology import SlotConfig
from engine.spec.replies import reply_schema
from engine.spec.rubric import Rubric
from engine.spec.schemas import for_provider
from engine.spec.shipped import HOME
from engine.spec.shorthand import DEFAULT_PROMPT
from engine.spec.stages import Stage
from engine.spec.templates import render
from engine.trees import Tree

_SCHEMA_IN_PROMPT = "{}\n\nYour reply must be one JSON object that fits this JSON Schema:\n\n{}"


@dataclass(frozen=True)
class Criterion:
    """As templates were promised it, whatever becomes of the engine's own type. Even its repr can be in a prompt."""

    key: str
    group: str
    label: str
    levels: list[str]
    note: str
    options: tuple[criteria.Level, ...] = field(repr=False)
    scale: str = field(repr=False)
    allow: tuple[str, ...] = field(repr=False)
    when: str = field(repr=False)

    @property
    def top(self) -> int | str:
        return self.options[-1].key


def instructions(
    rubric: Rubric, stage: Stage, config: SlotConfig, asked: Sequence[criteria.Criterion] | None = None
) -> str:
    """`asked` may be only some of the spec's criteria, and may hold those that an item brings."""
    text = prompt_text(rubric, stage, config.values, asked)
    if config.server.provider.structured_output == "json_schema":
        return text
    schema = reply_schema(rubric, stage, quoted=config.settings.quote_evidence, asked=asked)
    return _SCHEMA_IN_PROMPT.format(text, json.dumps(for_provider(schema), ensure_ascii=False))


def prompt_text(rubric: Rubric, stage: Stage, settings: Tree, asked: Sequence[criteria.Criterion] | None = None) -> str:
    keys = {criterion.key for criterion in asked or rubric.criteria}
    groups = [
        asdict(group) | {"criteria": shown}
        for group in rubric.groups
        if (shown := [_for_template(each) for each in group.criteria if each.key in keys])
    ]
    variables = {"groups": groups, "stage": stage, "settings": settings}
    if not rubric.is_format_1:  # whose templates may test whether a name is defined
        variables["fields"] = rubric.stage_fields[stage.name]
    if stage.prompt == DEFAULT_PROMPT:
        rubric = replace(rubric, templates={DEFAULT_PROMPT: read_text(HOME / "prompts/default.md.j2")})
    try:
        return render(rubric, stage.prompt, **variables)
    except RubricateError:
        if keys >= {criterion.key for criterion in rubric.criteria}:
            raise
    # A template may count on having every criterion. The reply's schema still has only those that are asked.
    return prompt_text(rubric, stage, settings)


def _for_template(given: criteria.Criterion) -> Criterion:
    # Without their values, so that changing one changes no prompt.
    options = tuple(criteria.Level(level.key, level.text, level.label) for level in given.levels)
    texts = [level.text for level in options]
    return Criterion(
        given.key, given.group, given.label, texts, given.note, options, given.scale, given.allow, given.when
    )
