"""Keeps a run within its budget."""

from collections.abc import Mapping
from decimal import Decimal

from engine.domain.settings import ModelSlot
from engine.errors import RunStopped
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Fault, RawReply, Request
from engine.judge.replies.envelope import read_reply
from engine.options import Option


class Budget:
    """What a run has spent and reserved, against its limit in US dollars, if it has one.

    A request goes out only if the limit would hold with it, and all in flight, each at its `Prices.max_cost`. With web
    search that cost is an estimate, so the limit can be exceeded.
    """

    def __init__(self, limit: float | None, prices: Mapping[ModelSlot, Prices]) -> None:
        self._limit = None if limit is None else Decimal(repr(limit))
        self._prices = prices
        self._spent = self._reserved = Decimal(0)
        self.replies = 0
        self.lost_requests = 0
        """This many requests got no reply, but may have been billed."""

    def carry_on_from(self, earlier: "Budget") -> None:
        """Start with what an earlier run of the same command has spent, and with its count of replies."""
        self._spent, self.replies = earlier._spent, earlier.replies

    def fits(self, request: Request) -> bool:
        """Tell whether the limit would hold if this request were sent as well."""
        return self._limit is None or self._spent + self._reserved + self._worst_cost(request) <= self._limit

    def reserve(self, request: Request) -> None:
        """Set aside the request's `_worst_cost` until it is settled, and load the price list for its reply."""
        self._prices[request.slot].load(request.model)
        self._reserved += self._worst_cost(request)

    def settle(self, request: Request, response: RawReply | Fault) -> None:
        """Replace a request's reservation by its cost, and update the counts of `replies` and `lost_requests`.

        Where the cost is not known, the whole reservation counts as spent.
        """
        worst = self._worst_cost(request)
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

    def limit_error(self, request: Request) -> RunStopped:
        """Return the error that stops a run because this request does not fit."""
        return RunStopped(
            f"{Option.MAX_COST} {self._limit} is reached: ${self._spent:.4f} is spent, and the next request could cost "
            f"${self._worst_cost(request):.4f}. The next run starts with the whole budget again. "
            "Raise the budget if a single request does not fit in it."
        )

    def _spend(self, request: Request, raw: RawReply, worst: Decimal) -> None:
        """Add a reply's cost to what is spent, or `worst` if its cost is not known. With no limit, do nothing."""
        if self._limit is not None:
            cost = self._prices[request.slot].of_reply(read_reply(raw, request.provider.api), request.model)
            self._spent += worst if cost is None else cost

    def _worst_cost(self, request: Request) -> Decimal:
        """Return the amount to reserve for the request: its `Prices.max_cost`, or 0 with no limit.

        With a limit, an unknown price stops the run.
        """
        if self._limit is None:
            return Decimal(0)
        prices = self._prices[request.slot]
        tier = "" if prices.tier == "flex" else prices.tier  # flex may be served, and billed, at the usual tier
        if (worst := prices.max_cost(request, tier)) is None:
            raise unknown_price_error([request.model])
        return worst


def unknown_price_error(models: list[str]) -> RunStopped:
    """Return the error for a run that has a cost limit, and needs these models, which have no known price."""
    tables = " and ".join(f'[prices."{model}"]' for model in models)
    remedy = f"Give input and output, in USD a million tokens, under {tables} in the config."
    return RunStopped(f"the price of {', '.join(models)} is unknown, so {Option.MAX_COST} cannot be kept. {remedy}")
