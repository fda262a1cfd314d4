"""The formats of a spec. Only this module knows their numbers: it turns an older one into a Dialect."""

from engine.domain.dialect import Dialect
from engine.trees import Tree

_LATEST = 2
_FORMAT_1 = Dialect(
    fixed_files=True,
    basic_expressions=True,
    numbered_levels=True,
    scores_everything=True,
    strict_json=True,
    brief_output=True,
)


def dialect_of(main: Tree) -> Dialect:
    """Return the options that the format of a spec's main file implies."""
    return Dialect() if main.get("format") == _LATEST else _FORMAT_1
