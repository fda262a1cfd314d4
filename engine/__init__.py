"""The engine. The names in docs/peer.md are public, and every other one is internal: see the package `rubricate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.errors import RubricateError
    from engine.inputs.items import load_dataset
    from engine.inputs.ratings.reading import load_ratings
    from engine.operations.configuration import load_config
    from engine.pipeline import Result, evaluate

__all__ = ["Result", "RubricateError", "evaluate", "load_config", "load_dataset", "load_ratings"]

_HOMES = {
    "Result": "pipeline",
    "RubricateError": "errors",
    "evaluate": "pipeline",
    "load_config": "operations.configuration",
    "load_dataset": "inputs.items",
    "load_ratings": "inputs.ratings.reading",
}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that a command pays only for the libraries that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(f"engine.{_HOMES[name]}"), name)
