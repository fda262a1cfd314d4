"""What models' replies cost, in tokens and money."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Self

from msgspec import UNSET, Struct, UnsetType


class Attempt(Struct, frozen=True):
    """The tokens and cost of one reply. A count that the server did not give is None, as is an unknown cost."""

    stage: str
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    searches: int | None = None
    cost_usd: float | None = None
    member: str | UnsetType = UNSET
    """This member of a panel gave the reply."""


class Totals(Struct, frozen=True):
    """The tokens and cost of some replies, added up."""

    replies: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    searches: int
    cost_usd: float | None
    """The cost is None if any reply's cost is unknown."""
    known_cost_usd: float
    unpriced_replies: int

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> Self:
        """Add up the attempts. Costs are added as decimals, so that the sum has no rounding error."""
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
    """One panel member's share of a run's usage."""

    bought: Totals
    reused: Totals


class Usage(Struct, frozen=True, omit_defaults=True):
    """What a run used: the replies that it bought, and those that it reused from the store."""

    bought: Totals
    reused: Totals
    total: Totals
    lost_requests: int
    """These requests got no reply but may have been billed, such as ones that timed out."""
    members: dict[str, MemberUsage] = {}
    """In a run with a panel, each member has its share of the totals here."""
