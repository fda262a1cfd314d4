"""A rubric: items pass through model stages, one of which rates them on criteria."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import convert, to_builtins

from engine.domain.checklists import CHECKLIST, Checklist
from engine.domain.criteria import Better, Criterion, Group
from engine.expressions import Expression
from engine.scoring.clock import STEP_FIELDS, Clock
from engine.scoring.definition import ScoreNames
from engine.scoring.formulas import Scoring
from engine.scoring.readings import with_readings
from engine.spec import criteria, derived
from engine.spec.base import Rule, Spec, reflowed
from engine.spec.checks.config import rule_problems
from engine.spec.checks.rubric import find_problems
from engine.spec.checks.servers import server_problems
from engine.spec.configs.layout import config_from_table
from engine.spec.configs.parts import RubricConfig, RuleConfig
from engine.spec.configs.schema import OPTIONAL_KEYS, required_schemas
from engine.spec.formats import shorthand
from engine.spec.formats.rubrics import TranslatedRubric, translate_rubric
from engine.spec.formula_reading import FormulaReading
from engine.spec.keys.rubric import ItemRoles, Precedent, RubricExample, RubricKeys
from engine.spec.models import Validator
from engine.spec.replies import stored_schema
from engine.spec.rubric_rules import deciding_rules, rules_on_answers
from engine.spec.schemas import closed, defaults_of, inline, nullable, record
from engine.spec.stages import Stage
from engine.trees import KeyPath, Tree, dotted, flatten


class Rubric(Spec):
    """A spec whose items are rated on criteria, and scored from those ratings."""

    kind = "rubric"
    files = ("methodology.toml", "criteria.toml", "scoring.toml")
    template_folder_name = "prompts"

    @cached_property
    def _translated(self) -> TranslatedRubric:
        return translate_rubric(self.written)

    @cached_property
    def keys(self) -> RubricKeys:
        return self._translated.keys

    @cached_property
    def for_templates(self) -> Tree:
        return self._translated.table

    @property
    def examples(self) -> list[RubricExample]:
        return convert(self.example_tables, list[RubricExample])

    @property
    def draft_profile(self) -> str:
        """`draft`, or `custom` if the dialect has `brief_output` or the result's schema does not allow `draft`."""
        field = self.result_schema["properties"][self.result_names["methodology_profile"]]
        return "draft" if not self.dialect.brief_output and "draft" in field.get("enum", ["draft"]) else "custom"

    @cached_property
    def items(self) -> ItemRoles:
        return self.keys.items

    @property
    def takes_any_fields(self) -> bool:
        """Whether an item may have any fields, because the spec gives items no schema."""
        return self.items.schema == shorthand.ITEM_SCHEMA and self.items.schema in self._translated.default_schemas

    @cached_property
    def criteria(self) -> list[Criterion]:
        """The criteria that every item has, with the spec's level values and not a config's."""
        return [criteria.read_criterion(placed, self.keys.scales) for placed in self.keys.criteria]

    @cached_property
    def checklist(self) -> Checklist | None:
        return self.keys.checklist

    @cached_property
    def precedents(self) -> list[Precedent]:
        """Its settled cases, sorted by id, so that moving one within its file changes no request."""
        listed = self.keys.precedents
        return [] if isinstance(listed, str) else sorted(listed, key=lambda precedent: precedent.id)

    def criteria_for(self, fields: Tree) -> list[Criterion]:
        """Return the criteria of one item: the spec's own, and then those of the item's checklist."""
        return [*self.criteria, *self.checklist.criteria_of(fields)] if self.checklist else self.criteria

    def has_criteria_of(self, other: "Rubric") -> bool:
        """Return whether both rubrics have the same criteria and checklist, in the same words."""
        return self.criteria == other.criteria and self.checklist == other.checklist

    @cached_property
    def fields_in_sees(self) -> list[tuple[str, str]]:
        """Each field of an item that a stage's `sees` reads, as the stage's name and the field's dotted name."""
        reads = ((stage.name, path) for stage in self.stages for each in stage.sees.values() for path in each.reads)
        return [
            (stage, ".".join(key for key in path[1:] if isinstance(key, str)))
            for stage, path in reads
            if path[0] == self.items.singular and len(path) > 1
        ]

    @property
    def rated_names(self) -> list[str]:
        """The keys of the rating stage's output that hold ratings: groups, ungrouped criteria, `checklist`."""
        own = dict.fromkeys(criterion.path[0] for criterion in self.criteria)
        return [*own, *([CHECKLIST] if self.checklist else [])]

    @cached_property
    def conditions(self) -> dict[str, Expression]:
        """The `when` of each criterion that has one, by the criterion's key."""
        return {
            each.key: self.expression(each.when, dotted(("criteria", *each.path, "when")))
            for each in self.criteria
            if each.when
        }

    @cached_property
    def group_names(self) -> list[str]:
        """The dotted name of every group, at any depth."""
        return list(dict.fromkeys(name for each in self.criteria for name in criteria.enclosing(each.group)))

    @cached_property
    def groups(self) -> list[Group]:
        return criteria.in_groups(self.criteria, self.keys.groups)

    @cached_property
    def stages(self) -> list[Stage]:
        return [
            Stage(
                name=name,
                output=entry.output,
                prompt=entry.prompt,
                schema_file=entry.schema,
                headline=entry.headline,
                rates=entry.rates,
                search=entry.search,
                when=self.expression(entry.when, f"stages.{name}.when"),
                rules=self.rule_list(entry.rules, f"stages.{name}.rules"),
                sees=self.expressions(entry.sees, f"stages.{name}.sees"),
                attach=self.expressions(entry.attach, f"stages.{name}.attach"),
                anchors={key: reflowed(text) for key, text in entry.anchors.items()},
            )
            for name, entry in self.keys.stages.items()
        ]

    @cached_property
    def rating_stage(self) -> Stage:
        return next(stage for stage in self.stages if stage.rates)

    @cached_property
    def earlier_stages(self) -> list[Stage]:
        """The stages before the rating stage."""
        return self.stages[: self.stages.index(self.rating_stage)]

    @property
    def has_gate(self) -> bool:
        """Whether the rating stage has a condition, which an item may fail and so go unrated."""
        return self.rating_stage.when.source != "true"

    @cached_property
    def later_stages(self) -> list[Stage]:
        """The stages after the rating stage."""
        return self.stages[self.stages.index(self.rating_stage) + 1 :]

    @cached_property
    def rating_rules(self) -> list[Rule]:
        """The rating stage's rules that read a criterion's answer. They apply whoever gave the rating."""
        stage, rated = self.rating_stage, self.rated_names
        rationales = {(*criterion.path, "rationale") for criterion in self.criteria}

        def leads_to_a_score(path: tuple[object, ...]) -> bool:
            """Return whether a path that a rule reads is a criterion's answer, or a dict that contains one."""
            within = path[1:] if path[0] == stage.output else path
            return not within or (within[0] in rated and within not in rationales)

        return [rule for rule in stage.rules if any(map(leads_to_a_score, rule.check.reads))]

    @cached_property
    def limits_ratings(self) -> bool:
        """Whether a rule or a `when` may forbid some combination of answers."""
        return bool(self.rating_rules or self.conditions)

    @cached_property
    def formulas(self) -> dict[str, Expression]:
        """The groups' subtotals, and then the spec's formulas. A formula with a subtotal's name replaces it."""
        subtotals = {
            name: derived.subtotal_formula(group, self.criteria, self.subtotals)
            for name, group in self.subtotals.items()
        }
        return self.expressions(subtotals | self.keys.calculation, "calculation")

    @cached_property
    def subtotals(self) -> dict[str, str]:
        """The dotted name of each group that has a subtotal, by the subtotal's name."""
        return derived.subtotal_groups(self.criteria)

    @cached_property
    def reading(self) -> FormulaReading:
        return FormulaReading(self)

    @cached_property
    def score_names(self) -> ScoreNames:
        return derived.score_names(self.keys, self.formulas, self.reading.valued_tables)

    @cached_property
    def working_order(self) -> list[str]:
        """The names of the derived values, in the order in which they are worked out."""
        if self.dialect.basic_expressions:
            return [*self.formulas, self.score_names.band]
        return derived.working_order(derived.reads_by_name(self))

    @property
    def has_clock(self) -> bool:
        return self.keys.clock is not None

    @property
    def better(self) -> Better:
        """Which end of the score is the good one. Points run a clock down, so with a clock it is the lower."""
        return self.keys.score.better or ("lower" if self.has_clock else "higher")

    def scoring(self, rules: RuleConfig) -> Scoring:
        """Return the criteria and derived values under a whole config's rules."""
        tables, values = derived.read_tables(self, rules), {"criteria": rules.criteria, "scales": rules.scales}
        scoring = Scoring(
            criteria=[criteria.configured(criterion, values, tables) for criterion in self.criteria],
            derived=derived.read_derived(self, rules, tables),
            names=self.score_names,
            constants=rules.scoring,
            clock=Clock(**to_builtins(rules.clock)) if rules.clock else None,
            conditions=self.conditions,
            rules=rules_on_answers(self, rules),
            checklist=self.checklist,
            dialect=self.dialect,
            tables=tables,
            labels=derived.labels_of(self),
            subtotals=self.subtotals,
            plain_subtotals=derived.plain_subtotals(self),
            item_names=frozenset(str(path[0]) for path in self.reading.item_paths),
            item_fields=self.reading.fields_in_formulas,
        )
        return with_readings(scoring)

    @cached_property
    def value_names(self) -> list[str]:
        """The fields of a result's `calculation`, without the clock."""
        return self.scoring(self.default_rules).value_names

    @cached_property
    def schemas(self) -> dict[str, Tree]:
        """Its JSON Schemas by file name, including the defaults that its format supplies."""
        own = {name: document for name, document in self.documents.items() if name.endswith(".json")}
        return own | self._translated.default_schemas

    def schema(self, file: str) -> Tree:
        """Return one of its JSON Schemas, with each `$ref` written out."""
        return inline(file, self.schemas)

    @cached_property
    def item_validator(self) -> Validator:
        schema = self.schema(self.items.schema)
        return Validator(shorthand.with_checklist(schema, self.checklist) if self.checklist else schema)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether there is no checklist, and every criterion's answers are 0, 1, 2 and so on."""
        return not self.checklist and all(criterion.counts_from_zero for criterion in self.criteria)

    @cached_property
    def extra_field_defaults(self) -> Tree:
        """The default, or None, of each field that the rating stage gives beside its ratings. They are unvalidated."""
        own = self.schema(self.rating_stage.schema_file)
        return dict.fromkeys(own["properties"]) | defaults_of(own)

    def valid_extra_fields(self, given: Tree) -> Tree:
        """Return the rating stage's extra fields, with defaults for any that are missing. Raises SchemaMismatchError.

        A field that the stage's schema does not have is left out.
        """
        extra_fields = {name: given.get(name, default) for name, default in self.extra_field_defaults.items()}
        return self.own_validators[self.rating_stage.name].validate(extra_fields)

    @cached_property
    def default_extra_fields(self) -> Tree:
        """The rating stage's extra fields for an item that no model rated. Raises SchemaMismatchError."""
        return self.valid_extra_fields({})

    @cached_property
    def own_validators(self) -> dict[str, Validator]:
        """A validator for each stage's `own_fields`, by the stage's name."""
        return {stage.name: Validator(record(self.own_fields(stage))) for stage in self.stages}

    @cached_property
    def stage_fields(self) -> dict[str, Tree]:
        """The fields in each stage's schema file, by stage name. Unlike `own_fields`, they are as written."""
        return {stage.name: self.schema(stage.schema_file)["properties"] for stage in self.stages}

    def most_criteria(self, items: Iterable[Tree]) -> Sequence[Criterion]:
        """Return the criteria of the item with the longest checklist, so that a table has a column for every one."""
        return max(map(self.criteria_for, items), key=len, default=self.criteria)

    def own_fields(self, stage: Stage) -> Tree:
        """Return the schemas of the fields in a stage's schema file, which has no ratings, in the form of `closed`."""
        return dict(closed(self.schema(stage.schema_file)).get("properties", {}))

    @cached_property
    def result_schema(self) -> Tree:
        """The JSON Schema of a result, with the ratings and the `attach` fields added to the stages' outputs."""
        stored = {stage.schema_file: stored_schema(self, stage) for stage in self.stages}
        item = {self.items.schema: self.item_validator.schema} if self.checklist else {}
        return inline(self.keys.result.schema, self.schemas | stored | item)

    @cached_property
    def result_names(self) -> dict[str, str]:
        """The key of each top-level value in a result, by the engine's name for it. A schema renames with `x-from`."""
        return {part.get("x-from", name): name for name, part in self.result_schema["properties"].items()}

    def calculation_schema(self) -> Tree:
        """Return the JSON Schema of an item's `calculation` in a result."""
        fields: Tree = {name: {} for name in self.value_names}
        if self.has_clock:
            fields["clock"] = record({name: {} for name in STEP_FIELDS})
        return nullable(record(fields))

    def config_schema(self) -> Tree:
        return record(required_schemas(self.keys) | self.overlay_schemas, self.optional_keys)

    @cached_property
    def overlay_schemas(self) -> Tree:
        """The schemas of the config's `criteria`, `scales`, `bands` and `tables`, where the spec has values there."""
        parts = criteria.values_schema(self.criteria) | derived.overlay_schemas(self.keys)
        return {key: record(properties) for key, properties in parts.items() if properties}

    @cached_property
    def optional_keys(self) -> Tree:
        """The schemas of the config's optional top-level keys, less any whose name is one of the settings or stages."""
        taken = {*self.keys.settings, *self.keys.stages}
        return {key: schema for key, schema in OPTIONAL_KEYS.items() if key not in taken}

    def read_config(self, table: Tree) -> RubricConfig:
        """Convert a config dict that fits `config_schema`, or part of one, to a RubricConfig."""
        return config_from_table(table, settings=self.keys.settings, stages=self.keys.stages)

    @cached_property
    def default_rules(self) -> RuleConfig:
        return self.read_config(self.defaults).rules

    def rule_keys(self, values: Tree) -> set[KeyPath]:
        return super().rule_keys(values) | set(flatten({key: values[key] for key in self.overlay_schemas}))

    def profile_rules(self, values: Tree) -> Tree:
        return deciding_rules(self, self.read_config(values).rules)

    def problems(self) -> Iterator[str]:
        return find_problems(self)

    def config_problems(self, values: Tree) -> Iterator[str]:
        config = self.read_config(values)
        yield from rule_problems(self, config.rules, values)
        yield from server_problems(config)
