"""The lowest and the highest score that any ratings could give an item."""

from collections.abc import Mapping
from typing import Any

from engine.domain.outcomes import Score
from engine.scoring.formulas import Scoring
from engine.scoring.space import Space


class ScoreBounds:
    """A finder of each item's lowest and highest possible score, with a cache of the bounds already proved."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._by_points: dict[tuple[float | None, ...], tuple[Score, Score]] = {}
        """The bounds are cached by a checklist's points, since items differ in nothing else that matters."""

    def of(self, fields: Mapping[str, Any]) -> tuple[Score, Score]:
        """Return the lowest and the highest score of an item with these fields, or raise UnprovedError.

        The spec must have a score.
        """
        scoring = self._scoring.for_item(fields)
        points = tuple(each.levels[-1].value for each in scoring.criteria if each.is_from_item)
        if points not in self._by_points:
            space = Space(scoring)
            with space.attempt():
                if points:
                    space.add_checklist_points()
                self._by_points[points] = space.extreme(min), space.extreme(max)
        return self._by_points[points]
