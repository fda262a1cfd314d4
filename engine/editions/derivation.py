"""The one way from an item's records to its outcome."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from engine.domain.criteria import Answer, Criterion, answer_json
from engine.domain.failures import CALCULATION, Failure, FailureKind
from engine.domain.items import Item, ProseBasis
from engine.domain.outcomes import Calculation, Entry, Outcome, Stability
from engine.domain.ratings import FileRater, Rating
from engine.errors import ExpressionError
from engine.scoring.answers import assessed_answers, by_group
from engine.scoring.consensus import current_ratings
from engine.scoring.formulas import Scoring
from engine.scoring.stability import stability_of
from engine.spec.base import Rule
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.rubric import Rubric
from engine.spec.stages import Stage
from engine.trees import Tree

_RATE_IT = "Use --ratings, or `run --from`."


def derive(item: Item, methodology: Methodology) -> Entry:
    """Nothing is invented, and what does not count under these rules stays on record."""
    return Entry(item, _Derivation(item, methodology).outcome())


def stage_scope(methodology: Methodology, item: Item, outputs: Mapping[str, Tree], score: Calculation | None) -> Tree:
    """What gates and rules can read. The running clock is not there, so that items stay independent."""
    rubric, scope = methodology.spec, dict(methodology.values)
    for stage in rubric.stages:
        scope[stage.output] = outputs.get(stage.output)
    if assessment := scope[rubric.rating_stage.output]:
        scope[rubric.rating_stage.output] = methodology.scoring.worded_assessment(assessment)
    scope[rubric.items.singular] = item.fields
    scope["calculation"] = score and methodology.scoring.worded_calculation(score.values)
    if score and score.gap_closed_percent is not None:
        scope["calculation"] = scope["calculation"] | {"clock": {"gap_closed_percent": score.gap_closed_percent}}
    return scope


def prose_basis(
    score: float | None, band: str | None, gap_share: float | None, answers: Mapping[str, Answer]
) -> ProseBasis:
    above_zero = {key: answer for key, answer in answers.items() if answer}
    return ProseBasis(score, band, None if gap_share is None else round(gap_share, 2), above_zero)


def current_basis(answers: Mapping[str, Answer], calculation: Calculation | None) -> ProseBasis | None:
    if calculation is None:
        return None
    return prose_basis(calculation.score, calculation.band, calculation.gap_closed_percent, answers)


def assessment_of(criteria: Sequence[Criterion], ratings: Mapping[str, Rating]) -> Tree:
    """The ratings by group, as results have them."""
    cells = {
        each.key: {"score": answer_json(ratings[each.key].answer), "rationale": ratings[each.key].rationale}
        for each in criteria
    }
    return by_group(criteria, cells)


def broken_rules(rubric: Rubric, scoring: Scoring, assessment: Tree, scope: Tree) -> list[str]:
    """Why the spec does not allow these ratings. A rule that reads what was never asked cannot apply."""
    if scoring.conditions and (misapplied := scoring.misapplied(assessed_answers(scoring.criteria, assessment))):
        return misapplied
    worded = scoring.worded_assessment(assessment)
    known = {name: value for name, value in scope.items() if value is not None}
    known |= {rubric.rating_stage.output: worded} | worded
    applicable = [rule for rule in rubric.rating_rules if all(path[0] in known for path in rule.check.reads)]
    return [rule.message + _hint(rule, rubric) for rule in applicable if not rule.check.holds(known)]


def _hint(rule: Rule, rubric: Rubric) -> str:
    read = {step for path in rule.check.reads for step in path[:2]}
    own = [name for name in rubric.extra_field_defaults if name in read]
    return f" (It also reads {', '.join(own)}, which a ratings file cannot set.)" if own else ""


class _Halted(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _Derivation:
    """Walks the stages in order, and counts what is on record for each until one fails or shuts the item out."""

    def __init__(self, item: Item, methodology: Methodology) -> None:
        self._item = item
        self._methodology = methodology
        self._rubric = methodology.spec
        self._scoring = methodology.scoring.for_item(item.fields)
        self._standing = current_ratings(item, self._scoring)
        self._answers: dict[str, Answer] = {}
        self._outputs: dict[str, Tree] = {}
        self._calculation: Calculation | None = None
        self._stability: Stability | None = None
        self._is_written = False
        self._due: list[str] = []

    def outcome(self) -> Outcome:
        failure = None
        try:
            if self._is_admitted():
                self._assess()
                self._calculate()
                self._write_up()
        except _Halted as halt:
            failure = halt.failure
        return Outcome(
            current=self._standing,
            answers=self._answers,
            outputs=self._outputs,
            calculation=self._calculation,
            failure=failure,
            due=tuple(self._due),
            is_written=self._is_written,
            stale=self._stale_stages(),
            stability=self._stability,
            is_outdated=bool(self._item.edited_evidence or self._item.reworded) and not self._standing.withdrawal,
        )

    def _is_admitted(self) -> bool:
        stages = self._rubric.earlier_stages
        self._count_outputs(stages)
        if self._standing.withdrawal:
            return False
        # Ratings from a file pass the gates, also in a result that has lost its provenance.
        if self._standing.is_admitted or isinstance(self._standing.rated_by, FileRater):
            return True
        if self._standing.ratings and stages and not any(map(self._has_answered, stages)):
            return True
        for stage in stages:
            if self._is_wanted(stage):
                self._await(stage)
                raise _Halted(Failure(stage.name, FailureKind.UNRATED, "needs a rating.", _RATE_IT))
        return self._is_wanted(self._rubric.rating_stage)

    def _has_answered(self, stage: Stage) -> bool:
        return stage.output in self._item.outputs or any(each.stage == stage.name for each in self._item.replaced)

    def _assess(self) -> None:
        rubric, stage, ratings = self._rubric, self._rubric.rating_stage, self._standing.ratings
        scoring = self._scoring
        answers = scoring.answers_of(ratings)
        is_lacking = len(answers) < len(scoring.criteria)
        if not answers or (is_lacking and self._item.rounds):
            self._await(stage)
        elif is_lacking or self._standing.awaits_rerating:
            self._due.append(stage.name)
        if is_lacking:
            missing = ", ".join(key for key in scoring.by_key if key not in answers) if answers else "every criterion"
            raise _Halted(Failure(stage.name, FailureKind.UNRATED, f"needs a rating for {missing}.", _RATE_IT))
        assessment = assessment_of(scoring.criteria, ratings) | self._extra_fields()
        try:
            broken = rubric.limits_ratings and broken_rules(rubric, scoring, assessment, self._scope())
        except ExpressionError as error:
            raise _halted_by(error, stage.name) from None
        if broken:
            cause = f"the ratings break a rule: {' '.join(broken)}"
            raise _Halted(Failure(stage.name, FailureKind.BROKEN_RULE, cause, "Correct them with `rescore --ratings`."))
        self._answers, self._outputs[stage.output] = answers, assessment

    def _extra_fields(self) -> Tree:
        stage, given = self._rubric.rating_stage, self._standing.extra_fields
        try:
            return self._rubric.valid_extra_fields(given) if given else self._rubric.default_extra_fields
        except SchemaMismatchError as error:
            cause = f"needs a rating, since the one on record does not fit: {error}"
            remedy = f"Give the field a default in {stage.schema_file}."
            raise _Halted(Failure(stage.name, FailureKind.MISFIT, cause, remedy)) from None
        except ExpressionError as error:
            raise _halted_by(error, stage.name) from None

    def _calculate(self) -> None:
        scoring = self._scoring
        try:
            calculation = scoring.calculate(self._answers)
            if self._item.is_sampled:
                self._stability = stability_of(self._item, self._standing, self._answers, scoring)
        except ExpressionError as error:
            raise _halted_by(error, CALCULATION) from None
        except ValueError as error:  # a score that cannot go on the clock
            raise _Halted(Failure(CALCULATION, FailureKind.ARITHMETIC, f"{error}.", "Correct the formula.")) from None
        self._calculation = calculation

    def _write_up(self) -> None:
        counted = len(self._outputs)
        self._count_outputs(self._rubric.later_stages)
        self._is_written = len(self._outputs) > counted
        if self._standing.awaits_rerating:
            raise _Halted(self._failure_to_rerate())
        for stage in self._rubric.later_stages:
            if self._is_wanted(stage):
                self._await(stage)

    def _failure_to_rerate(self) -> Failure:
        """The earlier ratings count in the meantime."""
        name, failure = self._rubric.rating_stage.name, self._item.failure
        if failure and failure.stage == name:
            return failure
        remedy = "Use `run --from`, or sign it off to keep its ratings."
        return Failure(name, FailureKind.UNRATED, "is still to be rated again.", remedy)

    def _count_outputs(self, stages: list[Stage]) -> None:
        """One that does not fit its stage's schema was made for other rules."""
        for stage in stages:
            if (output := self._item.outputs.get(stage.output)) is not None:
                own = {name: value for name, value in output.items() if name not in stage.attach}
                with suppress(SchemaMismatchError):
                    self._outputs[stage.output] = self._rubric.own_validators[stage.name].validate(own)

    def _is_wanted(self, stage: Stage) -> bool:
        try:
            is_settled = stage.output in self._outputs and not self._is_renewable(stage)
            return not is_settled and stage.when.holds(self._scope())
        except ExpressionError as error:
            raise _halted_by(error, stage.name) from None

    def _is_renewable(self, stage: Stage) -> bool:
        """A model's prose is stale. While a person's part of it is too, the whole waits for them."""
        if stage.name not in self._item.written_for:
            return False
        now, edit = current_basis(self._answers, self._calculation), self._item.last_edit(stage.name)
        return self._item.written_for[stage.name] != now and (edit is None or edit.written_for == now)

    def _await(self, stage: Stage) -> None:
        """The stage is due. If it was asked and failed, that is why the item goes no further."""
        self._due.append(stage.name)
        if (failure := self._item.failure) and failure.stage == stage.name:
            raise _Halted(failure)

    def _scope(self) -> Tree:
        return stage_scope(self._methodology, self._item, self._outputs, self._calculation)

    def _stale_stages(self) -> tuple[str, ...]:
        if not self._item.written_for:
            return ()
        now = current_basis(self._answers, self._calculation)
        return tuple(
            stage
            for stage, then in self._item.written_for.items()
            if then is None or then != now or ((edit := self._item.last_edit(stage)) and edit.written_for != now)
        )


def _halted_by(error: ExpressionError, stage: str) -> _Halted:
    return _Halted(Failure(stage, FailureKind.ARITHMETIC, error.cause, error.remedy))
