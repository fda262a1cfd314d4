"""Keep a run within a budget."""

from collections.abc import Mapping
from decimal import Decimal

from engine.domain.settings import ModelSlot
from engine.errors import RunStopped
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Fault, RawReply, Request
from engine.judge.replies.envelope import read_reply


class Budget:
    """A request goes out only if the budget would hold with it, and all in flight, at their worst."""

    def __init__(self, limit: float | None, prices: Mapping[ModelSlot, Prices]) -> None:
        self._limit = None if limit is None else Decimal(repr(limit))
        self._prices = prices
        self._spent = self._reserved = Decimal(0)
        self.replies = 0
        self.lost_requests = 0

    def fits(self, request: Request) -> bool:
        return self._limit is None or self._spent + self._reserved + self._worst(request) <= self._limit

    def reserve(self, request: Request) -> None:
        self._prices[request.slot].load(request.model)
        self._reserved += self._worst(request)

    def settle(self, request: Request, response: RawReply | Fault) -> None:
        """Replace a reservation by its cost. A cost that is not known counts at its worst."""
        worst = self._worst(request)
        self._reserved -= worst
        if isinstance(response, RawReply):
            self.replies += 1
            self._spend(request, response, worst)
        elif response.maybe_billed:
            self.lost_requests += 1
            self._spent += worst
        else:
            for failed in response.failed_tries:
                self._spend(request, failed, worst)

    def reached(self, request: Request) -> RunStopped:
        return RunStopped(
            f"--max-cost {self._limit} is reached: ${self._spent:.4f} is spent, and the next request could cost "
            f"${self._worst(request):.4f}. Each run has a budget of its own; raise it if one request does not fit."
        )

    def _spend(self, request: Request, raw: RawReply, worst: Decimal) -> None:
        if self._limit is not None:
            cost = self._prices[request.slot].of_reply(read_reply(raw, request.provider.api), request.model)
            self._spent += worst if cost is None else cost

    def _worst(self, request: Request) -> Decimal:
        if self._limit is None:
            return Decimal(0)
        prices = self._prices[request.slot]
        tier = "" if prices.tier == "flex" else prices.tier  # flex may be served, and billed, at the usual tier
        if (worst := prices.most(request, tier)) is None:
            model = request.model
            remedy = f'Give input and output, in USD a million tokens, under [prices."{model}"] in the config.'
            raise RunStopped(f"the price of {model} is unknown, so --max-cost cannot be kept. {remedy}")
        return worst
