"""Choose the fields for a person who rates blind."""

from collections.abc import Iterable

from engine.inputs.answer_fields import find_answer_fields
from engine.spec.methodology import Methodology
from engine.trees import Tree


class Blinder:
    """A filter on some items' fields. It passes the evidence that a model sees, less any that may hold answers."""

    def __init__(self, methodology: Methodology, items: Iterable[Tree]) -> None:
        found = find_answer_fields(methodology, items)
        self.withheld = [*found.certain, *found.suspected]
        """These dotted names are shown to a model, but not to a blind rater."""
        self._shown = methodology.shown.also_hiding(self.withheld)

    def shown(self, fields: Tree) -> Tree:
        """Return an item's evidence, with its id and checklist, and with its title, date and URL unless hidden."""
        roles, evidence = self._shown.roles, self._shown.evidence(fields)
        beside = (roles.id, roles.title, roles.date, roles.url, self._shown.checklist_field)
        return evidence | {name: value for name, value in self._shown.for_people(fields).items() if name in beside}
