"""Print what model calls have cost, or are estimated to cost, in tokens and money."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.domain.usage import Totals, Usage
from engine.errors import count
from engine.report.terminal.printing import one_line, say, table

if TYPE_CHECKING:  # `rescore` prints usage too, and needs no judge
    from engine.judge.cost.estimate import Estimate

_LONG_RUN_REPLIES = 20


def print_usage(usage: Usage) -> None:
    """Print what a run bought and reused, and how much of it came from the provider's cache."""
    print_replies(usage)
    _print_cache_share(usage.bought)
    if usage.reused.replies and not (usage.bought.replies or usage.lost_requests):
        say("Nothing was bought.")


def print_replies(usage: Usage, purpose: str = "") -> None:
    """Print the replies, tokens and cost that were bought, and those that were reused. `purpose` follows each label."""
    if usage.bought.replies:
        say(f"Bought{purpose}: {_totals_text(usage.bought)}.")
    if usage.reused.replies:
        say(f"Reused from the store{purpose}: {_totals_text(usage.reused)}. That was not paid again.")
    for name, own in usage.members.items():
        bought = f"{own.bought.replies:,} bought" + (f", {_cost_text(own.bought)}" if own.bought.replies else "")
        say(f"  The panel's {one_line(name)}: {bought}; {own.reused.replies:,} reused.")
    if usage.lost_requests:
        say(f"{count(usage.lost_requests, 'request')} got no reply, and may have been billed as well.")


def _print_cache_share(bought: Totals) -> None:
    """Print how much of the input that was bought came from the provider's cache, or that none did in a long run."""
    if bought.cached_tokens:
        share = bought.cached_tokens / bought.input_tokens
        say(f"{share:.1%} of the input tokens that were bought came from the provider's cache.")
    elif bought.replies >= _LONG_RUN_REPLIES and bought.input_tokens:
        causes = "The server may have none, the prompt's fixed text may be too short, or the model may need a mark"
        say(f"None of the input came from the provider's cache. {causes}: see cache_models under [providers].")


def _totals_text(part: Totals) -> str:
    """Return the number of some replies, with their tokens and their cost."""
    tokens = f"{part.input_tokens:,} tokens in ({part.cached_tokens:,} cached), {part.output_tokens:,} out"
    return f"{count(part.replies, 'reply', 'replies')}, {tokens}, {_cost_text(part)}"


def _cost_text(part: Totals) -> str:
    """Return the cost of some replies in dollars, and say so if it is partly or wholly unknown."""
    if part.cost_usd is not None:
        return f"${part.cost_usd:,.4f}"
    if part.unpriced_replies == part.replies:
        return "cost unknown (no price or no usage; see [prices] in the config)"
    return f"${part.known_cost_usd:,.4f} and an unknown cost for {part.unpriced_replies:,} of them"


def print_estimate(estimate: Estimate) -> None:
    """Print how many calls a run would still make at each stage, and what they would cost."""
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
    certain, possible = estimate.certain.total(), estimate.possible.total()
    calls = f"{certain:,}" if certain == possible else f"{certain:,} to {possible:,}"
    say(f"\nCalls still needed: {calls}, or up to {estimate.most_calls:,} if replies are invalid.")
    unpriced = ", ".join(sorted(estimate.unpriced))
    if estimate.priced:
        label = f"Price of {', '.join(sorted(estimate.priced))} alone" if unpriced else "Price"
        prices = f"${estimate.low:,.2f} to ${estimate.high:,.2f}"
        say(f"{label}: {prices}. The higher figure assumes that every attempt uses all of its tokens.")
    if unpriced:
        label = "Price of the rest" if estimate.priced else "Price"
        say(f"{label}: unknown. Add a price for {unpriced} under [prices] in the config.")
    say("No request was made.")
