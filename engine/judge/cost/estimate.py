"""Estimates the calls and the money that finishing a run would take, without making a request."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from engine.domain.settings import ModelSlot
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Request

_UNWRITTEN_BYTES = 8_000  # room for what a request will quote from replies that do not exist yet


@dataclass
class Estimate:
    """The range of calls and of cost that a run still needs, added up one request at a time."""

    certain: Counter[ModelSlot] = field(default_factory=Counter)
    """These calls are due now."""
    possible: Counter[ModelSlot] = field(default_factory=Counter)
    """These calls are needed if every gate lets every item through. Corrections come on top."""
    item_ids: list[str] = field(default_factory=list)
    """The items with these ids need a call."""
    reasons: dict[str, str] = field(default_factory=dict)
    """In a run that carries a result on, each item's id maps to why it needs a call."""
    most_calls: int = 0
    """This many calls are made if every possible one uses all of its attempts."""
    low: Decimal = Decimal(0)
    high: Decimal = Decimal(0)
    priced: set[str] = field(default_factory=set)
    unpriced: set[str] = field(default_factory=set)
    """These models have no known price, so `low` and `high` leave them out."""
    keys: set[str] = field(default_factory=set)
    """The requests with these keys are counted."""

    def add(self, request: Request, prices: Prices, *, certain: bool) -> None:
        """Add a request to the counts and the costs, or note its model in `unpriced`.

        `low` takes one attempt, and only if the request is `certain`. `high` takes all `max_iterations` attempts.
        """
        attempts = request.settings.max_iterations
        self.keys.add(request.key)
        self.certain[request.slot] += certain
        self.possible[request.slot] += 1
        self.most_calls += attempts
        least, most = prices.min_cost(request), prices.max_cost(request, prices.tier, _UNWRITTEN_BYTES)
        if least is None or most is None:
            self.unpriced.add(request.model)
        else:
            self.priced.add(request.model)
            self.low += least * certain
            self.high += most * attempts
