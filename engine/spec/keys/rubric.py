"""The keys of a rubric, after its format's defaults have been filled in. docs/rubric-keys.md explains each."""

from typing import Any

from msgspec import Struct, field

from engine.domain.answers import JsonAnswer
from engine.domain.checklists import Checklist
from engine.domain.criteria import Better, Direction, Scale
from engine.spec.keys.common import Number, RuleKeys, SpecKeys
from engine.trees import Tree


class ItemRoles(Struct, frozen=True):
    """The `[items]` table: what is being rated, and which of its fields play which part."""

    singular: str
    plural: str
    schema: str
    id: str
    title: str
    order: list[str]
    date: str = ""
    url: str = ""
    summary: str = ""
    extra: str = ""
    evidence: list[str] = []
    show: list[str] = []
    hide: list[str] = []
    optional: list[str] = []
    filters: list[str] = []
    context: list[str] = []
    response: str = ""
    aliases: dict[str, list[str]] = {}
    same_events: bool | None = None

    def title_of(self, fields: Tree) -> str:
        """Return an item's title, or its id if it has no title."""
        return str(fields.get(self.title) or fields[self.id])


class LevelKeys(Struct, frozen=True):
    """A level that is written as a table, and not as its text alone."""

    text: str = ""
    label: str = ""
    value: Number | None = None


class ScaleKeys(Struct, frozen=True):
    """One `[scales.NAME]` table: how a criterion is answered. A key that is left out is None."""

    levels: list[str | LevelKeys] | dict[str, str | LevelKeys] | str = []
    """A text names a shared scale."""
    scale: Scale | None = None
    minimum: int | None = None
    maximum: int | None = None
    anchors: dict[str, str] | None = None
    allow: list[str] | None = None
    direction: Direction | None = None


class FieldKeys(Struct, frozen=True):
    """One of the `fields` of a criterion's findings."""

    levels: list[str | LevelKeys] | dict[str, str | LevelKeys] | str = []
    scale: Scale | None = None
    label: str = ""
    note: str = ""


class CriterionKeys(ScaleKeys, frozen=True):
    """One `[criteria.NAME]` or `[criteria.GROUP.NAME]` table."""

    label: str = ""
    question: str = ""
    note: str = ""
    when: str = ""
    fields: dict[str, FieldKeys] = {}
    worth: str = ""


class PlacedCriterion(Struct, frozen=True):
    """A criterion's TOML table, with its key and its group's key."""

    group: str
    """This is empty for a criterion that is in no group. For a group within a group, it is `outer.inner`."""
    key: str
    keys: CriterionKeys


class GroupKeys(Struct, frozen=True):
    """One `[groups.NAME]` table."""

    label: str = ""
    description: str = ""


class RationaleKeys(Struct, frozen=True, omit_defaults=True):
    """The `[rationale]` table, whose keys are those of JSON Schema."""

    max_length: int | None = field(default=None, name="maxLength")


class BandKeys(Struct, frozen=True):
    """One `[bands.NAME]` table."""

    of: str
    starts: dict[str, Number] = field(name="from")
    direction: Direction = "up"


class TableKeys(Struct, frozen=True):
    """One `[tables.NAME]` table."""

    inputs: list[str]
    rows: list[Any] | str
    """A file's name stands here only until its rows have been read."""
    outcomes: list[str | Number] = []
    """A table of numbers need not list them."""
    otherwise: str | Number | None = None
    overrides: list[Any] = []
    direction: Direction = "up"

    @property
    def gives_words(self) -> bool:
        """Whether the decision table's results are words, and not numbers."""
        return bool(self.outcomes) and isinstance(self.outcomes[0], str)


class ScoreKeys(Struct, frozen=True, omit_defaults=True):
    """The `[score]` table."""

    value: str = ""
    better: Better | None = None
    direction: Direction = "up"
    maximum: str = ""
    band: str = ""
    thresholds: str = ""
    lowest_band: str = ""

    @property
    def has_thresholds(self) -> bool:
        """Whether the band comes from thresholds. The two keys go together, so either one shows that it should."""
        return bool(self.thresholds or self.lowest_band)


class ClockKeys(Struct, frozen=True, omit_defaults=True):
    """The `[clock]` table."""

    initial_seconds: Number
    half_scale_points: Number
    floor_seconds: Number | None = None


class StageKeys(Struct, frozen=True):
    """One `[stages.NAME]` table."""

    prompt: str
    schema: str
    output: str
    when: str = "true"
    rates: bool = False
    search: bool = False
    anchors: dict[str, str] = {}
    sees: dict[str, str] = {}
    attach: dict[str, str] = {}
    rules: list[RuleKeys] = []
    headline: str = ""


class ModelDefaults(Struct, frozen=True):
    """The `[model_defaults]` table."""

    model: str
    reasoning_effort: str
    max_iterations: int
    max_output_tokens: int


class SettingKeys(Struct, frozen=True, omit_defaults=True):
    """One `[settings.NAME]` table, which adds a top-level key to the config."""

    default: bool | Number | str
    minimum: Number | None = None
    maximum: Number | None = None
    description: str = ""
    profile: bool = True


class ResultKeys(Struct, frozen=True):
    """The `[result]` table."""

    schema: str


class SettledRating(Struct, frozen=True, omit_defaults=True):
    """The right answer to one criterion in a precedent."""

    level: JsonAnswer
    instead_of: JsonAnswer | None = None
    reason: str = ""


class Precedent(Struct, frozen=True):
    """One of a rubric's `precedents`: an item that people have settled, which the model is shown as an example."""

    id: str
    evidence: Tree
    ratings: dict[str, SettledRating]


class RubricKeys(SpecKeys, frozen=True, kw_only=True):
    """A whole rubric, apart from its worked examples."""

    items: ItemRoles
    stages: dict[str, StageKeys]
    model_defaults: ModelDefaults
    result: ResultKeys
    criteria: list[PlacedCriterion]
    calculation: dict[str, str]
    score: ScoreKeys
    guidance: str = ""
    groups: dict[str, GroupKeys] = field(default_factory=dict)
    """These are by the group's dotted name."""
    scales: dict[str, ScaleKeys] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    checklist: Checklist | None = None
    rationale: RationaleKeys = RationaleKeys()
    bands: dict[str, BandKeys] = field(default_factory=dict)
    tables: dict[str, TableKeys] = field(default_factory=dict)
    clock: ClockKeys | None = None
    settings: dict[str, SettingKeys] = field(default_factory=dict)
    precedents: list[Precedent] | str = field(default_factory=list)
    """A file's name stands here only until the file has been read."""


class RubricExample(Struct, frozen=True):
    """One of a rubric's worked `examples`."""

    name: str
    expect: dict[str, bool | Number | str]
    ratings: dict[str, JsonAnswer] = {}
    item: Tree | None = None
    prior_points: int | None = None
    met: list[Number] = []
    not_met: list[Number] = []
