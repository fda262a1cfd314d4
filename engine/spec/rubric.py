"""A rubric: items pass through model stages, one of which rates them on criteria."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from urllib.parse import urlsplit

from engine.expressions import Expression
from engine.expressions.parsing import canonical
from engine.scoring.clock import STEP_FIELDS
from engine.scoring.formulas import Criterion, Scoring
from engine.spec import settings
from engine.spec.base import Rule, Spec, canonical_table, reflowed, schema_for
from engine.spec.models import Validator
from engine.spec.rubric_checks import find_problems
from engine.spec.schemas import closed, defaults_of, inline, nullable, record, without_wording
from engine.trees import Tree, overlay

_QUOTE = {"type": "string", "description": "One passage of the evidence, word for word. Empty for a score of 0."}
_TEXT = {"type": "string", "minLength": 1}


@dataclass(frozen=True)
class Stage:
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


@dataclass(frozen=True)
class Items:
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
    def items(self) -> Items:
        return Items(**self.data["items"])

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [
            Criterion(
                key,
                group,
                entry.get("label", key),
                list(map(reflowed, entry.get("levels", []))),
                reflowed(entry.get("note", "")),
            )
            for group, members in self.data["criteria"].items()
            for key, entry in members.items()
        ]

    @cached_property
    def groups(self) -> list[Tree]:
        return [
            {"key": key, "label": key.replace("_", " ").capitalize(), "description": ""}
            | self.data.get("groups", {}).get(key, {})
            | {"criteria": [criterion for criterion in self.criteria if criterion.group == key]}
            for key in self.data["criteria"]
        ]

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

    @property
    def earlier_stages(self) -> list[Stage]:
        return self.stages[: self.stages.index(self.rating_stage)]

    @property
    def later_stages(self) -> list[Stage]:
        return self.stages[self.stages.index(self.rating_stage) + 1 :]

    @cached_property
    def formulas(self) -> dict[str, Expression]:
        return self.expressions(self.data["calculation"], "calculation")

    def scoring(self, values: Tree) -> Scoring:
        return Scoring(self.criteria, self.formulas, self.data["score"], values["scoring"])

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
    def assessment_defaults(self) -> Tree:
        """The rating stage's own fields, as they stand where no model filled them in."""
        own = self.schema(self.rating_stage.schema_file)
        return dict.fromkeys(own["properties"]) | defaults_of(own)

    def stored_validator(self, stage: Stage) -> Validator:
        return self._stored_validators[stage.name]

    @cached_property
    def _stored_validators(self) -> dict[str, Validator]:
        return {stage.name: Validator(self.stored_schema(stage)) for stage in self.stages}

    def _stage_schema(self, stage: Stage, rating_fields: Tree, attached: Tree) -> Tree:
        def rating(criterion: Criterion) -> Tree:
            return record(rating_fields | {"score": {"type": "integer", "enum": list(range(criterion.top + 1))}})

        groups = {
            group["key"]: record({criterion.key: rating(criterion) for criterion in group["criteria"]})
            for group in (self.groups if stage.rates else [])
        }
        return record(groups | closed(self.schema(stage.schema_file)).get("properties", {}) | attached)

    @cached_property
    def result_schema(self) -> Tree:
        stored = {stage.schema_file: self.stored_schema(stage) for stage in self.stages}
        return inline(self.data["result"]["schema"], self.documents | stored)

    @cached_property
    def result_names(self) -> dict[str, str]:
        """From the engine's name for each top-level value to the result's."""
        return {part.get("x-from", name): name for name, part in self.result_schema["properties"].items()}

    @cached_property
    def result_validator(self) -> Validator:
        score = self.data["score"]
        calculation: Tree = {name: {} for name in [*self.formulas, score["maximum"], score["band"]]}
        if "clock" in self.data:
            calculation["clock"] = record({name: {} for name in STEP_FIELDS})
        records = {"items": {"properties": {"calculation": nullable(record(calculation))}}}
        return Validator(overlay(self.result_schema, {"properties": {self.result_names["records"]: records}}))

    def config_schema(self) -> Tree:
        keys = self.setting_schemas() | settings.CONNECTION
        for stage in self.stages:
            model = settings.with_defaults(settings.MODEL, self.data["model_defaults"])
            keys[stage.name] = record(
                model | (settings.SEARCH if stage.search else {}) | (settings.RATING if stage.rates else {})
            )
        keys["scoring"] = schema_for(self.data["scoring"])
        if "clock" in self.data:
            keys["clock"] = record(settings.with_defaults(settings.CLOCK, self.data["clock"]))
        return record(keys)

    def rules(self, values: Tree) -> Tree:
        clock = {k: v for k, v in values.get("clock", {}).items() if k != "initial_evidence_points"}
        return self.common_rules(values) | {
            "clock": clock,
            "criteria": {
                criterion.key: {part: getattr(criterion, part) for part in ("group", "label", "levels", "note")}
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
            table = f"scoring.{self.data['score']['thresholds']}"
            yield f"{table} must rise strictly, but is {scoring.thresholds}. Change a threshold."
        if clock := values.get("clock"):
            if clock["floor_seconds"] >= clock["initial_seconds"]:
                yield "clock.floor_seconds must be below clock.initial_seconds. Lower it."
            if not broken and type(scoring.maximum) is not int:
                yield f"a clock counts whole points, but {scoring.score_field} has fractions. Wrap it in round()."
        if values["api"] == "chat" and any(values[stage.name].get("web_search") for stage in self.stages):
            yield 'web_search needs api = "responses". Change one of them.'
        if values["base_url"] and (fault := address_fault(values["base_url"])):
            yield f"base_url {fault}"


def address_fault(url: str) -> str:
    """Why a server's address cannot be used. Never repeats it, since it may hold a key."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        return "must be an http(s) address, such as http://127.0.0.1:8080/v1."
    if "@" in parts.netloc or parts.query:
        return "must hold no password or query, which would reach files. Put the key in OPENAI_API_KEY."
    return ""
