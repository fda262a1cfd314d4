"""Run a methodology with `evaluate`, which takes what `load_dataset` and `load_config` return. See docs/peer.md."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from engine.errors import ignore
from engine.inputs.answer_fields import with_answers_hidden
from engine.inputs.items import Dataset
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.judge.backends.endpoint import Client
from engine.operations.advance import EditionInputs, advance
from engine.operations.run import Run, RunOptions
from engine.results.schemas import declared_schema
from engine.results.writing import result_document
from engine.spec.config import Config, StrPath
from engine.spec.methodology import Methodology
from engine.spec.models import build_model


class Result(BaseModel):
    """A run's result. Its fields are those of the spec's result schema, so only a run can make one."""

    if TYPE_CHECKING:
        complete: bool

        def __getattr__(self, name: str) -> Any: ...


def evaluate(
    dataset: Dataset,
    config: Config,
    *,
    client: Client | None = None,
    ratings: RatingsFile | None = None,
    offline: bool = False,
    concurrency: int | None = None,
    store: StrPath | None = None,
    repeats: int = 1,
) -> Result:
    """Run every item through the methodology, and return the result. An item's failure is recorded, not raised.

    With `offline`, no request is made: only `ratings` and the store can rate an item.
    """
    methodology = with_answers_hidden(Methodology.require(config), dataset.items, ignore)
    options = RunOptions(client, offline, concurrency, Path(store) if store else None, repeats)
    inputs = EditionInputs(dataset, [ratings] if ratings else [])
    edition = advance(None, methodology, inputs, Run(methodology, options).judge)
    model = build_model(declared_schema(methodology.spec), "Result", Result)
    return model.model_validate(result_document(edition))
