"""Count what a change of rules does to every combination of ratings. These types are also the layout of the JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from engine.diagrams.store import FAILED, FALSE, NO_VALUE, TRUE, Diagram, UnprovedError
from engine.diagrams.sums import Sum
from engine.domain.criteria import Scale
from engine.scoring.derived import Formula
from engine.scoring.formulas import Scoring
from engine.scoring.space import Space, Variables

_NO_BAND = "(none)"


class CombinationEffect(Struct, frozen=True, kw_only=True):
    """How many combinations a change of rules affects.

    If that is unproved, `reason` says why and nothing is counted.
    """

    total: int | None = None
    score_changed: int | None = None
    """This is None where neither side has a score."""
    band_changed: int | None = None
    sampled_from: None = None
    """This is always None, since nothing is sampled. The key is part of the released layout."""
    bands: dict[str, dict[str, int]] = {}
    """This says how many combinations go from each old band to each new one."""
    outcomes: dict[str, int] = {}
    """For each other set of bands or decision table that both sides have, this counts the combinations changed."""
    status: Literal["exact", "unproved"] = "exact"
    reason: str | None = None


def effect_on_combinations(old: Scoring, new: Scoring) -> CombinationEffect:
    """Count the combinations whose score, bands or decision tables' results differ between two scorings.

    A combination covers the criteria of both, and counts if it is legal under both. A scoring ignores a criterion that
    it lacks. If the counts cannot be proved, the result has the status "unproved" and a reason.
    """
    try:
        for key in old.by_key.keys() & new.by_key.keys():
            if (old.by_key[key].scale is Scale.MULTI) != (new.by_key[key].scale is Scale.MULTI):
                raise UnprovedError(f"{key} is a multi-select on one side only")
        variables = Variables([*old.criteria, *new.criteria])
        before, after = Space(old, variables), Space(new, variables)
        with before.attempt():
            return _effect(before, after)
    except UnprovedError as error:
        return CombinationEffect(status="unproved", reason=str(error))


def _effect(before: Space, after: Space) -> CombinationEffect:
    """Count the changes between two spaces that share their variables, or raise UnprovedError."""
    old, new, store = before.scoring, after.scoring, before.store
    legal = store.both(before.legal, after.legal)
    if legal == FALSE:
        raise UnprovedError("the two allow no combination in common, as when levels are renamed")
    moves = _band_moves(before, old.names.band, after, new.names.band, legal)
    rows = list(dict.fromkeys([*old.bands, *(first for first, _ in moves)]))
    columns = list(dict.fromkeys([*new.bands, *(second for _, second in moves)]))
    has_score, has_band = old.names.value or new.names.value, old.names.band or new.names.band
    shared = (name for name, each in new.derived.items() if name in old.derived and not isinstance(each, Formula))
    others = [name for name in shared if name not in (new.names.band, new.names.value)]
    return CombinationEffect(
        total=store.count(legal),
        score_changed=_count_changed_scores(before, after, legal) if has_score else None,
        band_changed=changed(moves) if has_band else None,
        bands={row: {column: moves[row, column] for column in columns} for row in rows} if has_band else {},
        outcomes={name: _count_differing(before, name, after, name, legal) for name in others},
    )


def changed(moves: Counter[tuple[str, str]]) -> int:
    """Count the combinations that change band, from the counts of each (old band, new band) pair."""
    return sum(amount for (old, new), amount in moves.items() if old != new)


def _band_moves(before: Space, old: str, after: Space, new: str, legal: Diagram) -> Counter[tuple[str, str]]:
    """Count the legal combinations by (old band, new band). `old` and `new` name the band's value in each space."""
    moves = Counter[tuple[str, str]]()
    for (first, second), amount in _value_pairs(before, old, after, new, legal):
        moves[_NO_BAND if first is NO_VALUE else str(first), _NO_BAND if second is NO_VALUE else str(second)] += amount
    return moves


def _count_changed_scores(before: Space, after: Space, legal: Diagram) -> int:
    """Count the legal combinations whose score changes. Two sums are subtracted, which is quicker than pairing."""
    store, old, new = before.store, before.scoring.names.value, after.scoring.names.value
    first, second = before.value(old) if old else None, after.value(new) if new else None
    if isinstance(first, Sum) and isinstance(second, Sum) and (gap := first.minus(second)):
        return store.count(store.both(store.where(bool, gap.diagram), legal))
    return _count_differing(before, old, after, new, legal)


def _count_differing(before: Space, old: str, after: Space, new: str, legal: Diagram) -> int:
    """Count the legal combinations for which the value named `old` differs from that named `new`."""
    return sum(amount for (first, second), amount in _value_pairs(before, old, after, new, legal) if first != second)


def _value_pairs(
    before: Space, old: str, after: Space, new: str, legal: Diagram
) -> Iterator[tuple[tuple[Any, Any], int]]:
    """Yield each pair of old and new values, with how many legal combinations give it.

    `old` and `new` name the value in each space. A side gives NO_VALUE if its name is empty, or where its value fails.
    """
    from engine.diagrams.counting import joint_tally  # NumPy is slow to import, and a ledger does without

    store = before.store
    diagrams = [space.diagram(name) if name else FAILED for space, name in ((before, old), (after, new))]
    for (first, second, is_legal), amount in joint_tally(store, [*diagrams, legal]).items():
        if is_legal == TRUE:
            store.spend(1)
            yield (store.contents[first], store.contents[second]), amount
