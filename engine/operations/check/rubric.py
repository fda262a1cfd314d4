"""Is a rubric sound?"""

from collections.abc import Iterator
from dataclasses import replace

from engine.errors import RubricateError, count, suggest
from engine.operations.check.examples import unmet, worked_examples
from engine.operations.check.rehearsal import rehearse
from engine.proofs.claims import prove
from engine.proofs.findings import Finding, summed_up
from engine.scoring import calculate_score, format_remaining_time
from engine.spec.methodology import Methodology
from engine.spec.prompts import instructions
from engine.spec.schemas import for_provider, types_of, walk
from engine.trees import Tree

_PROVIDER_LIMITS = {"properties": 5000, "levels": 10, "enum values": 1000}


def check_rubric(methodology: Methodology) -> Iterator[Finding]:
    stages = methodology.spec.stages
    yield from summed_up(list(_prompt_faults(methodology)), f"{count(len(stages), 'prompt')} rendered")
    faults = [
        f"{methodology.spec.label}/{stage.schema_file}: {fault}"
        for stage in stages
        for fault in _strictness_faults(for_provider(methodology.spec.reply_schema(stage)))
    ]
    yield from summed_up(faults, "every response schema is in the provider's strict subset")
    yield from worked_examples(methodology, _example_faults)
    yield from prove(methodology)
    yield from summed_up(
        list(dict.fromkeys(rehearse(methodology))), "the gates, rules and attached fields run on sample values"
    )


def _prompt_faults(methodology: Methodology) -> Iterator[str]:
    """Each prompt is also tried with each switch flipped, so that no branch waits for a run to fail."""
    for stage in methodology.spec.stages:
        settings = methodology.values[stage.name]
        flips = [{key: not value} for key, value in settings.items() if isinstance(value, bool)]
        try:
            for flip in [{}, *flips]:
                instructions(replace(methodology, values=methodology.values | {stage.name: settings | flip}), stage)
        except RubricateError as error:
            yield str(error)


def _strictness_faults(schema: Tree) -> Iterator[str]:
    parts = list(walk(schema))
    for place, part in parts:
        if "type" not in part:
            yield f"{place}: the provider needs a type. Add one."
        elif "object" in types_of(part) and part.get("additionalProperties") is not False:
            yield f"{place}: the provider takes no open-ended object. List its properties."
        elif "array" in types_of(part) and "items" not in part:
            yield f"{place}: the provider needs to know what an array holds. Add 'items'."
    sizes = {
        "properties": sum(len(part.get("properties", {})) for _, part in parts),
        "levels": max(place.count(".") + 1 for place, _ in parts),
        "enum values": sum(len(part.get("enum", [])) for _, part in parts),
    }
    for what, size in sizes.items():
        if size > _PROVIDER_LIMITS[what]:
            yield f"has {size:,} {what}, and the provider allows {_PROVIDER_LIMITS[what]:,}. Simplify it."


def _example_faults(methodology: Methodology, example: Tree) -> list[str]:
    zeros = {criterion.key: 0 for criterion in methodology.scoring.criteria}
    if unknown := [key for key in example["ratings"] if key not in zeros]:
        return [f"ratings: unknown criterion '{key}'. {suggest(key, zeros)}" for key in unknown]
    try:
        ratings, points = zeros | example["ratings"], example.get("prior_points")
        found = calculate_score(ratings, methodology.scoring, methodology.clock, cumulative_points=points)
    except ValueError as error:
        return [f"{error}."]
    if step := found.pop("clock", None):
        found |= step | {"remaining_time": format_remaining_time(step["remaining_seconds_after"])}
    return list(unmet(example["expect"], found))
