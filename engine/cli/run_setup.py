"""Read the files that `run` is given, and check them, price the run or make its edition."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec import Struct

from engine.cli.loading import open_items, open_ratings, open_result
from engine.cli.signals import orderly_stop
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition, History
from engine.errors import RubricateError, count
from engine.inputs.answer_fields import with_answers_hidden
from engine.inputs.options import ReadOptions
from engine.judge.cost.estimate import Estimate
from engine.operations.advance import EditionInputs, advance, pending_edition, why_due
from engine.operations.configuration import open_config
from engine.operations.last_edition import LastEdition
from engine.operations.rerating import Rerating
from engine.operations.resolve import MethodChanges, Policy, Resolved, lacks_prompts, resolve
from engine.operations.run import Run, RunOptions
from engine.report.skipped import print_skipped
from engine.report.terminal.printing import notice, progress, say, warn
from engine.report.terminal.spending import print_estimate
from engine.report.wording.fields import fields_in_view
from engine.spec.config import read_config_file
from engine.spec.configs.parts import FieldChoice
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


class RunArguments(Struct, frozen=True):
    """The files and choices that `run` was given, before any file is read."""

    last: Path | None
    items: Sequence[Path]
    ratings: Sequence[Path]
    spec: str | None
    config: Path | None
    provider: str | None
    model: str | None
    fields: FieldChoice
    reading: ReadOptions
    rerating: Rerating | None
    limit: int | None


class RunJob:
    """A `run` whose files have been read."""

    def __init__(self, given: RunArguments, options: RunOptions) -> None:
        self._given, self._options = given, options
        self._last, self._resolved = _open_method(given)
        methodology = self._resolved.methodology
        has_items, corrects = bool(given.items), self._last is not None
        dataset = None
        if has_items:
            reading = replace(given.reading, adds_to_result=corrects)
            dataset = open_items(given.items, methodology, reading, beside_ratings=bool(given.ratings))
        ratings = open_ratings(given.ratings, methodology, given.reading, corrects=corrects, beside_items=has_items)
        self._inputs = EditionInputs(dataset, ratings, given.rerating, given.limit)
        saved = (item.fields for item in (self._last.saved.items if self._last else ()))
        self._methodology = with_answers_hidden(methodology, chain(dataset.items if dataset else (), saved), notice)

    def validate(self) -> None:
        """Print that the files are valid, or raise."""
        pending = pending_edition(self._last, self._methodology, self._inputs, notice)
        items = self._methodology.spec.items
        if self._last is None:
            self._run()  # which checks the servers and the panel
        total = count(len(pending.entries), items.singular, items.plural)
        say(f"Valid: {total}, {self._methodology.shown_profile} profile. No request was made.")
        say(self._fields_in_view(pending.entries))
        if (files := self._given.ratings) and self._last is None:
            rated = sum(bool(entry.item.ratings) for entry in pending.entries)
            say(f"{' and '.join(map(str, files))} {'rates' if len(files) == 1 else 'rate'} {rated:,} of them.")
        print_skipped(pending.skipped)

    def estimate(self) -> None:
        """Print the requests that are still needed, with their price and, after a result, why each item is due."""
        last, pending = self._last, pending_edition(self._last, self._methodology, self._inputs, notice)
        estimate = self._run().estimate(pending.due) if pending.due or last is None else Estimate()
        if last:
            waiting = set(estimate.item_ids)
            due = (entry for entry in pending.due if entry.item.id in waiting)
            estimate.reasons = {entry.item.id: why_due(entry, last, self._methodology) for entry in due}
        print_estimate(estimate)
        say(self._fields_in_view(pending.due or pending.entries))
        print_skipped(pending.skipped)

    def edition(self) -> Edition:
        """Return the new edition."""
        return advance(self._last, self._methodology, self._inputs, self._judge, notice)

    def _judge(self, due: list[Entry]) -> tuple[list[Entry], History]:
        """Judge the entries behind a progress bar. Raise if a request would go out with a result's own settings."""
        if self._resolved.refusals and not self._options.offline:
            raise RubricateError(*self._resolved.refusals)
        run, plural = self._run(), self._methodology.spec.items.plural
        if due and not self._options.offline:
            warn(self._fields_in_view(due))
        with orderly_stop(self._options.interruption), progress(len(due), plural) as on_item_finished:
            return run.judge(due, on_item_finished)

    def _fields_in_view(self, entries: list[Entry]) -> str:
        return fields_in_view(self._methodology.shown, (entry.item.fields for entry in entries))

    def _run(self) -> Run:
        """Return a run under the methodology. Raise if that comes from a result that lacks its prompts."""
        if self._last and lacks_prompts(self._methodology.spec):
            raise RubricateError(f"{self._last.label}: does not hold its spec's prompts. Give --spec, this once.")
        return Run(self._methodology, self._options)


def _open_method(given: RunArguments) -> tuple[LastEdition | None, Resolved]:
    """Return the result to carry on from, if there is one, and the methodology to run under."""
    if given.last is None:
        methodology = Methodology.require(open_config(given.config, given.spec, notice)).choosing(given.fields)
        return None, Resolved(methodology.on_every_stage(provider=given.provider, model=given.model, notice=notice))
    spec = load_spec(given.spec) if given.spec else None
    last = open_result(given.last, spec)
    last.verified()
    config_file = read_config_file(given.config) if given.config else None
    changes = MethodChanges(spec, config_file, given.provider, given.model, given.fields)
    resolved = resolve(last.methodology, changes, Policy.CARRY_ON, last.label, notice)
    if resolved.put_back:
        notice(resolved.put_back)
    return last, resolved
