"""A rubric: items pass through model stages, one of which rates them on criteria."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from engine.domain.criteria import Criterion, Group, Level
from engine.expressions import Expression
from engine.expressions.parsing import canonical
from engine.scoring.clock import STEP_FIELDS, Clock
from engine.scoring.formulas import ScoreNames, Scoring
from engine.spec import settings
from engine.spec.base import Rule, Spec, canonical_table, reflowed, schema_for
from engine.spec.models import Validator
from engine.spec.providers import ProviderChoice
from engine.spec.rubric_checks import find_problems
from engine.spec.schemas import closed, defaults_of, inline, nullable, record, without_wording
from engine.spec.stages import Stage
from engine.trees import Tree

_QUOTE = {"type": "string", "description": "One passage of the evidence, word for word. Empty for a score of 0."}
_TEXT = {"type": "string", "minLength": 1}


@dataclass(frozen=True)
class ItemRoles:
    """What is being rated, and which of its fields play which part."""

    singular: str
    plural: str
    schema: str
    id: str
    title: str
    order: list[str]
    date: str = ""
    url: str = ""
    summary: str = ""
    extra: str = ""
    evidence: list[str] = field(default_factory=list)
    aliases: dict[str, list[str]] = field(default_factory=dict)


class Rubric(Spec):
    kind = "rubric"
    files = ("methodology.toml", "criteria.toml", "scoring.toml")
    template_folder_name = "prompts"

    @cached_property
    def items(self) -> ItemRoles:
        return ItemRoles(**self.data["items"])

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [
            Criterion(
                key=key,
                group=group,
                label=entry.get("label", key),
                levels=tuple(Level(number, reflowed(text)) for number, text in enumerate(entry.get("levels", []))),
                note=reflowed(entry.get("note", "")),
            )
            for group, members in self.data["criteria"].items()
            for key, entry in members.items()
        ]

    @cached_property
    def groups(self) -> list[Group]:
        groups = []
        for key in self.data["criteria"]:
            wording = self.data.get("groups", {}).get(key, {})
            label = wording.get("label", key.replace("_", " ").capitalize())
            members = tuple(criterion for criterion in self.criteria if criterion.group == key)
            groups.append(Group(key, label, wording.get("description", ""), members))
        return groups

    @cached_property
    def stages(self) -> list[Stage]:
        return [
            Stage(
                name=name,
                output=entry["output"],
                prompt=entry["prompt"],
                schema_file=entry["schema"],
                headline=entry.get("headline", ""),
                rates=entry.get("rates", False),
                search=entry.get("search", False),
                when=self.expression(entry.get("when", "true"), f"stages.{name}.when"),
                rules=self.rule_list(entry.get("rules", []), f"stages.{name}.rules"),
                sees=self.expressions(entry.get("sees", {}), f"stages.{name}.sees"),
                attach=self.expressions(entry.get("attach", {}), f"stages.{name}.attach"),
                anchors={key: reflowed(text) for key, text in entry.get("anchors", {}).items()},
            )
            for name, entry in self.data["stages"].items()
        ]

    @cached_property
    def rating_stage(self) -> Stage:
        return next(stage for stage in self.stages if stage.rates)

    @cached_property
    def earlier_stages(self) -> list[Stage]:
        return self.stages[: self.stages.index(self.rating_stage)]

    @cached_property
    def later_stages(self) -> list[Stage]:
        return self.stages[self.stages.index(self.rating_stage) + 1 :]

    @cached_property
    def rating_rules(self) -> list[Rule]:
        """The rating stage's rules that read a score. They hold for every rating, whoever gave it."""
        stage, groups = self.rating_stage, [group.key for group in self.groups]

        def is_of_scores(path: tuple[object, ...]) -> bool:
            within = path[1:] if path[0] == stage.output else path
            return not within or (within[0] in groups and within[2:] != ("rationale",))

        return [rule for rule in stage.rules if any(map(is_of_scores, rule.check.reads))]

    @cached_property
    def formulas(self) -> dict[str, Expression]:
        return self.expressions(self.data["calculation"], "calculation")

    @cached_property
    def score_names(self) -> ScoreNames:
        return ScoreNames(**self.data["score"])

    @property
    def has_clock(self) -> bool:
        return "clock" in self.data

    def clock(self, values: Tree) -> Clock | None:
        return Clock(**values["clock"]) if self.has_clock else None

    def scoring(self, values: Tree) -> Scoring:
        return Scoring(self.criteria, self.formulas, self.score_names, values["scoring"], self.clock(values))

    def provider_choice(self, values: Tree) -> ProviderChoice:
        return ProviderChoice(values, self.every_stage_keys, list(self.data["stages"]))

    def schema(self, file: str) -> Tree:
        return inline(file, self.documents)

    @cached_property
    def item_validator(self) -> Validator:
        return Validator(self.schema(self.items.schema))

    def reply_schema(self, stage: Stage, *, quoted: bool = False) -> Tree:
        """What the model must return."""
        # Keys are generated in order, and a rating should follow from its reasons.
        bound = self.data.get("rationale", {})
        quote = {"quote": _QUOTE | bound} if quoted else {}
        return self._stage_schema(stage, quote | {"rationale": _TEXT | bound, "score": {}}, {})

    def stored_schema(self, stage: Stage) -> Tree:
        """What a result holds for the stage."""
        return self._stage_schema(stage, {"score": {}, "rationale": _TEXT}, {name: {} for name in stage.attach})

    @cached_property
    def remark_defaults(self) -> Tree:
        """The rating stage's own fields, as they stand where no model filled them in."""
        own = self.schema(self.rating_stage.schema_file)
        return dict.fromkeys(own["properties"]) | defaults_of(own)

    def valid_remarks(self, given: Tree) -> Tree:
        """Defaults fill the gaps, and a field of another schema is left out. Raises SchemaMismatchError."""
        remarks = {name: given.get(name, default) for name, default in self.remark_defaults.items()}
        return self.own_validators[self.rating_stage.name].validate(remarks)

    @cached_property
    def remarks_for_a_file(self) -> Tree:
        return self.valid_remarks({})

    @cached_property
    def own_validators(self) -> dict[str, Validator]:
        """By stage: for the fields that its schema file lists, without ratings or attached fields."""
        return {stage.name: Validator(record(self._own_fields(stage))) for stage in self.stages}

    def _own_fields(self, stage: Stage) -> Tree:
        return dict(closed(self.schema(stage.schema_file)).get("properties", {}))

    def _stage_schema(self, stage: Stage, rating_fields: Tree, attached: Tree) -> Tree:
        def rating(criterion: Criterion) -> Tree:
            return record(rating_fields | {"score": {"type": "integer", "enum": criterion.answers}})

        groups = {
            group.key: record({criterion.key: rating(criterion) for criterion in group.criteria})
            for group in (self.groups if stage.rates else [])
        }
        return record(groups | self._own_fields(stage) | attached)

    @cached_property
    def result_schema(self) -> Tree:
        stored = {stage.schema_file: self.stored_schema(stage) for stage in self.stages}
        return inline(self.data["result"]["schema"], self.documents | stored)

    @cached_property
    def result_names(self) -> dict[str, str]:
        """From the engine's name for each top-level value to the result's."""
        return {part.get("x-from", name): name for name, part in self.result_schema["properties"].items()}

    def calculation_schema(self) -> Tree:
        fields: Tree = {name: {} for name in [*self.formulas, self.score_names.maximum, self.score_names.band]}
        if self.has_clock:
            fields["clock"] = record({name: {} for name in STEP_FIELDS})
        return nullable(record(fields))

    def config_schema(self) -> Tree:
        keys = self.setting_schemas() | settings.CONNECTION
        for stage in self.stages:
            model = settings.with_defaults(settings.MODEL, self.data["model_defaults"])
            abilities = (settings.SEARCH if stage.search else {}) | (settings.RATING if stage.rates else {})
            keys[stage.name] = record(model | abilities, settings.ONE_STAGE)
        keys["scoring"] = schema_for(self.data["scoring"])
        if self.has_clock:
            keys["clock"] = record(settings.with_defaults(settings.CLOCK, self.data["clock"]))
        return record(keys, self.every_stage_keys)

    @cached_property
    def every_stage_keys(self) -> Tree:
        taken = {*self.data.get("settings", {}), *self.data["stages"]}
        return {key: schema for key, schema in settings.EVERY_STAGE.items() if key not in taken}

    def rules(self, values: Tree) -> Tree:
        clock = {k: v for k, v in values.get("clock", {}).items() if k != "initial_evidence_points"}
        return self.common_rules(values) | {
            "clock": clock,
            "criteria": {
                criterion.key: {
                    "group": criterion.group,
                    "label": criterion.label,
                    "levels": [level.text for level in criterion.levels],
                    "note": criterion.note,
                }
                for criterion in self.criteria
            },
            "calculation": canonical_table(self.data["calculation"]),
            "score": self.data["score"],
            "items": {"order": self.items.order, "schema": without_wording(self.item_validator.schema)},
            "stages": {
                stage.name: {
                    "position": position,
                    "when": canonical(stage.when.source),
                    "rules": sorted(canonical(rule.check.source) for rule in stage.rules),
                    "anchors": stage.anchors,
                    "schema": without_wording(self.schema(stage.schema_file)),
                }
                for position, stage in enumerate(self.stages, 1)
            },
        }

    def problems(self) -> Iterator[str]:
        return find_problems(self)

    def config_problems(self, values: Tree) -> Iterator[str]:
        scoring = self.scoring(values)
        scope = values | scoring.scope({criterion.key: criterion.top for criterion in self.criteria})
        broken = [rule.message for rule in self.constraints if not rule.check(scope)]
        yield from broken
        if any(low >= high for low, high in pairwise(scoring.thresholds.values())):
            table = f"scoring.{scoring.names.thresholds}"
            yield f"{table} must rise strictly, but is {scoring.thresholds}. Change a threshold."
        if clock := values.get("clock"):
            if clock["floor_seconds"] >= clock["initial_seconds"]:
                yield "clock.floor_seconds must be below clock.initial_seconds. Lower it."
            if not broken and type(scoring.maximum) is not int:
                yield f"a clock counts whole points, but {scoring.names.value} has fractions. Wrap it in round()."
        searching = [values[stage.name] for stage in self.stages if values[stage.name].get("web_search")]
        if values["api"] == "chat" and any("provider" not in stage for stage in searching):
            yield 'web_search needs api = "responses". Change one of them.'
        yield from self.provider_choice(values).problems()
