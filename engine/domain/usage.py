"""What replies took, in tokens and money."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Self

from msgspec import UNSET, Struct, UnsetType


class Attempt(Struct, frozen=True):
    """One reply. None where the server did not say, or the price is unknown."""

    stage: str
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    searches: int | None = None
    cost_usd: float | None = None
    member: str | UnsetType = UNSET
    """Of a panel."""


class Totals(Struct, frozen=True):
    replies: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    searches: int
    cost_usd: float | None
    """None if any reply's cost is unknown."""
    known_cost_usd: float
    unpriced_replies: int

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> Self:
        costs = [Decimal(repr(attempt.cost_usd)) for attempt in attempts if attempt.cost_usd is not None]
        return cls(
            replies=len(attempts),
            input_tokens=sum(attempt.input_tokens or 0 for attempt in attempts),
            cached_tokens=sum(attempt.cached_tokens or 0 for attempt in attempts),
            output_tokens=sum(attempt.output_tokens or 0 for attempt in attempts),
            searches=sum(attempt.searches or 0 for attempt in attempts),
            cost_usd=float(sum(costs)) if len(costs) == len(attempts) else None,
            known_cost_usd=float(sum(costs)),
            unpriced_replies=len(attempts) - len(costs),
        )


class MemberUsage(Struct, frozen=True):
    bought: Totals
    reused: Totals


class Usage(Struct, frozen=True, omit_defaults=True):
    bought: Totals
    reused: Totals
    total: Totals
    lost_requests: int
    """Those that got no reply but may have been billed, such as ones that timed out."""
    members: dict[str, MemberUsage] = {}
    """Each one's part of the above, in a run with a panel."""
