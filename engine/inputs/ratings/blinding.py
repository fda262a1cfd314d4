"""Hide existing answers from a person who rates blind. An export's other columns may hold someone's answers."""

from engine.inputs.layout import heading_key
from engine.inputs.ratings.columns import DECISION, EDITORIAL_DECISION, RATED_BY, REVIEW, Columns
from engine.spec.rubric import Rubric
from engine.trees import Tree


class Blinder:
    """A filter on an item's fields, which hides those named like a rating, a score, a stage's output or a decision."""

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        answers = [name for each in Columns(rubric).criteria for name in (each.key, f"{each.key}_rationale")]
        answers += [*(each.label for each in rubric.criteria), *rubric.value_names, "calculation"]
        answers += [name for stage in rubric.stages for name in (stage.output, *rubric.stage_fields[stage.name])]
        answers += ["author", "reason", DECISION, EDITORIAL_DECISION, RATED_BY, REVIEW]
        self._withheld = set(map(heading_key, answers))

    def shown(self, fields: Tree) -> Tree:
        """Return the fields that a blind rater may see: the id, title, date and URL, and the evidence.

        Evidence that is named like an answer is hidden, unless the spec lists that field as evidence by name. The keys
        inside the field for extra columns are filtered in either case.
        """
        roles, kept = self._rubric.items, self._evidence(fields)
        if isinstance(extra := kept.get(roles.extra), dict):
            kept[roles.extra] = self._without_answers(extra)
        # Evidence that the spec lists by name is shown, whatever it is called.
        kept = kept if roles.evidence else self._without_answers(kept)
        return kept | {name: fields[name] for name in (roles.id, roles.title, roles.date, roles.url) if name in fields}

    def withheld(self, fields: Tree) -> list[str]:
        """Return the names of the evidence fields, and of the keys within them, that are hidden."""
        return _missing_keys(self._evidence(fields), self.shown(fields))

    def _evidence(self, fields: Tree) -> Tree:
        """Return the fields of an item that the rubric counts as evidence."""
        return {name: fields[name] for name in self._rubric.evidence_in(fields) if name in fields}

    def _without_answers(self, fields: Tree) -> Tree:
        """Return the fields that are not named like an answer. Nested objects are filtered, but lists are not."""
        kept = {name: value for name, value in fields.items() if heading_key(name) not in self._withheld}
        return {name: self._without_answers(each) if isinstance(each, dict) else each for name, each in kept.items()}


def _missing_keys(given: Tree, shown: Tree) -> list[str]:
    """Return the keys that `given` has and `shown` lacks, including those of nested objects."""
    names = [name for name in given if name not in shown]
    inner = (name for name in given if name in shown and isinstance(given[name], dict))
    return names + [each for name in inner for each in _missing_keys(given[name], shown[name])]
