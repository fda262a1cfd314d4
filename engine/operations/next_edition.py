"""Carry a result on: what is settled stays, and what is new, failed, missing or stale is due."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import FileRater, Member
from engine.domain.usage import Totals, Usage
from engine.editions.changes import as_next_edition
from engine.editions.derivation import derive
from engine.editions.edition import Edition, History, assemble
from engine.editions.rounds import last_panel, to_be_rated_again, with_inapplicable_settled, without_output
from engine.editions.staleness import has_moved, with_changes_noted
from engine.errors import Notice, RubricateError, first_few, quote, suggest
from engine.inputs.cells.ids import ChangedIds
from engine.inputs.items import Dataset, note_shared_sources
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.judge.cost.estimate import Estimate
from engine.operations.corrections import Corrector
from engine.operations.next_config import NextConfig
from engine.operations.run import Run, RunOptions
from engine.operations.saved_rules import check_criteria, refitted_items
from engine.spec.methodology import Methodology
from engine.spec.shorthand import DEFAULT_PROMPT
from engine.trees import Tree

EVERY_ITEM = "all"
_NAMED = 20


@dataclass(frozen=True)
class EditionInputs:
    """What an edition brings."""

    dataset: Dataset | None
    ratings: RatingsFile | None
    rerate: Sequence[str]
    limit: int | None


class NextEdition:
    """Good for one `finish` or one `estimate`, as a Run is."""

    def __init__(self, last: Edition, path: Path, config: NextConfig, news: EditionInputs, options: RunOptions) -> None:
        self._last, self._path, self._config, self._options = last, path, config, options
        self.methodology = methodology = config.methodology
        check_criteria(last.methodology, methodology, options.notice)
        refitted = refitted_items([entry.item for entry in last.entries], last.methodology, methodology)
        self._before = {item.id: entry for item, entry in zip(refitted, last.entries, strict=True)}
        self.skipped = news.dataset.skipped if news.dataset else last.history.skipped
        by_id = {item.id: derive(item, methodology) for item in self._with_input(refitted, news.dataset or Dataset([]))}
        entries = list(by_id.values())
        if news.ratings:
            ratings = news.ratings.of_known(by_id, self.skipped)
            entries = Corrector(ratings, last.methodology, methodology).apply(by_id, self._before, options.notice)
        again = _to_rate_again(entries, news.rerate, methodology.panel, options.notice)
        self.entries = [self._prepared(entry, entry.item.id in again) for entry in self._limited(entries, news.limit)]
        self.due = [entry for entry in self.entries if entry.outcome.due]
        self.size = len(self.due)
        if methodology.panel and methodology.panel != last.methodology.panel and not news.rerate:
            options.notice("what is rated already stays as it is. `--rerate all` has the new panel rate that too.")

    def finish(self, on_item_finished: Callable[[], None] = lambda: None) -> Edition:
        last, nothing = self._last.history, Totals.of([])
        judged, run = list[Entry](), History({}, Usage(nothing, nothing, nothing, 0))
        if self.due:
            judged, run = self._run(sends=not self._options.offline).judged(on_item_finished)
        asked = {stage for entry in judged for stage in entry.item.runs if self._was_asked(entry, stage)}
        hashes = last.prompt_hashes | {stage: digest for stage, digest in run.prompt_hashes.items() if stage in asked}
        by_id = {entry.item.id: entry for entry in (*self.entries, *judged)}
        entries = map(self._without_dead_prose, by_id.values())
        history = History(hashes, run.usage, foreign_notes=last.foreign_notes, skipped=self.skipped)
        return as_next_edition(self._last, assemble(self.methodology, entries, history))

    def estimate(self) -> Estimate:
        estimate = self._run(sends=False).estimate() if self.due else Estimate({})
        waiting = set(estimate.items)
        estimate.reasons = {entry.item.id: self._reason(entry) for entry in self.due if entry.item.id in waiting}
        return estimate

    def _run(self, *, sends: bool) -> Run:
        rubric = self.methodology.spec
        if sends and self._config.has_foreign_server:
            cause = "names a server of its own, and no address or key variable is taken from a result"
            remedy = "--config" if self.methodology.panel else "--config, OPENAI_BASE_URL or --provider"
            raise RubricateError(f"{self._path}: {cause}. Give yours with {remedy}.")
        if any(stage.prompt not in (*rubric.templates, DEFAULT_PROMPT) for stage in rubric.stages):
            raise RubricateError(f"{self._path}: does not hold its spec's prompts. Give --spec, this once.")
        return Run(self.methodology, self.due, self._options)

    def _was_asked(self, entry: Entry, stage: str) -> bool:
        before = self._before.get(entry.item.id)
        return before is None or entry.item.runs[stage] != before.item.runs.get(stage)

    def _with_input(self, items: list[Item], dataset: Dataset) -> list[Item]:
        earlier, rubric = self._last.methodology.spec, self.methodology.spec
        given = {fields[rubric.items.id]: fields for fields in dataset.items}
        new = [Item(name, fields) for name, fields in given.items() if name not in self._before]
        if left_out := [item.fields for item in items if item.id not in given]:
            note_shared_sources(left_out, [item.fields for item in new], rubric.items, self._options.notice)
            changed = ChangedIds(item.id for item in items if item.id not in given)
            if twins := [f"{item.id} ({was})" for item in new if (was := changed.original(item.id))]:
                self._options.notice(
                    f"a spreadsheet may have changed these ids, which now count as new: {first_few(twins)}."
                )
        kept = []
        for item in items:
            fields = given.get(item.id, item.fields)
            if rubric.checklist and self._before[item.id].item.ratings:
                _require_entries_in_place(item, fields, self.methodology)
            kept.append(
                with_changes_noted(structs.replace(item, fields=fields), self._before[item.id], earlier, rubric)
            )
        return [*kept, *new]

    def _limited(self, entries: list[Entry], limit: int | None) -> list[Entry]:
        """A limit never drops what the last edition had."""
        most = len(self._before) + (limit or len(entries))
        if len(entries) > most:
            self._options.notice(f"--limit leaves out {len(entries) - most:,} of the new ones.")
        return entries[:most]

    def _prepared(self, entry: Entry, is_rated_again: bool) -> Entry:
        if is_rated_again:
            entry = derive(to_be_rated_again(entry, self.methodology, self._options.repeats), self.methodology)
        return with_inapplicable_settled(entry, self.methodology)

    def _without_dead_prose(self, entry: Entry) -> Entry:
        """A model's stale write-up cannot be renewed once the item has fallen below its stage's gate."""
        item, outcome = entry.item, entry.outcome
        if not outcome.stale or outcome.failure or outcome.calculation is None:
            return entry
        for stage in self.methodology.spec.later_stages:
            if stage.name in outcome.stale and stage.name not in outcome.due and not item.last_edit(stage.name):
                item = without_output(item, stage.name, stage.output)
        return derive(item, self.methodology)

    def _reason(self, entry: Entry) -> str:
        item, outcome, rubric = entry.item, entry.outcome, self.methodology.spec
        stage, ratings = outcome.due[0], outcome.current.ratings
        if item.id not in self._before:
            return "new"
        if outcome.current.awaits_rerating or len(item.replaced) > len(self._before[item.id].item.replaced):
            return "to be rated again"
        if ratings and stage == rubric.rating_stage.name:
            scoring = self.methodology.scoring.for_item(item.fields)
            answers = scoring.answers_of(ratings)
            return f"missing {first_few([key for key in scoring.by_key if key not in answers])}"
        if item.failure and item.failure.stage == stage:
            return f"failed at {stage}"
        return f"stale prose from {stage}" if stage in outcome.stale else f"missing a reply from {stage}"


def _require_entries_in_place(item: Item, fields: Tree, methodology: Methodology) -> None:
    """A checklist's ratings go by position."""
    before, after = (
        {each.key: each.label for each in methodology.spec.criteria_for(version) if each.is_from_item}
        for version in (item.fields, fields)
    )
    if has_moved(before, after):
        remedy = "Keep them in their order and add new ones at the end, or give it a new id."
        raise RubricateError(f"{quote(item.id)}: the entries of its checklist have moved since it was rated. {remedy}")


def _to_rate_again(entries: list[Entry], names: Collection[str], panel: tuple[Member, ...], notice: Notice) -> set[str]:
    """`all` passes over the items that a file rated, since those ratings may be a person's."""
    standings = {entry.item.id: entry.outcome.current for entry in entries}
    if unknown := [name for name in names if name not in standings and name != EVERY_ITEM]:
        raise RubricateError(
            *(f"--rerate: the id {quote(name)} is unknown. {suggest(name, standings)}" for name in unknown)
        )
    chosen = {name for name in names if name != EVERY_ITEM}
    if withdrawn := sorted(name for name in chosen if standings[name].withdrawal):
        raise RubricateError(f"--rerate: {first_few(withdrawn)}: is withdrawn. Restore it, in --ratings.")
    if EVERY_ITEM not in names:
        return chosen
    others = {name: each for name, each in standings.items() if not each.withdrawal and name not in chosen}
    if supplied := [name for name, each in others.items() if _is_supplied(each)]:
        notice(
            f"--rerate all passes over those that a file rated: {first_few(supplied, _NAMED)}. Name any that you mean."
        )
    by_others = {each.item.id for each in entries if each.item.ratings and last_panel(each.item) != panel}
    every = others.keys() - supplied
    if panel and (behind := every & by_others) and behind != every:
        notice(f"--rerate all takes only the {len(behind):,} that this panel has not rated. Repeat it for all anew.")
        return chosen | behind
    return chosen | every


def _is_supplied(standing: CurrentRatings) -> bool:
    return any(isinstance(each.rater, FileRater) and not each.is_correction for each in standing.ratings.values())
