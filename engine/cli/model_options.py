"""The options of the commands that ask a model."""

import math
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option


def _check_finite(amount: float | None) -> float | None:
    if amount is not None and not math.isfinite(amount):
        raise BadParameter("give a finite amount of dollars.")
    return amount


ProviderOption = Annotated[
    str | None, Option(metavar="NAME", help="The kind of server, such as ollama or anthropic, for every stage.")
]
ModelOption = Annotated[str | None, Option(metavar="NAME", help="The model for every stage.")]
ConcurrencyOption = Annotated[
    int | None, Option(min=1, max=1000, metavar="N", help="The most requests at once. Each provider has a default.")
]
StoreOption = Annotated[Path, Option(metavar="FILE", help="Where replies are kept, so that none is bought twice.")]
EstimateOption = Annotated[bool, Option("--estimate", help="Print the calls still needed and their price.")]
MaxCostOption = Annotated[
    float | None, Option(min=0, metavar="USD", callback=_check_finite, help="Stop before this run spends more.")
]
