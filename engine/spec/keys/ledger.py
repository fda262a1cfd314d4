"""The keys of a ledger methodology. docs/ledger-specs.md explains each."""

from msgspec import Struct, field

from engine.spec.keys.common import Number, SpecKeys
from engine.trees import Tree


class Paths(Struct, frozen=True):
    """The `[paths]` table of a spec or a config."""

    ledger_dir: str
    article: str
    log: str


class Notify(Struct, frozen=True):
    """The `[notify]` table of a spec or a config."""

    command: list[str]


class Alert(Struct, frozen=True, omit_defaults=True):
    """One `[alerts.NAME]` table of a spec or a config."""

    when: str
    message: str
    each: str = ""
    """This names a group, whose members are then tested one by one."""


class VerdictKeys(Struct, frozen=True):
    """The `[verdict]` table."""

    attention_when: str
    notify_when: str


class Words(Struct, frozen=True):
    """The `[words]` table: the spec's names for verdicts and changes."""

    ok: str
    attention: str
    empty: str
    no_bridge: str
    first: str
    stable: str
    improved: str
    regression: str


class ChangeKeys(Struct, frozen=True):
    """One `[changes.METRIC]` table."""

    label: str
    regression: str = ""
    improvement: str = ""
    on_undefined: str = ""
    on_defined: str = ""
    was_undefined: str = ""
    recovered: str = ""


class Bridge(Struct, frozen=True):
    """The `[bridge]` table, which names another implementation of the same method."""

    module: str
    arguments: list[str]
    install: str
    remark: str


class Join(Struct, frozen=True):
    """A link from a ledger record to one of an earlier source. The record's field `by` holds the other's key."""

    source: str
    by: str


class SourceKeys(Struct, frozen=True):
    """One `[sources.NAME]` table."""

    file: str
    type: str
    date: str
    outcome: str
    outcomes: str | list[bool]
    p: str
    accepted: str
    where: dict[str, str | bool | int | list[str | bool | int]] = {}
    key: list[str] = []
    identity: list[str] = []
    absent_outcome: str | bool | None = None
    joins: dict[str, Join] = {}
    groups: dict[str, str] = {}
    date_is_expiry: bool | None = None
    reason: str = ""


class BreakdownKeys(Struct, frozen=True):
    """The `[breakdown]` table."""

    rank: str
    rows: int


class LedgerKeys(SpecKeys, frozen=True, kw_only=True):
    """A whole ledger methodology, apart from its worked examples."""

    paths: Paths
    notify: Notify
    verdict: VerdictKeys
    words: Words
    changes: dict[str, ChangeKeys]
    repeated_key: str
    sources: dict[str, SourceKeys]
    values: dict[str, str]
    metrics: dict[str, str]
    breakdown: BreakdownKeys
    output: Tree
    """The layout of an article's JSON block, with an expression at each leaf."""
    alerts: dict[str, Alert] = field(default_factory=dict)
    bridge: Bridge | None = None


class ExampleInteractions(Struct, frozen=True):
    """Some interactions in a worked example that all have the same outcomes."""

    source: str
    outcome: str | bool
    joins: dict[str, str | bool] = {}
    count: int = 1


class LedgerExample(Struct, frozen=True):
    """One of a ledger methodology's worked `examples`."""

    name: str
    interactions: list[ExampleInteractions]
    expect: dict[str, Number | str]
