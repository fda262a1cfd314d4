"""A ledger spec with its config."""

from dataclasses import dataclass
from functools import cached_property

from msgspec import convert

from engine.spec.config import Config
from engine.spec.ledger import Ledger, MonitorSettings
from engine.trees import Tree


@dataclass(frozen=True, repr=False)
class LedgerMethodology(Config):
    """A ledger spec with a checked config. `settings` has the config as types."""

    spec: Ledger

    kind = Ledger.kind

    @cached_property
    def settings(self) -> MonitorSettings:
        return convert(self.values, MonitorSettings)

    @property
    def constants(self) -> Tree:
        """Return what every formula may read: the config's constants, under the name `scoring`."""
        return {"scoring": self.settings.scoring}
