"""One item on its way through the stages."""

from dataclasses import dataclass, field

from engine.config import Config
from engine.errors import RubricateError
from engine.inputs.ratings import RatedRow, RatingsFile
from engine.scoring.clock import gap_closed_percent
from engine.spec.models import SchemaMismatchError
from engine.spec.rubric import Rubric
from engine.trees import Tree

NO_RATIONALE = "No rationale was supplied."


@dataclass
class Entry:
    item: Tree
    outputs: Tree = field(default_factory=dict)
    """Each finished stage's output, by its output name."""
    calculation: Tree | None = None
    runs: dict[str, list[Tree]] = field(default_factory=dict)
    error: str | None = None
    notes: Tree = field(default_factory=dict)
    """The item's part of the provenance."""

    def status(self, rubric: Rubric) -> str:
        if self.error:
            return "error"
        if self.calculation is None:
            return "excluded"
        return "written" if any(stage.output in self.outputs for stage in rubric.later_stages) else "assessed"

    @property
    def needs_review(self) -> bool:
        """Its samples do not agree on a band, and nobody has looked at it since."""
        return bool(self.notes.get("stability", {}).get("needs_review"))

    @property
    def latest_corrections(self) -> Tree:
        """By criterion."""
        return {note.get("criterion"): note for note in self.notes.get("corrections", [])}

    def stale(self, rubric: Rubric) -> bool:
        """Some prose that it shows was written for other numbers."""
        return any(s.name in self.notes.get("stale", {}) and s.output in self.outputs for s in rubric.later_stages)

    def scope(self, config: Config) -> Tree:
        """What gates and rules can read."""
        outputs = {stage.output: self.outputs.get(stage.output) for stage in config.rubric.stages}
        return config.values | outputs | {config.rubric.items.singular: self.item, "calculation": self.calculation}

    def ratings(self, config: Config) -> dict[str, int]:
        return config.scoring.ratings_in(self.outputs.get(config.rubric.rating_stage.output, {}))

    def sampled_ratings(self, config: Config) -> list[dict[str, int]]:
        return [config.scoring.ratings_in(sample) for sample in self.notes.get("samples", []) if sample]

    def cells(self, rubric: Rubric) -> Tree:
        """Each criterion's score and rationale, by key."""
        assessment = self.outputs.get(rubric.rating_stage.output)
        return cells_in(rubric, assessment) if assessment else {}

    def rater(self) -> str:
        """Who or what rated it, in words."""
        note = self.notes.get("rated_by")
        if not note:
            return "an unrecorded source" if self.calculation else ""
        source = f"the model {note.get('model') or '(unnamed)'}" if note.get("source") == "model" else note.get("file")
        author = f", marked “{note['author']}”" if note.get("author") else ""
        return f"{source}{author}{', with corrections' if self.notes.get('corrections') else ''}"

    def calculate(self, config: Config) -> None:
        """Score the ratings. The running clock is added later, once all entries are in."""
        try:
            calculation = config.scoring.calculate(self.ratings(config))
            if config.clock:
                share = gap_closed_percent(calculation[config.scoring.score_field], config.clock)
                calculation["clock"] = {"gap_closed_percent": share}
            self.calculation = calculation
        except (RubricateError, ValueError) as error:
            self.error = f"calculation: {error}"


def cells_in(rubric: Rubric, assessment: Tree) -> Tree:
    return {c.key: assessment[c.group][c.key] for c in rubric.criteria}


def build_assessment(rubric: Rubric, cells: Tree, others: Tree) -> Tree:
    """The rating stage's output, from a {score, rationale} for each key. Other fields fall back on their defaults."""
    stage = rubric.rating_stage
    groups = {group["key"]: {c.key: cells[c.key] for c in group["criteria"]} for group in rubric.groups}
    own = {name: others.get(name, default) for name, default in rubric.assessment_defaults.items()}
    return rubric.stored_validator(stage).validate(groups | own)


def supplied_assessment(rubric: Rubric, file: RatingsFile, row: RatedRow) -> Tree:
    cells = {k: {"score": score, "rationale": row.rationales.get(k, NO_RATIONALE)} for k, score in row.scores.items()}
    try:
        return build_assessment(rubric, cells, {})
    except SchemaMismatchError as error:
        remedy = f"Correct the row, or give the field a default in {rubric.rating_stage.schema_file}."
        raise RubricateError(f"{file.path}: {row.place}: {error} {remedy}") from None


def source_note(file: RatingsFile, row: RatedRow) -> Tree:
    return {"source": "file", "file": file.path.name, "place": row.place, "author": row.author, "reason": row.reason}
