"""Tokens and money, for the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.domain.usage import Totals, Usage
from engine.errors import count
from engine.report.terminal.printing import one_line, say, table

if TYPE_CHECKING:  # `rescore` prints usage too, and needs no judge
    from engine.judge.cost.estimate import Estimate


def print_usage(usage: Usage) -> None:
    for label, part in (("Bought", usage.bought), ("Reused from the store", usage.reused)):
        if part.replies:
            tokens = f"{part.input_tokens:,} tokens in ({part.cached_tokens:,} cached), {part.output_tokens:,} out"
            say(f"{label}: {count(part.replies, 'reply', 'replies')}, {tokens}, {_cost(part)}.")
    for name, own in usage.members.items():
        bought = f"{own.bought.replies:,} bought" + (f", {_cost(own.bought)}" if own.bought.replies else "")
        say(f"  The panel's {one_line(name)}: {bought}; {own.reused.replies:,} reused.")
    if usage.lost_requests:
        say(f"{count(usage.lost_requests, 'request')} got no reply, and may have been billed as well.")
    elif usage.reused.replies and not usage.bought.replies:
        say("Nothing was bought.")


def _cost(part: Totals) -> str:
    if part.cost_usd is not None:
        return f"${part.cost_usd:,.4f}"
    if part.unpriced_replies == part.replies:
        return "cost unknown (no price or no usage; see [prices] in the config)"
    return f"${part.known_cost_usd:,.4f} and an unknown cost for {part.unpriced_replies:,} of them"


def print_estimate(estimate: Estimate) -> None:
    if not estimate.most_calls:
        say("0 calls are needed: $0.")
        return
    if estimate.reasons:
        table(["Id", "Why it needs a call"], estimate.reasons.items())
        say()
    rows = (
        [": ".join(filter(None, slot)), f"{estimate.certain[slot]:,}", f"{calls:,}"]
        for slot, calls in estimate.possible.items()
    )
    table(["Stage", ">Calls due now", ">If all pass the gates"], rows)
    calls = f"{estimate.certain.total():,} to {estimate.possible.total():,}"
    say(f"\nCalls still needed: {calls}, or up to {estimate.most_calls:,} with corrections.")
    if estimate.unpriced:
        say(f"Price: unknown, for lack of one for {', '.join(sorted(estimate.unpriced))}. Set it under [prices].")
    else:
        say(f"Price: ${estimate.low:,.2f} to ${estimate.high:,.2f}, the top if every attempt used all of its tokens.")
    say("No request was made.")
