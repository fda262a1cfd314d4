"""The columns of a ratings file, which are also those of an exported sheet."""

from functools import cached_property

from msgspec import Struct

from engine.domain.checklists import MAX_ENTRIES, blank_entries
from engine.inputs.layout import heading_key
from engine.spec.rubric import Rubric
from engine.trees import Tree

CHECKSUM = "checksum"
RATED_BY = "rated_by"
REVIEW = "review"
DECISION = "decision"
EDITORIAL_DECISION = "editorial_decision"


class TextColumn(Struct, frozen=True):
    """A field of a stage that a person may set: prose, or a flag or a note beside the ratings."""

    stage: str
    field: str
    schema: Tree


class Columns:
    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        self.criteria = [*rubric.criteria, *blank_entries(MAX_ENTRIES if rubric.checklist else 0)]

    @cached_property
    def of_ratings(self) -> Tree:
        """With their schemas."""
        text = {"type": ["string", "null"]}
        fields: Tree = {"id": {"type": "string", "minLength": 1}, "author": text, "reason": text}
        for criterion in self.criteria:
            number = {"type": ["integer", "null"], "enum": [*criterion.answers, None]}
            fields[criterion.key] = number if self._rubric.dialect.numbered_levels else {"default": None}
            fields[f"{criterion.key}_rationale"] = text
            if criterion.is_from_item:
                fields[f"{criterion.key}_text"] = text
        return fields

    @cached_property
    def shown(self) -> list[str]:
        """What an exported sheet has beside the ratings. None of it is read back."""
        rubric = self._rubric
        roles, score = rubric.items, rubric.score_names
        values = [score.value, score.band] if rubric.dialect.brief_output else rubric.value_names
        names = [roles.title, roles.date, roles.url, "status", *values, REVIEW, RATED_BY, "error"]
        taken = {heading_key(name) for name in ("", roles.id, *self.of_ratings)}
        return [name for name in dict.fromkeys(names) if heading_key(name) not in taken]

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        roles, shown = self._rubric.items, set(map(heading_key, self.shown))
        aliases = {each.key: [each.label] for each in self._rubric.criteria if heading_key(each.label) not in shown}
        return aliases | {"id": [name for name in (roles.id, *roles.aliases.get(roles.id, [])) if name != "id"]}

    @cached_property
    def decision(self) -> str:
        """The spec may have taken the short name."""
        return EDITORIAL_DECISION if heading_key(DECISION) in self._of_the_spec else DECISION

    @cached_property
    def checksum(self) -> str:
        return _free_name(CHECKSUM, "row", self._of_the_spec)

    @cached_property
    def draw(self) -> str:
        """In an audit's sheet."""
        return _free_name("audit_draw", "row", self._of_the_spec)

    @cached_property
    def texts(self) -> dict[str, TextColumn]:
        """By heading: the field's name, after its stage's output where that alone is taken."""
        rubric, columns = self._rubric, {}
        taken = self._of_the_spec | set(map(heading_key, (DECISION, EDITORIAL_DECISION, self.checksum)))
        for stage in (rubric.rating_stage, *rubric.later_stages):
            for field, schema in rubric.own_fields(stage).items():
                heading = _free_name(field, stage.output, taken)
                columns[heading] = TextColumn(stage.name, field, schema)
                taken.add(heading_key(heading))
        return columns

    def unread_name(self, name: str, prefix: str) -> str:
        """A heading for something that must not be taken for a column that is read."""
        return _free_name(name, prefix, self._read)

    @cached_property
    def _read(self) -> set[str]:
        aliases = (alias for names in self.aliases.values() for alias in names)
        names = (*self.of_ratings, *aliases, *self.texts, DECISION, EDITORIAL_DECISION, self.checksum, RATED_BY, REVIEW)
        return set(map(heading_key, (*names, self.draw)))

    @cached_property
    def _of_the_spec(self) -> set[str]:
        aliases = (alias for names in self.aliases.values() for alias in names)
        return set(map(heading_key, (*self.of_ratings, *self.shown, *aliases)))


def _free_name(name: str, prefix: str, taken: set[str]) -> str:
    while heading_key(name) in taken or not heading_key(name):
        name = f"{prefix}_{name}"
    return name
