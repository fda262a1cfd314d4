"""Price a run or make its edition, once its items and ratings have been read."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import chain

from engine.domain.outcomes import Entry
from engine.editions.edition import Edition, History
from engine.errors import RubricateError
from engine.inputs.answer_fields import with_answers_hidden
from engine.judge.cost.estimate import Estimate
from engine.operations.advance import EditionInputs, Pending, judged_edition, pending_edition, why_due
from engine.operations.last_edition import LastEdition
from engine.operations.resolve import Resolved, lacks_prompts
from engine.operations.run import Run, RunOptions
from engine.options import Option

Watch = Callable[[list[Entry]], AbstractContextManager[Callable[[], object]]]
"""Given the entries that are due, this opens a progress bar, and yields the function that advances it by one."""


class RunJob:
    """A run that follows `last`, or makes a first edition. Creating one hides the fields that hold answers."""

    def __init__(
        self, last: LastEdition | None, resolved: Resolved, inputs: EditionInputs, options: RunOptions
    ) -> None:
        self.last, self._inputs, self._options, self._refusals = last, inputs, options, resolved.refusals
        saved = (item.fields for item in (last.saved.items if last else ()))
        items = chain(inputs.dataset.items if inputs.dataset else (), saved)
        self.methodology = with_answers_hidden(resolved.methodology, items, options.notice)

    @cached_property
    def pending(self) -> Pending:
        """The entries before any model is asked."""
        return pending_edition(self.last, self.methodology, self._inputs, self._options.notice)

    def validate(self) -> Pending:
        """Return the pending entries. Raise if the inputs, or a first run's servers or panel, are unusable."""
        pending = self.pending
        if self.last is None:
            self._run()
        return pending

    def estimate(self) -> Estimate:
        """Return the requests that are still needed, with their price and, after a result, why each item is due."""
        last, due = self.last, self.pending.due
        estimate = self._run().estimate(due) if self._needs_a_run else Estimate()
        if last:
            waiting = set(estimate.item_ids)
            reasons = ((entry.item.id, entry) for entry in due if entry.item.id in waiting)
            estimate.reasons = {item_id: why_due(entry, last, self.methodology) for item_id, entry in reasons}
        return estimate

    def edition(self, watch: Watch) -> Edition:
        """Have the due entries judged, and return the new edition."""
        if not self._needs_a_run:
            return self._edition_with(None)
        run, due = self._sending_run(), self.pending.due
        with watch(due) as on_item_finished:
            judged = run.judge(due, on_item_finished)
        return self._edition_with(judged)

    async def edition_on_this_loop(self, watch: Watch) -> Edition:
        """Do what `edition` does, on the running event loop."""
        if not self._needs_a_run:
            return self._edition_with(None)
        run, due = self._sending_run(), self.pending.due
        with watch(due) as on_item_finished:
            judged = await run.judge_on_this_loop(due, on_item_finished)
        return self._edition_with(judged)

    @property
    def _needs_a_run(self) -> bool:
        return self.last is None or bool(self.pending.due)

    def _edition_with(self, judged: tuple[list[Entry], History] | None) -> Edition:
        return judged_edition(self.last, self.methodology, self.pending, judged)

    def _sending_run(self) -> Run:
        """Return the run. Raise if a request would go out with settings that only a result names."""
        if self._refusals and not self._options.offline:
            raise RubricateError(*self._refusals)
        return self._run()

    def _run(self) -> Run:
        """Return a run under the methodology. Raise if that comes from a result that lacks its prompts."""
        if self.last and lacks_prompts(self.methodology.spec):
            raise RubricateError(f"{self.last.label}: does not hold its spec's prompts. Give {Option.SPEC}, this once.")
        return Run(self.methodology, self._options)
