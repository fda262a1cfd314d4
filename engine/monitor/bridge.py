"""Run a spec's bridge, which is a reference implementation of the same method, and compare its numbers with ours."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

from engine.errors import RubricateError
from engine.options import Option
from engine.spec.keys.ledger import Bridge
from engine.spec.ledger import Ledger
from engine.trees import Tree, dotted, flatten


class BridgeMissingError(RubricateError):
    """The bridge's module cannot be imported."""


def bridge_of(ledger: Ledger) -> Bridge:
    """Return the spec's bridge, or raise RubricateError if it names none."""
    if ledger.bridge is None:
        raise RubricateError(f"{ledger.label}: names no [bridge]. Drop {Option.VERIFY_BRIDGE}.")
    return ledger.bridge


def run_bridge(bridge: Bridge, folder: Path) -> Tree | str:
    """Run the bridge on a folder of ledgers. Return the JSON that it prints, or a sentence on why it gave none.

    Raise BridgeMissingError if it fails on an import.
    """
    arguments = [argument.replace("{ledger_dir}", str(folder.resolve())) for argument in bridge.arguments]
    command = [sys.executable, "-P", "-m", bridge.module, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if process.returncode and re.search(r"ImportError|No module named", process.stderr):
        raise BridgeMissingError(f"{bridge.module} cannot be imported. {bridge.install}")
    try:
        return dict(json.loads(process.stdout))
    except (TypeError, ValueError):
        # Only the kind of error is repeated: its text may quote a ledger.
        kinds = re.findall(r"^[\w.]*?(\w+Error)\b", process.stderr, re.MULTILINE)
        return f"The bridge gave no result ({kinds[-1] if kinds else f'exit status {process.returncode}'})."


def bridge_differences(bridge: Bridge, ours: Tree, theirs: Tree | str) -> list[str]:
    """Return a sentence for each number in the bridge's JSON that differs from ours, or one saying that all agree.

    If `theirs` is `run_bridge`'s sentence on a failure, return that. The spec's `bridge.remark` follows a failure or
    any differences.
    """
    if isinstance(theirs, str):
        return [theirs, bridge.remark]
    mine = flatten(ours)
    figures = {key: value for key, value in flatten(theirs).items() if isinstance(value, int | float)}
    found = [
        f"The bridge differs on {dotted(key)}: {value:.10g} there, {mine.get(key, 0):.10g} here."
        for key, value in figures.items()
        if not math.isclose(mine.get(key, math.nan), value, rel_tol=1e-9, abs_tol=1e-9)
    ]
    return [*found, bridge.remark] if found else [f"The bridge agrees on all {len(figures)} figures."]
