"""The options of the commands that ask a model."""

import math
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from engine.cli.help import Topic


def _check_finite(amount: float | None) -> float | None:
    if amount is not None and not math.isfinite(amount):
        raise BadParameter("give a finite amount of dollars.")
    return amount


ProviderOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The kind of server that runs the model, such as openai, anthropic or ollama.",
        rich_help_panel=Topic.MODEL,
    ),
]
ModelOption = Annotated[
    str | None, Option(metavar="NAME", help="The model to ask, at every stage.", rich_help_panel=Topic.MODEL)
]
ConcurrencyOption = Annotated[
    int | None,
    Option(
        min=1,
        max=1000,
        metavar="N",
        help="The most requests to send at once. Each provider has a default.",
        rich_help_panel=Topic.MODEL,
    ),
]
StoreOption = Annotated[
    Path,
    Option(
        metavar="FILE",
        help="The file that keeps the model's replies, so that you pay for each only once.",
        rich_help_panel=Topic.COST,
    ),
]
EstimateOption = Annotated[
    bool,
    Option(
        "--estimate",
        help="Print how many requests are needed and their price, and send none.",
        rich_help_panel=Topic.COST,
    ),
]
MaxCostOption = Annotated[
    float | None,
    Option(
        min=0,
        metavar="USD",
        callback=_check_finite,
        help="Stop before this command spends more than this many US dollars.",
        rich_help_panel=Topic.COST,
    ),
]
