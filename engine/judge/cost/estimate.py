"""What finishing a run would take, worked out with no request."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from engine.domain.settings import ModelSlot
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Request

_UNWRITTEN_BYTES = 8_000  # room for what a request will quote from replies that do not exist yet


@dataclass
class Estimate:
    prices: Mapping[ModelSlot, Prices]
    certain: Counter[ModelSlot] = field(default_factory=Counter)
    possible: Counter[ModelSlot] = field(default_factory=Counter)
    """If every gate lets every item through. Corrections come on top."""
    items: list[str] = field(default_factory=list)
    """The ids of those that need a call."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each does, in a run that carries a result on."""
    most_calls: int = 0
    low: Decimal = Decimal(0)
    high: Decimal = Decimal(0)
    unpriced: set[str] = field(default_factory=set)

    def add(self, request: Request, *, certain: bool) -> None:
        attempts = request.settings.max_iterations
        self.certain[request.slot] += certain
        self.possible[request.slot] += 1
        self.most_calls += attempts
        prices = self.prices[request.slot]
        least, most = prices.least(request), prices.most(request, prices.tier, _UNWRITTEN_BYTES)
        if least is None or most is None:
            self.unpriced.add(request.model)
        else:
            self.low += least * certain
            self.high += most * attempts
