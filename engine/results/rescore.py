"""Recompute a saved result from its ratings. Nothing is invented, and nothing is dropped."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from engine.config import Config, configure, require_kind
from engine.errors import Notice, RubricateError, count, first_few, ignore
from engine.inputs.ratings import RatedRow, RatingsFile
from engine.results.assembly import Result, assemble
from engine.results.entry import NO_RATIONALE, Entry, build_assessment, source_note
from engine.spec.base import Spec
from engine.spec.models import SchemaMismatchError
from engine.spec.rubric import Stage
from engine.spec.settings import CONNECTION
from engine.trees import Tree, changed_from, flatten, overlay, unflatten


def overridden_rules(config: Config) -> Tree:
    """The values that decide the profile and differ from the spec's."""
    return changed_from(config.spec.defaults, config.split_values(config.values)[0])


def carried_over(saved: Config, spec: Spec, given: Tree | None, source: str = "the result's config") -> Config:
    """The config for a rescore. Given values replace the saved rules; other saved settings stay."""
    require_kind(spec, "rubric")
    _, settings = saved.split_values(saved.values)
    kept = overlay(settings, overridden_rules(saved) if given is None else {})
    known = flatten(spec.defaults)
    kept = unflatten({key: value for key, value in flatten(kept).items() if key in known})
    values = configure(spec, overlay(kept, given or {}), source).overrides
    # These tell how the replies were bought, which no rescore changes.
    bought = {stage.name: kept[stage.name] for stage in saved.rubric.stages if stage.name in kept}
    bought |= {key: saved.values[key] for key in CONNECTION}
    return configure(spec, overlay(values, bought), source)


def check_criteria(saved: Config, config: Config, notice: Notice) -> None:
    """Do ratings made under `saved` still mean the same?"""
    before, now = saved.rules["criteria"], config.rules["criteria"]
    if not before.keys() & now.keys():
        raise RubricateError(f"{config.spec.label}: shares no criterion with the result. Check --spec.")
    if reworded := [key for key in now if key in before and now[key]["levels"] != before[key]["levels"]]:
        notice(f"the levels of {first_few(reworded)} have changed since they were rated. Their ratings are kept.")


def rescore(saved: Result, config: Config, ratings: RatingsFile | None = None, notice: Notice = ignore) -> Result:
    if ratings:
        ratings.require_known({saved.id_of(entry) for entry in saved.entries})
    check_criteria(saved.config, config, notice)
    entries, changes = [], list[str]()
    for old in saved.entries:
        revision = _Revision(saved.config, old, config)
        if ratings and (row := ratings.rows.get(saved.id_of(old))):
            _refuse_outdated(old, row, ratings)
            changes += [f"{saved.id_of(old)} {change}" for change in revision.correct(row, source_note(ratings, row))]
        entries.append(revision.finish())
    if ratings:
        notice(f"{count(len(changes), 'rating')} changed{': ' if changes else ''}{first_few(changes, 20)}.")
    origin = {"generated_at": saved.generated_at, "methodology_profile": saved.profile}
    notes = saved.notes | {"rescored_from": [*saved.notes.get("rescored_from", []), origin]}
    return assemble(config, entries, saved.prompt_hashes, notes)


def _refuse_outdated(entry: Entry, row: RatedRow, file: RatingsFile) -> None:
    """An untouched row of a sheet from before a correction would undo it unnoticed."""
    if row.author or row.reason:
        return
    for key, note in entry.latest_corrections.items():
        given = {"score": row.scores.get(key), "rationale": row.rationales.get(key)}
        if given["score"] != note.get("score") and given.items() <= (note.get("earlier") or {}).items():
            remedy = "Remove the row, or give an author or a reason to undo the correction."
            raise RubricateError(f"{file.path}: {row.place}: {key} is as it was before a correction. {remedy}")


def verified(saved: Result, path: Path) -> Result:
    """The result with every number worked out again, for readers that show them. Refused if a score differs."""
    fresh = rescore(saved, saved.config)
    fields = (saved.config.scoring.score_field, saved.config.scoring.band_field)
    claimed = {saved.id_of(entry): [calculation[name] for name in fields] for entry, calculation in saved.scored}
    derived = {fresh.id_of(entry): [calculation[name] for name in fields] for entry, calculation in fresh.scored}
    if wrong := [name for name in claimed | derived if claimed.get(name) != derived.get(name)]:
        raise RubricateError(
            f"{path}: {first_few(wrong)}: the score does not follow from the ratings. Run `rescore` on it."
        )
    return replace(fresh, profile=saved.profile, generated_at=saved.generated_at)


class _Revision:
    """One entry, taken apart and put together again under other rules. What is left over is held."""

    def __init__(self, saved: Config, old: Entry, config: Config) -> None:
        self._config, self._rubric, self._old = config, config.rubric, old
        notes = deepcopy(old.notes)
        self._spare: Tree = notes.pop("held", {}) | old.outputs
        self._cells: Tree = notes.pop("held_ratings", {})
        assessment = dict(self._spare.pop(saved.rubric.rating_stage.output, {}))
        for group in saved.rubric.data["criteria"]:
            self._cells |= assessment.pop(group, {})
        if assessment:
            self._spare[self._rubric.rating_stage.output] = assessment
        prose = [stage.name for stage in saved.rubric.later_stages if stage.output in self._spare]
        self._written_for: Tree = dict.fromkeys(prose, _basis(saved, old)) | notes.pop("stale", {})
        try:
            self._entry = Entry(self._rubric.item_validator.validate(old.item), runs=old.runs, notes=notes)
        except SchemaMismatchError as error:
            name = old.item[saved.rubric.items.id]
            raise RubricateError(f"{name}: does not fit {config.spec.label}: {error}") from None

    def correct(self, row: RatedRow, source: Tree) -> list[str]:
        """Apply a row, and say which ratings it changed."""
        notes, changes = self._entry.notes, []
        is_first = not self._cells
        if row.scores and (is_first or (self._old.calculation is None and not self._old.error)):
            notes["rated_by"] = source  # as in `run`, ratings from a file pass the gates
        if "samples" in notes and (row.author or row.reason):
            notes["reviewed_by"] = source
        for key, score in row.scores.items():
            earlier = self._cells.get(key)
            said = earlier.get("rationale") if earlier else None
            rationale = row.rationales.get(key)
            if rationale is None or (said and rationale.split() == said.split()):
                if earlier and earlier.get("score") == score:
                    continue
                rationale = row.reason or NO_RATIONALE  # the earlier one argued for another rating
            if (was := earlier.get("score") if earlier else "none") != score:
                changes.append(f"{key} {was} → {score}")
                if earlier and key in notes.get("quotes", {}):
                    earlier = earlier | {"quote": notes["quotes"].pop(key)}
            self._cells[key] = {"score": score, "rationale": rationale}
            if not is_first:
                notes.setdefault("corrections", []).append(
                    {"criterion": key, "score": score, "earlier": earlier} | source
                )
        return changes

    def finish(self) -> Entry:
        entry, rubric = self._entry, self._rubric
        try:
            if self._admitted():
                self._rate()
            for stage in rubric.later_stages if entry.calculation else []:
                self._reuse(stage)
                if not entry.error and stage.when(entry.scope(self._config)):
                    entry.error = self._old_error(stage)
        except RubricateError as error:
            entry.error = f"calculation: {error}"
        basis = _basis(self._config, entry)
        stale = {name: then for name, then in self._written_for.items() if not _same_basis(then, basis)}
        entry.notes |= {
            k: v for k, v in {"held": self._spare, "held_ratings": self._cells, "stale": stale}.items() if v
        }
        return entry

    def _admitted(self) -> bool:
        entry, stages = self._entry, self._rubric.earlier_stages
        for stage in stages:
            self._reuse(stage)
        if entry.notes.get("rated_by", {}).get("source") == "file":
            return True
        if self._cells and not any(stage.output in entry.outputs | self._spare for stage in stages) and stages:
            return True  # rated from a file, in a result that has lost its provenance
        for stage in stages:
            if stage.output not in entry.outputs and stage.when(entry.scope(self._config)):
                entry.error = self._old_error(stage) or f"{stage.name}: needs a rating. Use --ratings, or `run`."
                return False
        return bool(self._rubric.rating_stage.when(entry.scope(self._config)))

    def _rate(self) -> None:
        entry, stage = self._entry, self._rubric.rating_stage
        valid = self._config.scoring.ratings_in(self._cells)
        if missing := [criterion.key for criterion in self._rubric.criteria if criterion.key not in valid]:
            cause = f"needs a rating for {', '.join(missing) if valid else 'every criterion'}. Use --ratings, or `run`."
            entry.error = (None if valid else self._old_error(stage)) or f"{stage.name}: {cause}"
            return
        others = self._spare.get(stage.output, {})
        try:
            entry.outputs[stage.output] = build_assessment(self._rubric, self._cells, others)
        except SchemaMismatchError as error:
            entry.error = f"{stage.name}: needs a rating, since the saved one does not fit: {error}"
            return
        self._cells = {key: cell for key, cell in self._cells.items() if key not in valid}
        self._spare[stage.output] = {k: v for k, v in others.items() if k not in self._rubric.assessment_defaults}
        self._spare = {name: output for name, output in self._spare.items() if output}
        entry.calculate(self._config)

    def _reuse(self, stage: Stage) -> None:
        if (output := self._spare.get(stage.output)) is None:
            return
        try:
            validator = self._rubric.stored_validator(stage)
            self._entry.outputs[stage.output] = validator.validate(dict.fromkeys(stage.attach) | output)
        except SchemaMismatchError:
            return
        del self._spare[stage.output]

    def _old_error(self, stage: Stage) -> str | None:
        error = self._old.error
        return error if error and error.startswith(f"{stage.name}: ") else None


def _basis(config: Config, entry: Entry) -> Tree:
    """The numbers that an entry's prose may speak of."""
    if not (calculation := entry.calculation):
        return {}
    share = calculation.get("clock", {}).get("gap_closed_percent")
    return {
        "score": calculation[config.scoring.score_field],
        "band": calculation[config.scoring.band_field],
        "gap_closed_percent": round(share, 2) if isinstance(share, float) else None,
        "ratings": {key: rating for key, rating in entry.ratings(config).items() if rating},
    }


def _same_basis(then: Tree, now: Tree) -> bool:
    return bool(then) and then == now
