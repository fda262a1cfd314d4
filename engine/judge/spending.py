"""Keep count of what a run's replies cost, and keep it within a budget."""

from collections.abc import Iterable
from decimal import Decimal

from engine.errors import RunStopped
from engine.judge.faults import Fault
from engine.judge.prices import Prices, Tokens
from engine.judge.replies import Reply, read_reply
from engine.judge.requests import Answer, Request
from engine.trees import Tree


def reply_cost(prices: Prices, reply: Reply, model: str) -> Decimal | None:
    """None where the price or the usage is unknown."""
    # A local server may answer for any name with its own model, which the list price of that name does not fit.
    as_asked = prices.is_configured(model) or (reply.model or model).startswith(model)
    models = (reply.model, model) if as_asked else (reply.model,)
    return None if reply.tokens is None else prices.of(reply.tokens, models, reply.tier)


def attempt_note(prices: Prices, reply: Reply, stage: str, model: str) -> Tree:
    cost = reply_cost(prices, reply, model)
    tokens = reply.tokens._asdict() if reply.tokens else dict.fromkeys(Tokens._fields)
    return {"stage": stage, **tokens, "cost_usd": None if cost is None else float(cost)}


def totals(attempts: Iterable[Tree]) -> Tree:
    """`cost_usd` is null if any attempt's cost is unknown; `known_cost_usd` sums the rest."""
    notes = list(attempts)
    costs = [Decimal(repr(note["cost_usd"])) for note in notes if note["cost_usd"] is not None]
    return {
        "replies": len(notes),
        **{name: sum(note[name] or 0 for note in notes) for name in Tokens._fields},
        "cost_usd": float(sum(costs)) if len(costs) == len(notes) else None,
        "known_cost_usd": float(sum(costs)),
        "unpriced_replies": len(notes) - len(costs),
    }


class Budget:
    """A request goes out only if the budget would hold with it, and all in flight, at their worst."""

    def __init__(self, limit: float | None, prices: Prices, tier: str) -> None:
        self._limit = None if limit is None else Decimal(repr(limit))
        self._prices = prices
        self._tier = "" if tier == "flex" else tier  # flex may be served, and billed, at the usual tier
        self._spent = self._reserved = Decimal(0)
        self.replies = 0
        self.lost_requests = 0
        """Those that got no reply but may have been billed, such as ones that timed out."""

    def fits(self, request: Request) -> bool:
        return self._limit is None or self._spent + self._reserved + self._worst(request) <= self._limit

    def reserve(self, request: Request) -> None:
        self._reserved += self._worst(request)

    def settle(self, request: Request, outcome: Answer | Fault) -> None:
        """Replace a reservation by its cost. A cost that is not known counts at its worst."""
        worst = self._worst(request)
        self._reserved -= worst
        if isinstance(outcome, Fault):
            self.lost_requests += outcome.maybe_billed
            self._spent += worst * outcome.maybe_billed
            return
        self.replies += 1
        if self._limit is not None:
            cost = reply_cost(self._prices, read_reply(outcome, request.api), request.body["model"])
            self._spent += worst if cost is None else cost

    def reached(self, request: Request) -> RunStopped:
        return RunStopped(
            f"--max-cost {self._limit} is reached: ${self._spent:.4f} is spent, and the next request could cost "
            f"${self._worst(request):.4f}. Each run has a budget of its own; raise it if one request does not fit."
        )

    def _worst(self, request: Request) -> Decimal:
        if self._limit is None:
            return Decimal(0)
        if (worst := self._prices.most(request, self._tier)) is None:
            model = request.body["model"]
            remedy = f'Give input and output, in USD a million tokens, under [prices."{model}"] in the config.'
            raise RunStopped(f"the price of {model} is unknown, so --max-cost cannot be kept. {remedy}")
        return worst
