"""Which of a result's items an audit is drawn from, and in what order."""

import re
from pathlib import Path
from typing import Self

from msgspec import Struct

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.editions.staleness import evidence_digest
from engine.errors import RubricateError
from engine.trees import digest, sha256

_MARK = re.compile(r"v1:(\d{1,19}):([1-9]\d{0,8}):([0-9a-f]{12})")


class Draw(Struct, frozen=True):
    """The first items in a seed's order. So a larger draw begins with every smaller one."""

    seed: int
    size: int
    population: str
    """Its fingerprint."""

    @property
    def mark(self) -> str:
        """As a sheet or a log carries it. This form, the fingerprint and the order are released."""
        return f"v1:{self.seed}:{self.size}:{self.population}"

    @classmethod
    def marked(cls, mark: str) -> Self | None:
        found = _MARK.fullmatch(mark.strip())
        return cls(int(found[1]), int(found[2]), found[3]) if found else None


class Population:
    """The items that count in a result, and that no person has settled."""

    def __init__(self, edition: Edition, path: Path) -> None:
        self.edition, self.path = edition, path
        self.entries = {entry.item.id: entry for entry, _ in edition.scored if not _is_settled(entry)}
        rubric = edition.methodology.spec
        if not self.entries:
            cause = (
                f"people have settled every {rubric.items.singular} that counts" if edition.scored else "none is rated"
            )
            raise RubricateError(f"{path}: there is nothing to audit, since {cause}.")
        # With the answers in it, an audit cannot vouch for ratings that were changed in the light of it.
        rated = {
            name: [evidence_digest(each.item.fields, rubric), each.outcome.answers]
            for name, each in self.entries.items()
        }
        self.fingerprint = digest(rated)[:12]

    def order(self, seed: int) -> list[Entry]:
        """By a hash, which no release of Python or NumPy changes."""
        names = sorted(self.entries, key=lambda name: sha256(f"{self.fingerprint}:{seed}:{name}"))
        return [self.entries[name] for name in names]

    def draw(self, seed: int, size: int) -> Draw:
        return Draw(seed, min(size, len(self.entries)), self.fingerprint)

    def drawn(self, draw: Draw) -> list[Entry]:
        return self.order(draw.seed)[: draw.size]


def _is_settled(entry: Entry) -> bool:
    """A person has had the last word. A file's first ratings may be a model's, whatever it gives as their author."""
    has_last_word = entry.outcome.current.reviewed_by is not None or entry.item.ratings[-1].is_correction
    return has_last_word and not entry.outcome.is_outdated
