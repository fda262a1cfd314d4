"""A ledger spec with its config."""

from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct, convert

from engine.spec.config import Config
from engine.spec.ledger import Ledger
from engine.trees import Tree


class Paths(Struct, frozen=True):
    ledger_dir: str
    article: str
    log: str


class Notify(Struct, frozen=True):
    command: list[str]


class Alert(Struct, frozen=True):
    when: str
    message: str
    each: str = ""
    """A group, whose members are tested one by one."""


class MonitorSettings(Struct, frozen=True):
    paths: Paths
    notify: Notify
    alerts: dict[str, Alert]
    scoring: Tree
    """The spec's own constants."""


@dataclass(frozen=True, repr=False)
class LedgerMethodology(Config):
    spec: Ledger

    kind = Ledger.kind

    @cached_property
    def settings(self) -> MonitorSettings:
        return convert(self.values, MonitorSettings)

    @property
    def constants(self) -> Tree:
        """What every formula may read."""
        return {"scoring": self.settings.scoring}
