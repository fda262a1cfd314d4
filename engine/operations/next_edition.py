"""Make a result's next edition. Finished items are kept, and the model is asked for what is new, failed or stale."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec import structs

from engine.domain.items import Item
from engine.domain.outcomes import CurrentRatings, Entry
from engine.domain.ratings import FileRater, Member
from engine.domain.usage import Totals, Usage
from engine.editions.changes import as_next_edition
from engine.editions.derivation import derive
from engine.editions.edition import Edition, History, assemble
from engine.editions.rounds import last_panel, marked_for_rerating, with_inapplicable_settled, without_output
from engine.editions.staleness import has_text_moved, with_changes_noted
from engine.errors import Notice, RubricateError, first_few, quote, suggest
from engine.inputs.cells.ids import ChangedIds
from engine.inputs.items import Dataset, note_shared_sources
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.judge.cost.estimate import Estimate
from engine.operations.corrections import Corrector
from engine.operations.next_config import NextConfig
from engine.operations.run import Run, RunOptions
from engine.operations.saved_rules import check_criteria, refitted_items
from engine.options import Option
from engine.spec.formats.shorthand import DEFAULT_PROMPT
from engine.spec.methodology import Methodology
from engine.trees import Tree

EVERY_ITEM = "all"
_NAMED = 20


@dataclass(frozen=True)
class EditionInputs:
    """What the next edition adds to the last one."""

    dataset: Dataset | None
    ratings: RatingsFile | None
    rerate: Sequence[str]
    """The ids of the items to rate again, or `EVERY_ITEM`."""
    limit: int | None
    """The most new items to take."""


class NextEdition:
    """The run that makes a result's next edition. Use each instance for one `finish` or one `estimate`."""

    def __init__(
        self, last: Edition, label: str, config: NextConfig, inputs: EditionInputs, options: RunOptions
    ) -> None:
        """Apply the inputs to the last edition, and find the entries that are due. `label` names it in errors."""
        self._last, self._label, self._config, self._options = last, label, config, options
        self.methodology = methodology = config.methodology
        check_criteria(last.methodology, methodology, options.notice)
        refitted = refitted_items([entry.item for entry in last.entries], last.methodology, methodology)
        self._before = {item.id: entry for item, entry in zip(refitted, last.entries, strict=True)}
        self.skipped = inputs.dataset.skipped if inputs.dataset else last.history.skipped
        by_id = {
            item.id: derive(item, methodology) for item in self._with_input(refitted, inputs.dataset or Dataset([]))
        }
        entries = list(by_id.values())
        if inputs.ratings:
            ratings = inputs.ratings.only_known_items(by_id, self.skipped)
            entries = Corrector(ratings, last.methodology, methodology).apply(by_id, self._before, options.notice)
        again = _ids_to_rate_again(entries, inputs.rerate, methodology.panel, options.notice)
        self.entries = [
            self._prepare_entry(entry, entry.item.id in again)
            for entry in self._limit_new_entries(entries, inputs.limit)
        ]
        self.due = [entry for entry in self.entries if entry.outcome.due]
        self.size = len(self.due)
        if methodology.panel and methodology.panel != last.methodology.panel and not inputs.rerate:
            remedy = f"To have the new panel rate them too, give `{Option.RERATE} all`."
            options.notice(f"the items that are already rated keep their ratings. {remedy}")

    def finish(self, on_item_finished: Callable[[], None] = lambda: None) -> Edition:
        """Judge the entries that are due, and return the new edition with its changes since the last."""
        last, nothing = self._last.history, Totals.of([])
        judged, run = list[Entry](), History({}, Usage(nothing, nothing, nothing, 0))
        if self.due:
            judged, run = self._run(sends=not self._options.offline).judged(on_item_finished)
        asked = {stage for entry in judged for stage in entry.item.runs if self._was_asked(entry, stage)}
        hashes = last.prompt_hashes | {stage: digest for stage, digest in run.prompt_hashes.items() if stage in asked}
        by_id = {entry.item.id: entry for entry in (*self.entries, *judged)}
        entries = map(self._without_unrenewable_prose, by_id.values())
        history = History(hashes, run.usage, foreign_notes=last.foreign_notes, skipped=self.skipped)
        return as_next_edition(self._last, assemble(self.methodology, entries, history))

    def estimate(self) -> Estimate:
        """Return the requests that are still needed, with their price and why each item is due. Nothing is sent."""
        estimate = self._run(sends=False).estimate() if self.due else Estimate({})
        waiting = set(estimate.item_ids)
        estimate.reasons = {entry.item.id: self._why_due(entry) for entry in self.due if entry.item.id in waiting}
        return estimate

    def _run(self, *, sends: bool) -> Run:
        """Return a run of the due entries. Raise if a prompt is missing, or if it `sends` and has a foreign server.

        A foreign server is one whose address came from the result, and not from the user.
        """
        rubric = self.methodology.spec
        if sends and self._config.has_foreign_server:
            cause = "names a server of its own, and no address or key variable is taken from a result"
            others = "" if self.methodology.panel else f", OPENAI_BASE_URL or {Option.PROVIDER}"
            raise RubricateError(f"{self._label}: {cause}. Give yours with {Option.CONFIG}{others}.")
        if any(stage.prompt not in (*rubric.templates, DEFAULT_PROMPT) for stage in rubric.stages):
            raise RubricateError(f"{self._label}: does not hold its spec's prompts. Give {Option.SPEC}, this once.")
        return Run(self.methodology, self.due, self._options)

    def _was_asked(self, entry: Entry, stage: str) -> bool:
        """Return whether the item is new, or its recorded replies for this stage differ from the last edition's."""
        before = self._before.get(entry.item.id)
        return before is None or entry.item.runs[stage] != before.item.runs.get(stage)

    def _with_input(self, items: list[Item], dataset: Dataset) -> list[Item]:
        """Return the last edition's items with their fields replaced from the dataset, and then the new items.

        Changed evidence and wording are marked on the item. The user is told of new items that may duplicate old ones.
        Raise if the entries of a rated checklist have moved.
        """
        earlier, rubric = self._last.methodology.spec, self.methodology.spec
        given = {fields[rubric.items.id]: fields for fields in dataset.items}
        new = [Item(item_id, fields) for item_id, fields in given.items() if item_id not in self._before]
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

    def _limit_new_entries(self, entries: list[Entry], limit: int | None) -> list[Entry]:
        """Return the entries with at most `limit` new ones. None of the last edition's is ever dropped."""
        most = len(self._before) + (limit or len(entries))
        if len(entries) > most:
            self._options.notice(f"{Option.LIMIT} leaves out {len(entries) - most:,} of the new items.")
        return entries[:most]

    def _prepare_entry(self, entry: Entry, is_rated_again: bool) -> Entry:
        """Mark the entry for rerating if asked, and record NOT_APPLICABLE for criteria that its answers rule out."""
        if is_rated_again:
            entry = derive(marked_for_rerating(entry, self.methodology, self._options.repeats), self.methodology)
        return with_inapplicable_settled(entry, self.methodology)

    def _without_unrenewable_prose(self, entry: Entry) -> Entry:
        """Return the entry without the stale prose of any stage whose gate it fails, unless a person edited that prose.

        That stage is not due, so the prose could never be brought up to date.
        """
        item, outcome = entry.item, entry.outcome
        if not outcome.stale or outcome.failure or outcome.calculation is None:
            return entry
        for stage in self.methodology.spec.later_stages:
            if stage.name in outcome.stale and stage.name not in outcome.due and not item.last_edit(stage.name):
                item = without_output(item, stage.name, stage.output)
        return derive(item, self.methodology)

    def _why_due(self, entry: Entry) -> str:
        """Return a few words on why an entry needs a request."""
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
    """Raise if the new fields move the entries of the item's checklist, whose ratings go by position."""
    before, after = (
        {each.key: each.label for each in methodology.spec.criteria_for(version) if each.is_from_item}
        for version in (item.fields, fields)
    )
    if has_text_moved(before, after):
        remedy = "Keep them in their order and add new ones at the end, or give it a new id."
        raise RubricateError(f"{quote(item.id)}: the entries of its checklist have moved since it was rated. {remedy}")


def _ids_to_rate_again(
    entries: list[Entry], requested: Collection[str], panel: tuple[Member, ...], notice: Notice
) -> set[str]:
    """Return the ids that `requested` stands for. Raise if a named id is unknown or withdrawn.

    `EVERY_ITEM` skips withdrawn items, and those that a file rated, since those ratings may be a person's. If a panel
    rates, and it last rated some of the remaining items but not all, only the others are taken.
    """
    current_by_id = {entry.item.id: entry.outcome.current for entry in entries}
    if unknown := [item_id for item_id in requested if item_id not in current_by_id and item_id != EVERY_ITEM]:
        raise RubricateError(
            *(
                f"{Option.RERATE}: the id {quote(item_id)} is unknown. {suggest(item_id, current_by_id)}"
                for item_id in unknown
            )
        )
    chosen = {item_id for item_id in requested if item_id != EVERY_ITEM}
    if withdrawn := sorted(item_id for item_id in chosen if current_by_id[item_id].withdrawal):
        remedy = f"To have it rated again, set its decision to `restore` in the file for {Option.RATINGS}."
        raise RubricateError(f"{Option.RERATE}: {first_few(withdrawn)}: is withdrawn. {remedy}")
    if EVERY_ITEM not in requested:
        return chosen
    others = {item_id: each for item_id, each in current_by_id.items() if not each.withdrawal and item_id not in chosen}
    if supplied := [item_id for item_id, each in others.items() if _is_rated_by_a_file(each)]:
        remedy = f"To have one of them rated again, give its id to {Option.RERATE}."
        notice(f"{Option.RERATE} all passes over those that a file rated: {first_few(supplied, _NAMED)}. {remedy}")
    by_others = {each.item.id for each in entries if each.item.ratings and last_panel(each.item) != panel}
    every = others.keys() - supplied
    if panel and (behind := every & by_others) and behind != every:
        remedy = "To have every item rated again, give it once more on the new result."
        notice(f"{Option.RERATE} all takes only the {len(behind):,} that this panel has not rated. {remedy}")
        return chosen | behind
    return chosen | every


def _is_rated_by_a_file(current: CurrentRatings) -> bool:
    """Return whether any current rating came from a file as a first rating, and not as a correction."""
    return any(isinstance(each.rater, FileRater) and not each.is_correction for each in current.ratings.values())
