"""A rubric's rules: those that decide its profile, and those that say which ratings are legal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import asdict

from engine.expressions.parsing import canonical
from engine.scoring.answers import RatingRules
from engine.scoring.derived import DecisionTable
from engine.scoring.formulas import Scoring
from engine.spec.base import canonical_table, reflowed
from engine.spec.criteria import criterion_rules
from engine.spec.schemas import without_wording
from engine.spec.tables import table_rules
from engine.trees import Tree

if TYPE_CHECKING:
    from engine.spec.rubric import Rubric


def deciding_rules(rubric: Rubric, values: Tree) -> Tree:
    clock = {k: v for k, v in values.get("clock", {}).items() if k != "initial_evidence_points"}
    scoring = rubric.scoring(values)
    rules = {
        "clock": clock,
        "criteria": {criterion.key: criterion_rules(criterion) for criterion in scoring.criteria},
        "calculation": canonical_table(rubric.data["calculation"]),
        "score": {key: name for key, name in asdict(rubric.score_names).items() if name} | rubric.data["score"],
        "items": {"order": rubric.items.order, "schema": without_wording(rubric.item_validator.schema)},
        "stages": {
            stage.name: {
                "position": position,
                "when": canonical(stage.when.source),
                "rules": sorted(canonical(rule.check.source) for rule in stage.rules),
                "anchors": stage.anchors,
                "schema": without_wording(rubric.schema(stage.schema_file)),
            }
            for position, stage in enumerate(rubric.stages, 1)
        },
    }
    return rubric.common_rules(values) | _rules_of_format_2(rubric, scoring, values) | rules


def _rules_of_format_2(rubric: Rubric, scoring: Scoring, values: Tree) -> Tree:
    rules = {
        "guidance": reflowed(rubric.data.get("guidance", "")),
        "checklist": rubric.checklist and asdict(rubric.checklist),
        "bands": {
            name: {"of": each["of"]} | values["bands"][name] for name, each in rubric.data.get("bands", {}).items()
        },
        "tables": {
            name: table_rules(each) for name, each in scoring.derived.items() if isinstance(each, DecisionTable)
        },
    }
    return {key: rule for key, rule in rules.items() if rule}


def rules_on_answers(rubric: Rubric, values: Tree) -> RatingRules:
    output, scores = rubric.rating_stage.output, {(*criterion.path, "score") for criterion in rubric.criteria}
    own = [name for name in ("scoring", *rubric.data.get("settings", {})) if name not in rubric.extra_field_defaults]

    def is_known(path: tuple[object, ...]) -> bool:
        is_setting = path[0] in own and path[0] not in rubric.data["criteria"]
        return is_setting or path in scores or (path[0] == output and path[1:] in scores)

    checks = [rule.check for rule in rubric.rating_rules if all(map(is_known, rule.check.reads))]
    return RatingRules(checks, output, {name: values[name] for name in own})
