"""A loaded rubric, which rates rows."""

from __future__ import annotations

import asyncio
from typing import Self, Unpack

from engine.errors import RubricateError, count, ignore
from engine.operations.configuration import config_in_use
from engine.operations.run_pool import RunPool
from engine.spec.methodology import Methodology
from rubricate._blocking import run_in_thread
from rubricate._calls import public
from rubricate._findings import Check, Estimate, check_of, estimate_of
from rubricate._held import note_skipped
from rubricate._messages import notice
from rubricate._method import Method, Settings, method_of, spec_of
from rubricate._rated import Rated
from rubricate._rating import RateCall, RateOptions
from rubricate._sources import RowsLike

_OPTIONS = list(RateOptions.__annotations__)


@public()
def load(spec: Settings, *, config: Settings | None = None) -> Rubric:
    """Load a rubric: a shipped name, a TOML file, a folder, or a dict with a file's keys, which needs no `format`.

    `config` is a TOML file or a dict of settings. Without one, the default rubric reads `./config.toml`, as `run` does.

    >>> rubricate.load("cvss31")
    <Rubric: CVSS 3.1 base score, 8 criteria, published profile>
    >>> local = rubricate.load("countdown", config={"provider": "ollama", "model": "qwen3:8b"})
    """
    if config is None and isinstance(spec, str):
        return Rubric(method_of(spec, config_in_use(None, spec)))
    return Rubric(method_of(spec, config))


class Rubric:
    """A rubric with its config. Make one with `load`, and keep it: it can serve any number of calls.

    Calls of `arate` that overlap share their connections and their pacing. To keep those between calls too, as a server
    would want to, make the calls within `async with rubric:`. Leaving that block waits for the replies that cancelled
    calls have in flight.

    >>> rubric
    <Rubric: Help desk, 1 criterion, draft profile>
    """

    def __init__(self, method: Method) -> None:
        self._method = method
        self._methodology = Methodology.with_file(method.spec, method.config_file, notice)
        self._pools: dict[asyncio.AbstractEventLoop, RunPool] = {}

    @public(_OPTIONS)
    def rate(self, rows: RowsLike | None = None, **options: Unpack[RateOptions]) -> Rated:
        """Rate the rows, and return them in the same order. A row that fails raises nothing, and gets a note.

        `rows` is a pandas or polars DataFrame, an Arrow table, a list of dicts or a path. `RateOptions` lists the
        options, such as `show`, `model`, `max_cost`, `ratings`, `offline` and `client`. Each reply is stored as it
        comes, so after an interrupt or an error, the same call pays only for the rest.

        >>> by_model = rubric.rate(frame, show=["reply"], model="gpt-5.4", max_cost=5)
        >>> list(by_model.to_pandas().index)
        [40, 10, 30, 20]
        """
        call = RateCall(self._method, self._methodology, rows, options, None)
        return call.rated(run_in_thread(lambda: call.job.edition(call.watching), call.run_options))

    @public(_OPTIONS)
    async def arate(self, rows: RowsLike | None = None, **options: Unpack[RateOptions]) -> Rated:
        """Do what `rate` does, on the running event loop. `max_cost` is for each call by itself.

        If it is cancelled, it ends at once and sends nothing more. The replies that are on their way are still stored,
        for as long as the loop runs.

        >>> import asyncio
        >>> async def tone_of(text):
        ...     one = await rubric.arate([{"reply": text}])
        ...     return one[0].ratings["tone"].level
        >>> asyncio.run(tone_of("Thank you for your patience.")) in (0, 1, 2)
        True
        """
        async with (pool := self._pool()):
            await pool.wait_for_a_turn()
            call = RateCall(self._method, self._methodology, rows, options, pool)
            return call.rated(await call.job.edition_on_this_loop(call.watching))

    @public(_OPTIONS)
    def estimate(self, rows: RowsLike | None = None, **options: Unpack[RateOptions]) -> Estimate:
        """Return the calls that `rate` would still make with these arguments, and their price. Nothing is sent.

        >>> rubric.estimate(frame, model="gpt-5.4-nano").calls
        4
        """
        call = RateCall(self._method, self._methodology, rows, options | {"offline": False}, None)
        estimate = estimate_of(call.job.estimate())
        note_skipped(call.job.pending.skipped)
        return estimate

    @public()
    def check(self) -> Check:
        """Prove that the rubric is sound, as the command `check` does. Its worked examples are read again for that.

        >>> rubric.check().passed
        True
        """
        from engine.operations.check import check_report

        spec = spec_of(self._method.given, thorough=True)
        if (spec.documents, spec.templates) != (self._method.spec.documents, self._method.spec.templates):
            raise RubricateError(f"{spec.label}: has changed since it was loaded. Load it again, and check that.")
        return check_of(check_report(Methodology.with_file(spec, self._method.config_file, ignore)))

    async def __aenter__(self) -> Self:
        await self._pool().__aenter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None or issubclass(kind, Exception):  # a cancellation must not be held up
                await self._pool().wait_for_abandoned_runs()
        finally:
            await self._pool().__aexit__()

    def __repr__(self) -> str:
        rubric = self._methodology.spec
        criteria = [
            count(len(rubric.criteria), "criterion", "criteria"),
            *(["a checklist"] if rubric.checklist else []),
        ]
        return f"<Rubric: {rubric.about.title}, {' and '.join(criteria)}, {self._methodology.shown_profile} profile>"

    def _pool(self) -> RunPool:
        """Return what this rubric's calls on the running event loop share."""
        if (loop := asyncio.get_running_loop()) not in self._pools:
            for ended in [each for each in list(self._pools) if each.is_closed()]:
                self._pools.pop(ended, None)
            self._pools[loop] = RunPool()
        return self._pools[loop]
