"""Read and write a file of precedents, which a spec names with its `precedents` key."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.errors import RubricateError, quote
from engine.trees import Tree

PRECEDENTS = "precedents"
_FORMAT = 1
_HEAD = """\
# Each precedent is a settled case that the model is shown with every request.
# Read them all. Delete any that is wrong or teaches nothing, and add a reason where there is none.
format = {}
"""


def precedents_in(document: Tree, path: Path) -> Any:
    """Return what a parsed file of precedents lists. The spec's own checks then apply to that."""
    if unknown := [key for key in document if key not in ("format", PRECEDENTS)]:
        raise RubricateError(f"{path}: {unknown[0]}: is unknown. This file holds only [[{PRECEDENTS}]] tables.")
    if (found := document.get("format", _FORMAT)) != _FORMAT:
        remedy = "Upgrade Rubricate." if isinstance(found, int) else f"Write format = {_FORMAT}, with no quotes."
        raise RubricateError(f"{path}: has format {quote(found)}; this release reads {_FORMAT}. {remedy}")
    return document.get(PRECEDENTS, [])


def precedents_text(precedents: Sequence[Tree]) -> str:
    """Return the text of a file with these precedents. Each is one block of lines, so that it is easy to delete."""
    import tomli_w  # every command loads a spec, and only one writes this file

    blocks = [_HEAD.format(_FORMAT)]
    for precedent in precedents:
        tables = {key: precedent[key] for key in ("evidence", "ratings")}
        opening = f"[[{PRECEDENTS}]]\n{tomli_w.dumps({'id': precedent['id']})}"
        blocks += [opening, tomli_w.dumps({PRECEDENTS: tables})]
    return "\n".join(blocks)
