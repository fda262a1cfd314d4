"""One item on its way through the stages."""

from dataclasses import dataclass, field

from engine.config import Config
from engine.errors import RubricateError
from engine.inputs.ratings import RatedRow, RatingsFile
from engine.scoring.clock import gap_closed_percent
from engine.spec.models import ShapeError
from engine.spec.rubric import Rubric
from engine.spec.schemas import defaults_of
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

    def scope(self, config: Config) -> Tree:
        """What gates and rules can read."""
        outputs = {stage.output: self.outputs.get(stage.output) for stage in config.rubric.stages}
        return config.values | outputs | {config.rubric.items.singular: self.item, "calculation": self.calculation}

    def ratings(self, config: Config) -> dict[str, int]:
        return config.scoring.ratings_in(self.outputs.get(config.rubric.rating_stage.output, {}))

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


def supplied_assessment(rubric: Rubric, file: RatingsFile, row: RatedRow) -> Tree:
    """The rating stage's output for a whole row of ratings. Its other fields take their schema's defaults."""
    stage = rubric.rating_stage
    assessment: Tree = {group: {} for group in rubric.data["criteria"]}
    for criterion in rubric.criteria:
        rationale = row.rationales.get(criterion.key, NO_RATIONALE)
        assessment[criterion.group][criterion.key] = {"score": row.scores[criterion.key], "rationale": rationale}
    own = rubric.schema(stage.schema_file)
    try:
        return rubric.stored_shape(stage).validate(assessment | dict.fromkeys(own["properties"]) | defaults_of(own))
    except ShapeError as error:
        remedy = f"Correct the row, or give the field a default in {stage.schema_file}."
        raise RubricateError(f"{file.path}: {row.place}: {error} {remedy}") from None


def source_note(file: RatingsFile, row: RatedRow) -> Tree:
    return {"source": "file", "file": file.path.name, "place": row.place, "author": row.author, "reason": row.reason}
