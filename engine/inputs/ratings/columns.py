"""Name the columns of a ratings file, which are also those of an exported sheet."""

from collections.abc import Iterable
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
    """A column for a field of a stage's output that a person may set: prose, or a flag or a note."""

    stage: str
    field: str
    schema: Tree


class Columns:
    """The headings of one rubric's ratings files and sheets, chosen not to clash with the rubric's own names."""

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        self.criteria = [*rubric.criteria, *blank_entries(MAX_ENTRIES if rubric.checklist else 0)]
        """These are the rubric's criteria, and a blank one for each entry that an item's checklist may have."""

    @cached_property
    def rating_schemas(self) -> Tree:
        """Return the JSON Schema of each column of a plain ratings file, by heading."""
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
        """Return the headings that an exported sheet has for information only, such as the title and the score.

        Changes to them are not read back, except for an editorial decision typed under a derived value named
        `decision`.
        """
        rubric = self._rubric
        roles, score = rubric.items, rubric.score_names
        values = [score.value, score.band] if rubric.dialect.brief_output else rubric.value_names
        names = [roles.title, roles.date, roles.url, "status", *values, REVIEW, RATED_BY, "error"]
        taken = {heading_key(name) for name in ("", roles.id, *self.rating_schemas)}
        return [name for name in dict.fromkeys(names) if heading_key(name) not in taken]

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """Return each column's other headings: a criterion's label, and the items' id field with its aliases."""
        roles, shown = self._rubric.items, set(map(heading_key, self.shown))
        aliases = {each.key: [each.label] for each in self._rubric.criteria if heading_key(each.label) not in shown}
        return aliases | {"id": [name for name in (roles.id, *roles.aliases.get(roles.id, [])) if name != "id"]}

    @cached_property
    def decision(self) -> str:
        """Return the heading for editorial decisions: `decision` or, if the spec uses that, `editorial_decision`."""
        return EDITORIAL_DECISION if heading_key(DECISION) in self._keys_taken_by_spec else DECISION

    @cached_property
    def checksum(self) -> str:
        """Return the heading of the column that holds each row's checksum."""
        return _free_name(CHECKSUM, "row", self._keys_taken_by_spec)

    @cached_property
    def mark(self) -> str:
        """Return the heading of the column that says which version of its item each row shows."""
        return _free_name("version_mark", "row", self._keys_taken_by_spec)

    @cached_property
    def draw(self) -> str:
        """Return the heading of the column in an audit's sheet that identifies the sample that was drawn."""
        return _free_name("audit_draw", "row", self._keys_taken_by_spec)

    @cached_property
    def texts(self) -> dict[str, TextColumn]:
        """Return the columns in which a person may edit a stage's prose and flags, by heading.

        A heading is the field's name. If that is taken, the name of the stage's output goes before it.
        """
        rubric, columns = self._rubric, {}
        taken = self._keys_taken_by_spec | set(
            map(heading_key, (DECISION, EDITORIAL_DECISION, self.checksum, self.mark))
        )
        for stage in (rubric.rating_stage, *rubric.later_stages):
            for field, schema in rubric.own_fields(stage).items():
                heading = _free_name(field, stage.output, taken)
                columns[heading] = TextColumn(stage.name, field, schema)
                taken.add(heading_key(heading))
        return columns

    def unread_heading(self, name: str, prefix: str, beside: Iterable[str] = ()) -> str:
        """Return the heading for an information-only column.

        It is `name`, prefixed if that clashes with a heading that is read, or with one of those `beside` it.
        """
        return _free_name(name, prefix, self._keys_read_back.union(map(heading_key, beside)))

    @cached_property
    def _keys_read_back(self) -> set[str]:
        """Return the `heading_key` of every heading that means something when a sheet is read back."""
        aliases = (alias for names in self.aliases.values() for alias in names)
        names = (
            *self.rating_schemas,
            *aliases,
            *self.texts,
            DECISION,
            EDITORIAL_DECISION,
            self.checksum,
            RATED_BY,
            REVIEW,
        )
        return set(map(heading_key, (*names, self.draw, self.mark)))

    @cached_property
    def _keys_taken_by_spec(self) -> set[str]:
        """Return the `heading_key` of every heading in `rating_schemas`, `aliases` and `shown`."""
        aliases = (alias for names in self.aliases.values() for alias in names)
        return set(map(heading_key, (*self.rating_schemas, *self.shown, *aliases)))


def _free_name(name: str, prefix: str, taken: set[str]) -> str:
    """Return `name`, with `prefix_` added until its `heading_key` is neither empty nor in `taken`."""
    while heading_key(name) in taken or not heading_key(name):
        name = f"{prefix}_{name}"
    return name
