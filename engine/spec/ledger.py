"""A ledger methodology: records fold into counts, and formulas turn the counts into metrics."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import PurePath

from msgspec import Struct, convert

from engine.expressions import Expression
from engine.expressions.functions import plain
from engine.expressions.parsing import canonical
from engine.spec.base import Spec, canonical_table, schema_for
from engine.spec.ledger_checks import alert_problems, find_problems
from engine.spec.schemas import record
from engine.trees import KeyPath, Tree, dotted, flatten

Outcome = str | bool | None
Case = tuple[Outcome, ...]
"""All that formulas know of an interaction: its source, its outcome, and the outcome of each record it joins."""

_CHANGE_FORMULAS = ("regression", "improvement", "was_undefined", "recovered")
_TEXT = {"type": "string", "minLength": 1}
_ALERT = record({"when": _TEXT, "message": _TEXT}, {"each": _TEXT})


class Join(Struct, frozen=True):
    source: str
    by: str


class LedgerSource(Struct, frozen=True):
    name: str
    file: str
    type: str
    where: dict[str, set[str | None]]
    """The values that a record may have in a field, as text."""
    key: list[str]
    identity: list[str]
    date: str
    outcome: str
    outcomes: list[Outcome]
    absent_outcome: Outcome
    joins: dict[str, Join]
    groups: dict[str, str]
    p: Expression
    accepted: Expression

    @property
    def is_boolean(self) -> bool:
        return self.outcomes == [True, False]

    @property
    def own_groups(self) -> dict[str, str]:
        """The groups that a field of its own gives."""
        return {name: field for name, field in self.groups.items() if field.partition(".")[0] not in self.joins}

    @property
    def joins_in_formulas(self) -> list[str]:
        """Any other join serves only for its groups."""
        names = {path[0] for path in self.p.reads | self.accepted.reads}
        return [name for name in self.joins if name in names]

    @property
    def text_fields(self) -> list[str]:
        """Those that it reads, beside the outcome and the date."""
        links = [join.by for join in self.joins.values()]
        return [*self.where, *self.key, *self.identity, *links, *self.own_groups.values()]

    def groups_from(self, join: str) -> dict[str, str]:
        """The groups that a joined record gives, each with its name there."""
        origins = {name: field.partition(".") for name, field in self.groups.items()}
        return {name: group for name, (head, _, group) in origins.items() if head == join}

    def outcome_named(self, word: str) -> Outcome:
        return {"true": True, "false": False}.get(word, word) if self.is_boolean else word


def as_text(value: object) -> str | None:
    """Fields are compared as text, so that 7 and "7" are one. An empty one counts as absent."""
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value)


class ChangeRule(Struct, frozen=True):
    """How a metric is compared with the prior article's."""

    label: str
    regression: Expression | None = None
    improvement: Expression | None = None
    on_undefined: str = ""
    on_defined: str = ""
    was_undefined: Expression | None = None
    recovered: Expression | None = None


class Words(Struct, frozen=True):
    """The spec's names for verdicts and changes."""

    ok: str
    attention: str
    empty: str
    no_bridge: str
    first: str
    stable: str
    improved: str
    regression: str


class Bridge(Struct, frozen=True):
    """Another implementation of the same method."""

    module: str
    arguments: list[str]
    install: str
    remark: str


class Ledger(Spec):
    kind = "ledger"
    files = ("methodology.toml", "sources.toml", "scoring.toml", "metrics.toml")
    template_folder_name = "templates"

    @cached_property
    def sources(self) -> dict[str, LedgerSource]:
        return {name: self._source(name, entry) for name, entry in self.data["sources"].items()}

    def _source(self, name: str, entry: Tree) -> LedgerSource:
        outcomes, where, key = entry["outcomes"], entry.get("where", {}), entry.get("key", [])
        return LedgerSource(
            name=name,
            file=entry["file"],
            type=entry["type"],
            where={field: set(map(as_text, v if isinstance(v, list) else [v])) for field, v in where.items()},
            key=key,
            identity=entry.get("identity") or key,
            date=entry["date"],
            outcome=entry["outcome"],
            outcomes=outcomes if isinstance(outcomes, list) else list(self.data["scoring"].get(outcomes, [])),
            absent_outcome=entry.get("absent_outcome"),
            joins=convert(entry.get("joins", {}), dict[str, Join]),
            groups=entry.get("groups", {}),
            p=self.expression(entry["p"], f"sources.{name}.p"),
            accepted=self.expression(entry["accepted"], f"sources.{name}.accepted"),
        )

    @cached_property
    def words(self) -> Words:
        return Words(**self.data["words"])

    @cached_property
    def bridge(self) -> Bridge | None:
        return Bridge(**self.data["bridge"]) if "bridge" in self.data else None

    @cached_property
    def values(self) -> dict[str, Expression]:
        return self.expressions(self.data["values"], "values")

    @cached_property
    def metrics(self) -> dict[str, Expression]:
        return self.expressions(self.data["metrics"], "metrics")

    @cached_property
    def output(self) -> dict[KeyPath, Expression]:
        leaves = flatten(self.data["output"]).items()
        return {path: self.expression(source, dotted(("output", *path))) for path, source in leaves}

    @cached_property
    def verdict(self) -> dict[str, Expression]:
        return self.expressions(self.data["verdict"], "verdict")

    @cached_property
    def rank(self) -> Expression:
        return self.expression(self.data["breakdown"]["rank"], "breakdown.rank")

    @cached_property
    def changes(self) -> dict[str, ChangeRule]:
        rules = {}
        for name, entry in self.data["changes"].items():
            formulas = {key: source for key, source in entry.items() if key in _CHANGE_FORMULAS}
            rules[name] = ChangeRule(**entry | self.expressions(formulas, f"changes.{name}"))
        return rules

    @cached_property
    def metrics_in_output(self) -> list[str]:
        """Those that an article's JSON block gives under their own names."""
        return [name for name in self.metrics if self.data["output"].get(name) == name]

    def joined(self, source: LedgerSource) -> dict[str, LedgerSource]:
        return {name: self.sources[join.source] for name, join in source.joins.items()}

    def cases(self) -> Iterator[Case]:
        for source in self.sources.values():
            outcomes = [[*part.outcomes, None] for part in (source, *self.joined(source).values())]
            yield from product([source.name], *outcomes)

    def case_of(self, source: LedgerSource, own: Outcome, *of_joins: Outcome) -> Case:
        """From a record's outcome and those of its `joins_in_formulas`. One that is unknown becomes None."""
        given = dict(zip(source.joins_in_formulas, of_joins, strict=True))
        pairs = [(own, source), *((given.get(name), other) for name, other in self.joined(source).items())]
        return (source.name, *(outcome if outcome in its.outcomes else None for outcome, its in pairs))

    def describe(self, case: Case) -> Tree:
        """A case as formulas read it."""
        source = self.sources[str(case[0])]
        joins = zip(self.joined(source).items(), case[2:], strict=True)
        return {source.outcome: case[1]} | {name: {other.outcome: outcome} for (name, other), outcome in joins}

    def appraise(self, case: Case, constants: Tree) -> Tree:
        """One interaction's p, acceptance and values."""
        source, scope = self.sources[str(case[0])], self.describe(case) | {"scoring": constants}
        found = {"source": source.name, "scoring": constants, "p": source.p(scope)}
        found["accepted"] = bool(source.accepted(scope))
        for name, formula in self.values.items():
            found[name] = formula(found)
        return found

    def config_schema(self) -> Tree:
        tables = {name: schema_for(self.data[name]) for name in ("paths", "notify", "scoring")}
        alerts = {"type": "object", "additionalProperties": _ALERT, "default": self.data.get("alerts", {})}
        return record(tables | {"alerts": alerts})

    def rules(self, values: Tree) -> Tree:
        sources, changes = self.data["sources"].items(), self.data["changes"].items()
        return self.common_rules(values) | {
            "repeated_key": self.data["repeated_key"],
            "sources": {n: s | {k: canonical(s[k]) for k in ("p", "accepted")} for n, s in sources},
            **{name: canonical_table(self.data[name]) for name in ("values", "metrics", "verdict")},
            "changes": {n: {k: canonical(v) for k, v in rule.items() if k != "label"} for n, rule in changes},
        }

    def config_problems(self, values: Tree) -> Iterator[str]:
        yield from (rule.message for rule in self.constraints if not rule.check(values))
        for key in ("article", "log"):
            if values["paths"][key].count("{date}") != 1 or "{date}" not in PurePath(values["paths"][key]).name:
                yield f"paths.{key} needs {{date}} once, in its file name."
        if values["paths"]["article"] == values["paths"]["log"]:
            yield "paths.article and paths.log must differ."
        yield from alert_problems(self, values["alerts"])
        for case in self.cases():
            source = self.sources[str(case[0])]
            p = source.p(self.describe(case) | values)
            if type(p) not in (int, Fraction) or not 0 <= p <= 1:
                yield f"p must be from 0 to 1, but is {plain(p)!r} for {source.name} with {self.describe(case)}."
                return

    def problems(self) -> Iterator[str]:
        return find_problems(self)
