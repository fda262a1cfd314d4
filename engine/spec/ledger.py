"""A ledger methodology: ledger records are counted, and formulas turn the counts into metrics.

An *interaction* is one event that a source records. Here an *outcome* is the value of a ledger record's outcome field,
and not the `Outcome` of a rated item. A *group* is a field by which interactions are broken down.
"""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import PurePath

from msgspec import Struct, convert, to_builtins
from msgspec.structs import asdict, fields

from engine.expressions import Expression
from engine.expressions.functions import plain
from engine.expressions.parsing import canonical
from engine.spec.base import Spec, canonical_table
from engine.spec.checks.ledger import alert_problems, find_problems
from engine.spec.keys.ledger import Alert, Bridge, Join, LedgerExample, LedgerKeys, Notify, Paths, SourceKeys, Words
from engine.spec.keys.reading import read_keys
from engine.spec.schemas import record, schema_for
from engine.trees import KeyPath, Tree, dotted, flatten

Outcome = str | bool | None
Case = tuple[Outcome, ...]
"""All that formulas know of an interaction: its source, its outcome, and the outcome of each record it joins."""

_CHANGE_FORMULAS = ("regression", "improvement", "was_undefined", "recovered")
_TEXT = {"type": "string", "minLength": 1}
_ALERT = record(
    {key.name: _TEXT for key in fields(Alert) if key.required},
    {key.name: _TEXT for key in fields(Alert) if not key.required},
)
_OPTIONAL = {"failure_reasons": {"type": "integer", "minimum": 0, "maximum": 100}}


class MonitorSettings(Struct, frozen=True):
    """A ledger methodology's config."""

    paths: Paths
    notify: Notify
    alerts: dict[str, Alert]
    scoring: Tree
    """The spec's own constants."""
    failure_reasons: int = 0
    """The article lists this many of the commonest reasons for failure."""


class LedgerSource(Struct, frozen=True):
    """One `[sources.NAME]` table, with its formulas parsed and its outcomes listed."""

    name: str
    file: str
    type: str
    where: dict[str, set[str | None]]
    """The values that a record may have in a field, as text."""
    key: list[str]
    identity: list[str]
    date: str
    date_is_expiry: bool
    reason: str
    outcome: str
    outcomes: list[Outcome]
    absent_outcome: Outcome
    joins: dict[str, Join]
    groups: dict[str, str]
    p: Expression
    accepted: Expression

    @property
    def is_boolean(self) -> bool:
        """Whether its outcomes are true and false, and not words."""
        return self.outcomes == [True, False]

    @property
    def own_groups(self) -> dict[str, str]:
        """The field that gives each group, by group name, except for groups that come from a joined record."""
        return {name: field for name, field in self.groups.items() if field.partition(".")[0] not in self.joins}

    @property
    def joins_in_formulas(self) -> list[str]:
        """The names of the joins that `p` or `accepted` reads. Other joins only supply groups."""
        names = {path[0] for path in self.p.reads | self.accepted.reads}
        return [name for name in self.joins if name in names]

    @property
    def text_fields(self) -> list[str]:
        """The ledger record's fields that are read as text: those for `where`, `key`, `identity`, joins and groups."""
        links = [join.by for join in self.joins.values()]
        return [*self.where, *self.key, *self.identity, *links, *self.own_groups.values()]

    def groups_from(self, join: str) -> dict[str, str]:
        """Return the groups that come through this join, as {name in this source: name in the joined source}."""
        origins = {name: field.partition(".") for name, field in self.groups.items()}
        return {name: group for name, (head, _, group) in origins.items() if head == join}

    def outcome_named(self, word: str) -> Outcome:
        """Return True or False for `true` or `false` in a boolean source. Return any other word unchanged."""
        return {"true": True, "false": False}.get(word, word) if self.is_boolean else word


def as_text(value: object) -> str | None:
    """Return a field's value as text, so that 7 and "7" are equal. None and the empty string give None."""
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value)


class ChangeRule(Struct, frozen=True):
    """How a metric is compared with the prior article's."""

    label: str
    on_undefined: str
    on_defined: str
    regression: Expression | None = None
    improvement: Expression | None = None
    was_undefined: Expression | None = None
    recovered: Expression | None = None


class Ledger(Spec):
    """A spec that turns the records of JSON Lines files, its ledgers, into metrics and a verdict."""

    kind = "ledger"
    files = ("methodology.toml", "sources.toml", "scoring.toml", "metrics.toml")
    template_folder_name = "templates"

    @cached_property
    def keys(self) -> LedgerKeys:
        return read_keys(self.written, LedgerKeys)

    @property
    def examples(self) -> list[LedgerExample]:
        return convert(self.example_tables, list[LedgerExample])

    @cached_property
    def sources(self) -> dict[str, LedgerSource]:
        return {name: self._read_source(name, entry) for name, entry in self.keys.sources.items()}

    def _read_source(self, name: str, entry: SourceKeys) -> LedgerSource:
        outcomes = self.keys.scoring.get(entry.outcomes, []) if isinstance(entry.outcomes, str) else entry.outcomes
        return LedgerSource(
            name=name,
            file=entry.file,
            type=entry.type,
            where={field: set(map(as_text, v if isinstance(v, list) else [v])) for field, v in entry.where.items()},
            key=entry.key,
            identity=entry.identity or entry.key,
            date=entry.date,
            # Copies of specs from before this key must keep counting what has yet to expire.
            date_is_expiry="expir" in entry.date.lower() if entry.date_is_expiry is None else entry.date_is_expiry,
            reason=entry.reason,
            outcome=entry.outcome,
            outcomes=list(outcomes),
            absent_outcome=entry.absent_outcome,
            joins=entry.joins,
            groups=entry.groups,
            p=self.expression(entry.p, f"sources.{name}.p"),
            accepted=self.expression(entry.accepted, f"sources.{name}.accepted"),
        )

    @property
    def words(self) -> Words:
        return self.keys.words

    @property
    def bridge(self) -> Bridge | None:
        return self.keys.bridge

    @cached_property
    def values(self) -> dict[str, Expression]:
        """The `[values]` formulas, which are evaluated for each interaction."""
        return self.expressions(self.keys.values, "values")

    @cached_property
    def metrics(self) -> dict[str, Expression]:
        """The `[metrics]` formulas, which are evaluated over many interactions."""
        return self.expressions(self.keys.metrics, "metrics")

    @cached_property
    def output(self) -> dict[KeyPath, Expression]:
        """The expression for each value in an article's JSON block, by its path there."""
        leaves = flatten(self.keys.output).items()
        return {path: self.expression(source, dotted(("output", *path))) for path, source in leaves}

    @cached_property
    def attention_when(self) -> Expression:
        return self.expression(self.keys.verdict.attention_when, "verdict.attention_when")

    @cached_property
    def notify_when(self) -> Expression:
        return self.expression(self.keys.verdict.notify_when, "verdict.notify_when")

    @cached_property
    def rank(self) -> Expression:
        """The expression that orders the rows of a breakdown."""
        return self.expression(self.keys.breakdown.rank, "breakdown.rank")

    @cached_property
    def changes(self) -> dict[str, ChangeRule]:
        """How each metric is compared with the prior article's, by the metric's name."""
        rules = {}
        for name, entry in self.keys.changes.items():
            formulas = {key: source for key, source in asdict(entry).items() if key in _CHANGE_FORMULAS and source}
            expressions = self.expressions(formulas, f"changes.{name}")
            rules[name] = ChangeRule(entry.label, entry.on_undefined, entry.on_defined, **expressions)
        return rules

    @cached_property
    def metrics_in_output(self) -> list[str]:
        """The metrics that an article's JSON block gives under their own names."""
        return [name for name in self.metrics if self.keys.output.get(name) == name]

    def joined(self, source: LedgerSource) -> dict[str, LedgerSource]:
        """Return the source at the other end of each of a source's joins, by the join's name."""
        return {name: self.sources[join.source] for name, join in source.joins.items()}

    def cases(self) -> Iterator[Case]:
        """Yield every Case: each source's name with each combination of its and its joins' outcomes, or None."""
        for source in self.sources.values():
            outcomes = [[*part.outcomes, None] for part in (source, *self.joined(source).values())]
            yield from product([source.name], *outcomes)

    def case_of(self, source: LedgerSource, own: Outcome, *of_joins: Outcome) -> Case:
        """Return the Case for a ledger record's outcome and those of its `joins_in_formulas`, in that order.

        An outcome that its source does not list becomes None, as does that of a join that no formula reads.
        """
        given = dict(zip(source.joins_in_formulas, of_joins, strict=True))
        pairs = [(own, source), *((given.get(name), other) for name, other in self.joined(source).items())]
        return (source.name, *(outcome if outcome in its.outcomes else None for outcome, its in pairs))

    def describe(self, case: Case) -> Tree:
        """Return a Case as the variables that `p` and `accepted` read: `{FIELD: outcome, JOIN: {FIELD: outcome}}`."""
        source = self.sources[str(case[0])]
        joins = zip(self.joined(source).items(), case[2:], strict=True)
        return {source.outcome: case[1]} | {name: {other.outcome: outcome} for (name, other), outcome in joins}

    def appraise(self, case: Case, constants: Tree) -> Tree:
        """Evaluate `p`, `accepted` and each `[values]` formula for a Case. Return them with `source` and `scoring`."""
        source, scope = self.sources[str(case[0])], self.describe(case) | {"scoring": constants}
        found = {"source": source.name, "scoring": constants, "p": source.p(scope)}
        found["accepted"] = bool(source.accepted(scope))
        for name, formula in self.values.items():
            found[name] = formula(found)
        return found

    def config_schema(self) -> Tree:
        keys = self.keys
        tables = {"paths": to_builtins(keys.paths), "notify": to_builtins(keys.notify), "scoring": keys.scoring}
        alerts = {"type": "object", "additionalProperties": _ALERT, "default": to_builtins(keys.alerts)}
        return record({name: schema_for(table) for name, table in tables.items()} | {"alerts": alerts}, _OPTIONAL)

    def profile_rules(self, values: Tree) -> Tree:
        # An article stores a digest of these, so they hold each key just as it is written.
        written = self.written
        return self.version_rules | {
            "scoring": values["scoring"],
            "repeated_key": self.keys.repeated_key,
            "sources": {
                name: source | {key: canonical(source[key]) for key in ("p", "accepted")}
                for name, source in written["sources"].items()
            },
            **{name: canonical_table(written[name]) for name in ("values", "metrics", "verdict")},
            "changes": {
                name: {key: canonical(source) for key, source in rule.items() if key != "label"}
                for name, rule in written["changes"].items()
            },
        }

    def config_problems(self, values: Tree) -> Iterator[str]:
        settings = convert(values, MonitorSettings)
        yield from (rule.message for rule in self.constraints if not rule.check(values))
        for key, path in (("article", settings.paths.article), ("log", settings.paths.log)):
            if path.count("{date}") != 1 or "{date}" not in PurePath(path).name:
                yield f"paths.{key} needs {{date}} once, in its file name."
        if settings.paths.article == settings.paths.log:
            yield "paths.article and paths.log must differ."
        if settings.failure_reasons and not any(source.reason for source in self.sources.values()):
            yield f"failure_reasons is set, but no source of {self.name} names a reason field. Remove it."
        yield from alert_problems(self, settings.alerts)
        for case in self.cases():
            source = self.sources[str(case[0])]
            p = source.p(self.describe(case) | values)
            if type(p) not in (int, Fraction) or not 0 <= p <= 1:
                yield f"p must be from 0 to 1, but is {plain(p)!r} for {source.name} with {self.describe(case)}."
                return

    def problems(self) -> Iterator[str]:
        return find_problems(self)
