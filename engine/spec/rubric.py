"""A rubric: items pass through model stages, one of which rates them on criteria."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import convert

from engine.domain.checklists import CHECKLIST, Checklist
from engine.domain.criteria import Criterion, Group
from engine.expressions import Expression
from engine.scoring.clock import STEP_FIELDS, Clock
from engine.scoring.formulas import ScoreNames, Scoring
from engine.spec import criteria, derived, settings, shorthand
from engine.spec.base import Rule, Spec, reflowed, schema_for
from engine.spec.config_checks import configured_problems, overlay_problems
from engine.spec.models import Validator
from engine.spec.providers import ProviderChoice
from engine.spec.replies import stored_schema
from engine.spec.rubric_checks import find_problems
from engine.spec.rubric_rules import deciding_rules, rules_on_answers
from engine.spec.schemas import closed, defaults_of, inline, nullable, record
from engine.spec.stages import Stage
from engine.trees import KeyPath, Tree, dotted, flatten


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

    def title_of(self, fields: Tree) -> str:
        """The id stands in where an item need not have a title."""
        return str(fields.get(self.title) or fields[self.id])


class Rubric(Spec):
    kind = "rubric"
    files = ("methodology.toml", "criteria.toml", "scoring.toml")
    template_folder_name = "prompts"

    @cached_property
    def data(self) -> Tree:
        return self.written if self.is_format_1 else shorthand.spelt_out(self.written)

    @property
    def draft_profile(self) -> str:
        field = self.result_schema["properties"][self.result_names["methodology_profile"]]
        return "draft" if not self.is_format_1 and "draft" in field.get("enum", ["draft"]) else "custom"

    @cached_property
    def items(self) -> ItemRoles:
        return ItemRoles(**self.data["items"])

    @property
    def takes_any_fields(self) -> bool:
        """Its items have no schema of their own."""
        return self.items.schema == shorthand.ITEM_SCHEMA and not self.is_format_1

    @cached_property
    def criteria(self) -> list[Criterion]:
        """Those that every item has, with the spec's own level values."""
        return criteria.read_criteria(self.data["criteria"], is_format_1=self.is_format_1)

    @cached_property
    def checklist(self) -> Checklist | None:
        return convert(self.data.get("checklist"), Checklist | None)

    def criteria_for(self, fields: Tree) -> list[Criterion]:
        return [*self.criteria, *self.checklist.criteria_of(fields)] if self.checklist else self.criteria

    def evidence_in(self, fields: Tree) -> list[str]:
        """The names of the fields that an item is judged on."""
        return self.items.evidence or list(self.checklist.evidence_in(fields) if self.checklist else fields)

    @property
    def rated_names(self) -> list[str]:
        """The keys of an assessment that hold ratings."""
        return [*self.data["criteria"], *([CHECKLIST] if self.checklist else [])]

    @cached_property
    def conditions(self) -> dict[str, Expression]:
        """By criterion: its `when`."""
        return {
            each.key: self.expression(each.when, dotted(("criteria", *each.path, "when")))
            for each in self.criteria
            if each.when
        }

    @cached_property
    def groups(self) -> list[Group]:
        return criteria.grouped(self.criteria, self.data.get("groups", {}))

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
        stage, rated = self.rating_stage, self.rated_names
        rationales = {(*criterion.path, "rationale") for criterion in self.criteria}

        def is_of_scores(path: tuple[object, ...]) -> bool:
            within = path[1:] if path[0] == stage.output else path
            return not within or (within[0] in rated and within not in rationales)

        return [rule for rule in stage.rules if any(map(is_of_scores, rule.check.reads))]

    @cached_property
    def limits_ratings(self) -> bool:
        """Not every combination of answers need be legal."""
        return bool(self.rating_rules or self.conditions)

    @cached_property
    def formulas(self) -> dict[str, Expression]:
        return self.expressions(self.data["calculation"], "calculation")

    @cached_property
    def score_names(self) -> ScoreNames:
        return derived.score_names(self.data)

    @cached_property
    def working_order(self) -> list[str]:
        """Of the derived values."""
        if self.is_format_1:
            return [*self.formulas, self.score_names.band]
        return derived.working_order(derived.reads_by_name(self))

    @property
    def has_clock(self) -> bool:
        return "clock" in self.data

    def clock(self, values: Tree) -> Clock | None:
        return Clock(**values["clock"]) if self.has_clock else None

    def scoring(self, values: Tree) -> Scoring:
        return Scoring(
            criteria=[criteria.with_values(criterion, values.get("criteria", {})) for criterion in self.criteria],
            derived=derived.read_derived(self, values),
            names=self.score_names,
            constants=values["scoring"],
            clock=self.clock(values),
            conditions=self.conditions,
            rules=rules_on_answers(self, values),
            checklist=self.checklist,
            dialect=self.dialect,
        )

    @cached_property
    def value_names(self) -> list[str]:
        return self.scoring(self.defaults).value_names

    def provider_choice(self, values: Tree) -> ProviderChoice:
        return ProviderChoice(values, self.optional_keys, list(self.data["stages"]), self.data["model_defaults"])

    @cached_property
    def schemas(self) -> dict[str, Tree]:
        """Its JSON Schemas by name, with those that it leaves to the defaults."""
        own = {name: document for name, document in self.documents.items() if name.endswith(".json")}
        return own if self.is_format_1 else own | shorthand.default_schemas(self.data, self.written)

    def schema(self, file: str) -> Tree:
        return inline(file, self.schemas)

    @cached_property
    def item_validator(self) -> Validator:
        schema = self.schema(self.items.schema)
        return Validator(shorthand.with_checklist(schema, self.checklist) if self.checklist else schema)

    @cached_property
    def is_numeric(self) -> bool:
        """Every rating counts up from 0, as in format 1."""
        return not self.checklist and all(criterion.counts_from_zero for criterion in self.criteria)

    @cached_property
    def extra_field_defaults(self) -> Tree:
        """The rating stage's own fields, as they stand where no model filled them in."""
        own = self.schema(self.rating_stage.schema_file)
        return dict.fromkeys(own["properties"]) | defaults_of(own)

    def valid_extra_fields(self, given: Tree) -> Tree:
        """Defaults fill the gaps, and a field of another schema is left out. Raises SchemaMismatchError."""
        extra_fields = {name: given.get(name, default) for name, default in self.extra_field_defaults.items()}
        return self.own_validators[self.rating_stage.name].validate(extra_fields)

    @cached_property
    def default_extra_fields(self) -> Tree:
        return self.valid_extra_fields({})

    @cached_property
    def own_validators(self) -> dict[str, Validator]:
        """By stage: for the fields that its schema file lists, without ratings or attached fields."""
        return {stage.name: Validator(record(self.own_fields(stage))) for stage in self.stages}

    @cached_property
    def stage_fields(self) -> dict[str, Tree]:
        """By stage: the schemas of its own fields, as the spec has them."""
        return {stage.name: self.schema(stage.schema_file)["properties"] for stage in self.stages}

    def own_fields(self, stage: Stage) -> Tree:
        return dict(closed(self.schema(stage.schema_file)).get("properties", {}))

    @cached_property
    def result_schema(self) -> Tree:
        stored = {stage.schema_file: stored_schema(self, stage) for stage in self.stages}
        item = {self.items.schema: self.item_validator.schema} if self.checklist else {}
        return inline(self.data["result"]["schema"], self.schemas | stored | item)

    @cached_property
    def result_names(self) -> dict[str, str]:
        """From the engine's name for each top-level value to the result's."""
        return {part.get("x-from", name): name for name, part in self.result_schema["properties"].items()}

    def calculation_schema(self) -> Tree:
        fields: Tree = {name: {} for name in self.value_names}
        if self.has_clock:
            fields["clock"] = record({name: {} for name in STEP_FIELDS})
        return nullable(record(fields))

    def config_schema(self) -> Tree:
        keys = self.setting_schemas() | settings.CONNECTION
        for stage in self.stages:
            model = settings.with_defaults(settings.MODEL, self.data["model_defaults"])
            own = model | (settings.SEARCH if stage.search else {})
            rating, panel = (settings.RATING, settings.panel_setting(own)) if stage.rates else ({}, {})
            keys[stage.name] = record(own | rating, settings.ONE_STAGE | panel)
        keys["scoring"] = schema_for(self.data["scoring"])
        if self.has_clock:
            keys["clock"] = record(settings.with_defaults(settings.CLOCK, self.data["clock"]))
        return record(keys | self.overlay_schemas, self.optional_keys)

    @cached_property
    def overlay_schemas(self) -> Tree:
        """The config's keys for level values, thresholds and rows, where the spec has any."""
        parts = {"criteria": criteria.values_schema(self.criteria)} | derived.overlay_schemas(self.data)
        return {key: record(properties) for key, properties in parts.items() if properties}

    def rule_keys(self, values: Tree) -> set[KeyPath]:
        return super().rule_keys(values) | set(flatten({key: values[key] for key in self.overlay_schemas}))

    @cached_property
    def optional_keys(self) -> Tree:
        taken = {*self.data.get("settings", {}), *self.data["stages"]}
        return {key: schema for key, schema in settings.OPTIONAL_KEYS.items() if key not in taken}

    def rules(self, values: Tree) -> Tree:
        return deciding_rules(self, values)

    def problems(self) -> Iterator[str]:
        return find_problems(self)

    def config_problems(self, values: Tree) -> Iterator[str]:
        if unreadable := list(overlay_problems(self, values)):
            yield from unreadable
            return
        yield from configured_problems(self, self.scoring(values), values)
        if (clock := values.get("clock")) and clock["floor_seconds"] >= clock["initial_seconds"]:
            yield "clock.floor_seconds must be below clock.initial_seconds. Lower it."
        by_stage = (values[stage.name] for stage in self.stages)
        searching = [own for own in by_stage if own.get("web_search") and not own.get(settings.PANEL)]
        if values["api"] == "chat" and any("provider" not in stage for stage in searching):
            yield 'web_search needs api = "responses". Change one of them.'
        yield from self.provider_choice(values).problems()
