"""Check that a rubric is sound."""

from collections.abc import Iterator, Sequence

from engine.domain.checklists import MET, NOT_MET, entry_criterion
from engine.domain.criteria import Criterion, answer_from_json
from engine.errors import ExpressionError, RubricateError, count, first_few, suggest
from engine.operations.check.examples import check_examples, unmet_expectations
from engine.operations.check.rehearsal import rehearse
from engine.proofs.claims import prove
from engine.proofs.findings import Finding, failures_or_pass
from engine.scoring import calculate_score, format_remaining_time
from engine.spec.keys.rubric import RubricExample
from engine.spec.methodology import Methodology
from engine.spec.prompts import prompt_text
from engine.spec.replies import reply_schema
from engine.spec.schemas import for_provider, types_of, walk
from engine.trees import Tree

_PROVIDER_LIMITS = {"properties": 5000, "levels": 10, "enum values": 1000}


def check_rubric(methodology: Methodology) -> Iterator[Finding]:
    """Yield the findings on the prompts, the reply schemas, the worked examples, the proofs and the gates."""
    stages = methodology.spec.stages
    yield from failures_or_pass(
        list(_prompt_faults(methodology)), f"{count(len(stages), 'prompt')} rendered, with each criterion's wording"
    )
    faults = [
        f"{methodology.spec.file_label(stage.schema_file)}: {fault}"
        for stage in stages
        for fault in _strictness_faults(for_provider(reply_schema(methodology.spec, stage)))
    ]
    yield from failures_or_pass(faults, "every response schema is in the provider's strict subset")
    yield from check_examples(methodology, methodology.spec.examples, _example_faults)
    yield from prove(methodology.scoring, methodology.spec.invariants)
    yield from failures_or_pass(
        list(dict.fromkeys(rehearse(methodology))), "the gates, rules and attached fields run on sample values"
    )


def _prompt_faults(methodology: Methodology) -> Iterator[str]:
    """Yield a fault for each prompt that does not render, and if the rating prompt omits some of a criterion's wording.

    Each prompt is also rendered with each boolean setting flipped in turn, to find faults in the branches not in use.
    """
    for stage in methodology.spec.stages:
        settings = methodology.slots_of(stage.name)[0].values
        flips = [{key: not value} for key, value in settings.items() if isinstance(value, bool)]
        try:
            text = prompt_text(methodology.spec, stage, settings)
            for flip in flips:
                prompt_text(methodology.spec, stage, settings | flip)
        except RubricateError as error:
            yield str(error)
            continue
        if stage.rates and (left_out := _wording_left_out(text, methodology.spec.criteria)):
            place = methodology.spec.place(f"stages.{stage.name}.prompt")
            yield f"{place}: {stage.prompt} leaves out {first_few(left_out)}. Have it loop over `groups`."


def _wording_left_out(prompt: str, criteria: Sequence[Criterion]) -> list[str]:
    """Return the parts of the criteria's wording that the prompt lacks.

    Only letters and digits are compared, since a template may change case, spacing and punctuation.
    """

    def letters(text: object) -> str:
        """Normalise text to its case-folded letters and digits."""
        return "".join(filter(str.isalnum, str(text).casefold()))

    shown, left_out = letters(prompt), []
    for criterion in criteria:
        parts = {f"level {level.key}": level.text or level.name for level in criterion.levels}
        parts |= {"the note": criterion.note, "the `when`": criterion.when}
        if letters(criterion.key) not in shown and letters(criterion.label) not in shown:
            left_out.append(f"the name of {criterion.key}")
        left_out += [f"{what} of {criterion.key}" for what, text in parts.items() if letters(text) not in shown]
    return left_out


def _strictness_faults(schema: Tree) -> Iterator[str]:
    """Yield the reasons why a provider's strict mode would refuse this reply schema."""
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


def _example_faults(methodology: Methodology, example: RubricExample) -> list[str]:
    """Return what is wrong with one worked example: unknown criteria, or values that are not as expected."""
    scoring, given = methodology.scoring, example.ratings
    if unknown := [key for key in given if key not in scoring.by_key]:
        return [f"ratings: unknown criterion '{key}'. {suggest(key, scoring.by_key)}" for key in unknown]
    ratings = {key: answer_from_json(answer) for key, answer in given.items()}
    marked = [
        (answer, points) for answer, listed in ((MET, example.met), (NOT_MET, example.not_met)) for points in listed
    ]
    if bool(marked) != bool(scoring.checklist):
        remedy = "Give them if the spec has a [checklist], and only then."
        return [f"`{MET}` and `{NOT_MET}` list the points of an item's own criteria. {remedy}"]
    entries = [entry_criterion(number, "", points) for number, (_, points) in enumerate(marked, 1)]
    ratings |= {entry.key: answer for entry, (answer, _) in zip(entries, marked, strict=True)}
    scoring = scoring.with_entries(entries) if entries else scoring
    try:
        found = calculate_score(scoring.completed(ratings), scoring, methodology.clock, example.prior_points)
    except ValueError as error:
        return [f"{error}."]
    except ExpressionError as error:
        return [str(error)]
    if step := found.pop("clock", None):
        found |= step | {"remaining_time": format_remaining_time(step["remaining_seconds_after"])}
    return list(unmet_expectations(example.expect, found))
