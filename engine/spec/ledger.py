"""A ledger methodology: records fold into counts, and formulas turn the counts into metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import PurePath

from msgspec import Struct

from engine.expressions import Expression
from engine.expressions.functions import plain
from engine.expressions.parsing import canonical
from engine.spec.base import Spec, canonical_table, schema_for
from engine.spec.ledger_checks import find_problems
from engine.spec.schemas import record
from engine.trees import KeyPath, Tree, dotted, flatten

Case = tuple[str | None, ...]
"""All that formulas know of an interaction: its source, its outcome, and the outcome of each record it joins."""


@dataclass(frozen=True)
class Source:
    name: str
    file: str
    type: str
    key: list[str]
    identity: list[str]
    date: str
    outcome: str
    outcomes: list[str]
    absent_outcome: str | None
    joins: dict[str, Tree]
    groups: dict[str, str]
    p: Expression
    accepted: Expression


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
    def sources(self) -> dict[str, Source]:
        return {
            name: Source(
                **{"absent_outcome": None, "identity": [], "joins": {}, "groups": {}}
                | entry
                | {key: self.expression(entry[key], f"sources.{name}.{key}") for key in ("p", "accepted")}
                | {"name": name, "outcomes": list(self.data["scoring"].get(entry["outcomes"], []))}
            )
            for name, entry in self.data["sources"].items()
        }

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
    def changes(self) -> dict[str, dict[str, Expression]]:
        return {
            name: self.expressions({k: v for k, v in rule.items() if k != "label"}, f"changes.{name}")
            for name, rule in self.data["changes"].items()
        }

    def joined(self, source: Source) -> dict[str, Source]:
        return {name: self.sources[join["source"]] for name, join in source.joins.items()}

    def cases(self) -> Iterator[Case]:
        for source in self.sources.values():
            outcomes = [[*part.outcomes, None] for part in (source, *self.joined(source).values())]
            yield from product([source.name], *outcomes)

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
        return record({name: schema_for(self.data[name]) for name in ("paths", "notify", "scoring")})

    def rules(self, values: Tree) -> Tree:
        sources = self.data["sources"].items()
        return self.common_rules(values) | {
            "repeated_key": self.data["repeated_key"],
            "sources": {n: s | {k: canonical(s[k]) for k in ("p", "accepted")} for n, s in sources},
            **{name: canonical_table(self.data[name]) for name in ("values", "metrics", "verdict")},
            "changes": {n: {k: canonical(e.source) for k, e in rule.items()} for n, rule in self.changes.items()},
        }

    def config_problems(self, values: Tree) -> Iterator[str]:
        yield from (rule.message for rule in self.constraints if not rule.check(values))
        for key in ("article", "log"):
            if values["paths"][key].count("{date}") != 1 or "{date}" not in PurePath(values["paths"][key]).name:
                yield f"paths.{key} needs {{date}} once, in its file name."
        if values["paths"]["article"] == values["paths"]["log"]:
            yield "paths.article and paths.log must differ."
        for case in self.cases():
            source = self.sources[str(case[0])]
            p = source.p(self.describe(case) | values)
            if type(p) not in (int, Fraction) or not 0 <= p <= 1:
                yield f"p must be from 0 to 1, but is {plain(p)!r} for {source.name} with {self.describe(case)}."
                return

    def problems(self) -> Iterator[str]:
        return find_problems(self)
