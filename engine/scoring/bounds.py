"""The lowest and the highest score that any ratings could give an item."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from engine.diagrams.store import UnprovedError
from engine.domain.checklists import POINTS_MET, POINTS_POSSIBLE
from engine.domain.outcomes import Score
from engine.expressions.functions import exact
from engine.scoring.answers import RatingRules
from engine.scoring.formulas import Scoring
from engine.scoring.space import Space

_MOST_TOTALS = 20_000


class ScoreBounds:
    def __init__(self, scoring: Scoring) -> None:
        # Rules may read a checklist's entries. Without them the bounds can only be wider.
        self._scoring = replace(scoring, rules=RatingRules()) if scoring.checklist else scoring
        self._known: dict[tuple[Score, Score], list[Score]] = {}

    def of(self, fields: Mapping[str, Any]) -> tuple[Score, Score]:
        """For an item that has a score. Raises UnprovedError."""
        checklist = self._scoring.checklist
        points = [exact(each.levels[-1].value) for each in checklist.criteria_of(fields)] if checklist else []
        possible = sum(max(each, 0) for each in points)
        scores = [score for met in _totals(points) for score in self._extremes(met, possible)]
        return min(scores), max(scores)

    def _extremes(self, met: Score, possible: Score) -> list[Score]:
        """Over the spec's own criteria. Empty where no answers to those give a score."""
        if (met, possible) not in self._known:
            space = Space(self._scoring)
            if self._scoring.checklist:
                space.assume({POINTS_MET: met, POINTS_POSSIBLE: possible})
            with space.attempt():
                self._known[met, possible] = [each for each in map(space.extreme, (min, max)) if each is not None]
        return self._known[met, possible]


def _totals(points: list[Score]) -> set[Score]:
    """Every sum of some of them."""
    totals: set[Score] = {0}
    for each in points:
        totals |= {total + each for total in totals}
        if len(totals) > _MOST_TOTALS:
            raise UnprovedError(f"a checklist's points can add up in over {_MOST_TOTALS:,} ways")
    return totals
