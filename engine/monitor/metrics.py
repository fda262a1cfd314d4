"""Work out the metrics and the verdict from counts of cases. The arithmetic is exact, and there is no I/O."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from engine.expressions.functions import Number, Tally, plain
from engine.monitor.methodology import LedgerMethodology
from engine.spec.checks.ledger import SETS
from engine.spec.ledger import Case
from engine.trees import Tree, sha256, unflatten

_SAFE_NAME = re.compile(r"[\w./:@+\[\]-]{1,80}")


class MetricCalculator:
    """A calculator of one methodology's metrics, which works out each case's values only once."""

    def __init__(self, methodology: LedgerMethodology) -> None:
        self._ledger = methodology.spec
        self._constants = methodology.constants
        self._appraise = cache(lambda case: methodology.spec.appraise(case, methodology.settings.scoring))
        self._first_alike: dict[str, Case] = {}
        self._stand_in = cache(lambda case: self._first_alike.setdefault(repr(self._appraise(case)), case))
        """This maps a case to the first one that was seen with the same values."""

    def measure(self, cases: Mapping[Case, int]) -> Tree:
        """Return each metric's value for these counts of cases. An undefined metric is NaN."""
        columns = ["p", *self._ledger.values]
        scope: Tree = {name: {column: Tally() for column in columns} for name in SETS}
        merged = Counter[Case]()  # exact sums are slow, and most cases differ in nothing that formulas see
        for case, amount in cases.items():
            merged[self._stand_in(case)] += amount
        for case, amount in merged.items():
            values = self._appraise(case)
            for name in ("every", "accepted" if values["accepted"] else "rejected"):
                for column in columns:
                    scope[name][column].add(values[column], amount)
        scope |= self._constants
        for name, formula in self._ledger.metrics.items():
            scope[name] = formula.or_undefined(scope)
        return {name: scope[name] for name in self._ledger.metrics}

    def by_type(self, cases: Mapping[Case, int]) -> dict[str, Tree]:
        """Return each metric's value for each source `type` among the cases, keyed by metric and then by type."""
        split: dict[str, dict[Case, int]] = defaultdict(dict)
        for case, amount in cases.items():
            split[self._ledger.sources[str(case[0])].type][case] = amount
        measured = {name: self.measure(part) for name, part in split.items()}
        return {metric: {name: found[metric] for name, found in measured.items()} for metric in self._ledger.metrics}

    def leading_groups(self, groups: Mapping[str | None, Counter[Case]], overall: Tree) -> dict[str, Tree]:
        """Return the metrics of one group's top `breakdown.rows` members, keyed by `shown_name`.

        `groups` maps each member to its cases. Members are ranked by the spec's `breakdown.rank`, summed over their
        interactions, then by their number of interactions, then by name.
        """
        weight = cache(lambda case: float(without_nan(self._ledger.rank(overall | self._appraise(case))) or 0))

        def sort_key(name: str | None) -> tuple[float, int, str]:
            rank = math.fsum(weight(case) * amount for case, amount in groups[name].items())
            return -round(rank, 9), -groups[name].total(), name or ""

        leading = sorted(groups, key=sort_key)[: self._ledger.keys.breakdown.rows]
        return {shown_name(name): self.measure(groups[name]) for name in leading}

    def verdict(self, metrics: Tree) -> str:
        """Return the spec's `words.attention` if `verdict.attention_when` holds, or else `words.ok`."""
        attention = self._ledger.attention_when(metrics | self._constants)
        return self._ledger.words.attention if attention else self._ledger.words.ok

    def output(self, metrics: Tree, by_type: Mapping[str, Tree], timestamp: str) -> Tree:
        """Return the JSON block that the spec's `output` lays out, with 0.0 for each undefined value."""
        scope = metrics | {"by_type": by_type, "timestamp": timestamp}
        return unflatten({path: without_nan(leaf(scope), 0.0) for path, leaf in self._ledger.output.items()})


def without_nan(value: Any, otherwise: Any = None) -> Any:
    """Return a value, or a dict of them, with `otherwise` in place of each NaN and floats in place of fractions."""
    if isinstance(value, Mapping):
        return {key: without_nan(part, otherwise) for key, part in value.items()}
    return plain(value) if value == value else otherwise


def figures(metrics: Tree) -> Tree:
    """Return only the metrics that are numbers, NaN included, leaving out any that is a word or a list."""
    return {name: value for name, value in metrics.items() if isinstance(value, Number)}


def shown_name(name: str | None) -> str:
    """Return a name from a ledger in a form that is safe to print, or "(none)" for None.

    A name that is very long, or has spaces or other unusual characters, is shown by its hash, so that it can neither
    leak nor act as markup.
    """
    if name is None:
        return "(none)"
    return name if _SAFE_NAME.fullmatch(name) else f"(hidden {sha256(ascii(name))[:8]})"
