"""The keys that every kind of spec has."""

from msgspec import Struct

from engine.trees import Tree

Number = int | float


class About(Struct, frozen=True, kw_only=True):
    """How a methodology presents itself."""

    title: str
    version: str
    effective_date: str
    description: str
    caveat: str = ""
    revision: int = 1

    @property
    def full_version(self) -> str:
        """The version, followed by the revision if there has been one."""
        return self.version if self.revision == 1 else f"{self.version} (revision {self.revision})"


class RuleKeys(Struct, frozen=True):
    """One of a spec's `constraints`, or of a stage's `rules`."""

    check: str
    message: str


class InvariantKeys(Struct, frozen=True):
    """One of a spec's `invariants`."""

    name: str
    check: str
    when: str = "true"


class SpecKeys(About, frozen=True, kw_only=True):
    """The top-level keys that rubrics and ledgers share."""

    name: str
    scoring: Tree
    """The constants that the formulas read. The spec chooses their names and shapes."""
    constraints: list[RuleKeys] = []
    invariants: list[InvariantKeys] = []
