"""Show what a stage's model is sent."""

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.editions.derivation import stage_scope
from engine.errors import RubricateError, suggest
from engine.spec.methodology import Methodology
from engine.spec.prompts import instructions
from engine.spec.stages import Stage
from engine.trees import Tree


class RequestPreview(Struct, frozen=True):
    """A stage's first request about one item. For a panel, it is the first member's."""

    instructions: str
    message: str
    settings: Tree
    """These are the body's other keys, such as the model and the reply's schema."""
    not_yet_known: list[str]
    """The message will also have these keys, whose values come from the replies to earlier stages."""


def prompt_of(methodology: Methodology, stage_name: str) -> str:
    """Return the instructions that a stage's model is sent (for a panel, its first member). Raise if it is unknown."""
    return instructions(methodology, _stage_named(methodology, stage_name), methodology.slots_of(stage_name)[0])


def request_of(methodology: Methodology, stage_name: str, entry: Entry) -> RequestPreview:
    """Return a stage's request about an item that has had no reply yet. Raise if the stage is unknown."""
    from engine.judge.stage import StageJudge  # slow to import, and a plain check needs none of it

    stage, slot = _stage_named(methodology, stage_name), methodology.slots_of(stage_name)[0].slot
    asked = methodology.spec.criteria_for(entry.item.fields) if stage.rates else ()
    judge, scope = StageJudge(methodology, stage, slot, "", asked), stage_scope(methodology, entry.item, {}, None)
    to_come = {"calculation", *(each.output for each in methodology.spec.stages)}
    unknown = [name for name, value in stage.sees.items() if any(path[0] in to_come for path in value.reads)]
    shown = judge.values_seen(scope, [name for name in stage.sees if name not in unknown])
    [turn], body = judge.opening_turns(scope, shown), judge.draft_request(scope).body
    settings = {key: value for key, value in body.items() if key not in ("instructions", "input", "messages")}
    return RequestPreview(judge.bodies.instructions, turn.text, settings, unknown)


def _stage_named(methodology: Methodology, name: str) -> Stage:
    stages = {stage.name: stage for stage in methodology.spec.stages}
    if name not in stages:
        raise RubricateError(f"there is no stage '{name}'. {suggest(name, stages)}")
    return stages[name]
