"""Run a monitor once: read the ledgers, evaluate them, write the article and the log, and notify."""

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from engine.errors import Notice, RubricateError
from engine.files.writing import append_to, write_over
from engine.monitor import notices
from engine.monitor.articles import dated_path, read_history
from engine.monitor.bridge import BridgeMissingError, bridge_differences, bridge_of, run_bridge
from engine.monitor.evaluation import Evaluation, evaluate, evaluate_empty, stopped_log
from engine.monitor.folding import Fold, fold
from engine.monitor.methodology import LedgerMethodology
from engine.monitor.window import Window
from engine.options import Option
from engine.spec.ledger import Ledger
from engine.spec.loading import load_spec
from engine.spec.shipped import shipped_ledger_names
from engine.trees import sha256

Delivery = Literal["send", "hand over", "none"]
"""What becomes of a notice that is due: it is sent, left for the caller to send, or dropped."""


class MonitorRun(Struct, frozen=True):
    """One run of a monitor on a folder of ledgers."""

    methodology: LedgerMethodology
    folder: Path
    today: date
    window: Window
    verify: bool
    """Whether to run the bridge, which is the reference implementation, and compare its metrics with ours."""
    notice: Notice
    write_failures: list[str] = field(default_factory=list)
    """The errors from writing the article or the log. Such an error stops neither the other file nor the notice."""

    def preview(self) -> Evaluation:
        """Evaluate the ledgers, but write and send nothing."""
        evaluation, bridge_findings = self._evaluate()
        for line in bridge_findings:
            self.notice(line)
        return evaluation

    def perform(self, delivery: Delivery) -> Evaluation:
        """Evaluate the ledgers, write the log and the article, and handle any notice as `delivery` says.

        An error in the evaluation is logged and then raised. A failure to write is only added to `write_failures`.
        """
        try:
            evaluation, bridge_findings = self._evaluate()
        except RubricateError as error:
            verdict = self.methodology.spec.words.no_bridge if isinstance(error, BridgeMissingError) else ""
            self._log(f"\n{stopped_log(self.methodology, verdict, str(error))}")
            raise RubricateError(f"{verdict}: {error}".removeprefix(": "), *self.write_failures) from None

        self._log(f"\n{evaluation.log}")
        postscript = self._write_article(evaluation.article) if evaluation.article else ""
        for line in bridge_findings:
            self._report(line)
        if evaluation.notice and delivery == "send":
            self._send(evaluation.notice, postscript)
        elif evaluation.notice and delivery == "hand over":
            self._log("- The notice was printed, for the caller to send.")
        return evaluation

    def _evaluate(self) -> tuple[Evaluation, list[str]]:
        """Return the evaluation and, with `verify`, the lines that compare the bridge's metrics with ours."""
        methodology, ledger = self.methodology, self.methodology.spec
        theirs = run_bridge(bridge_of(ledger), self.folder) if self.verify else None
        folded = fold(ledger, self.folder, self.window, reads_reasons=bool(methodology.settings.failure_reasons))
        if names := [file.name for file in folded.files if file.counts_later_records]:
            cause = f"some records in {', '.join(names)} are dated after {self.today}, and count all the same"
            self.notice(f"{cause}. To end the count on that day, give {Option.SINCE} too.")
        cause = "" if folded.cases else self._why_empty(folded)
        articles = read_history(methodology, self.today, folded.remarks)
        for remark in folded.remarks:
            self.notice(remark)
        if cause:
            return evaluate_empty(methodology, articles, self.today, cause), []
        evaluation = evaluate(methodology, folded, articles, self.today, self.window.since, self._article_path)
        return evaluation, [] if theirs is None else bridge_differences(bridge_of(ledger), evaluation.output, theirs)

    def _why_empty(self, folded: Fold) -> str:
        """Return the reason why no ledger record was counted. Raise if there were lines and none could be read."""
        if outside := sum(file.earlier + file.undated + file.later for file in folded.files):
            undated = f"{sum(file.undated for file in folded.files):,} have no readable date"
            days = f"from {self.window.since} to {self.today}"
            return f"none of the {outside:,} records in {self.folder} is dated {days}; {undated}."
        if left_out := sum(file.left_out for file in folded.files):
            return f"none of the {left_out:,} records in {self.folder} is of a kind that the spec's `where` admits."
        if folded.remarks:
            cause = f"{self.folder}: no line could be read. {' '.join(folded.remarks)}"
            raise RubricateError(f"{cause} Each line must be one JSON object.")
        cause = f"{self.folder} has no records in {', '.join(file.name for file in folded.files)}."
        if not self.folder.is_dir():
            cause = f"the ledger folder {self.folder} does not exist."
        return " ".join([cause, *self._other_specs_to_try()])

    def _other_specs_to_try(self) -> Iterator[str]:
        """Yield a sentence for each other shipped spec that has a file to read: in its own folder, or near this one."""
        ours = {source.file for source in self.methodology.spec.sources.values()}
        for name in shipped_ledger_names():
            other = Ledger.require(load_spec(name))
            usual, files = Path(other.keys.paths.ledger_dir), {source.file for source in other.sources.values()} - ours
            paths = (folder / file for folder in (self.folder, usual, self.folder.parent) for file in sorted(files))
            if found := next(filter(os.path.isfile, paths), None):
                where = [] if found.parent == usual else [str(Option.LEDGER_DIR), str(found.parent)]
                yield f"{found} is there, though. To read it, give {shlex.join([str(Option.SPEC), name, *where])}."

    def _write_article(self, text: str) -> str:
        """Write the article. Return a postscript for the notice if that failed, and otherwise an empty string."""
        try:
            write_over(self._article_path, text)
        except RubricateError as error:
            self.write_failures.append(str(error))
            self._log(f"- {error}")
            return " (The article could not be written.)"
        return ""

    def _send(self, text: str, postscript: str) -> None:
        """Send the notice by each channel that has not yet sent it today.

        The day's log is the record of what was sent, so a failed notice is tried again and a sent one is not.
        """
        with self._locked_log() as logged:
            for channel in notices.channels(self.methodology.settings.notify.command):
                receipt = f"Notice {sha256(text)[:12]} sent by {channel.name}."
                if receipt.encode() in logged:
                    self.notice(f"This notice was already sent by {channel.name} today.")
                elif failure := channel.send(text + postscript):
                    self._report(f"The notice failed: {failure}")
                else:
                    self._report(receipt)

    @contextmanager
    def _locked_log(self) -> Iterator[bytes]:
        """Lock the day's log and yield its contents, after waiting for any other run that is sending.

        With no log or no lock it goes on, since a notice sent twice is better than one never sent.
        """
        from filelock import lock_descriptor  # slow to import, and most runs send nothing

        with ExitStack() as held:
            logged = b""
            with suppress(OSError):
                file = held.enter_context(self._log_path.open("r+b"))
                with suppress(OSError):
                    lock_descriptor(file.fileno())  # closing the file lets go of it
                logged = file.read()
            yield logged

    @property
    def _article_path(self) -> Path:
        return dated_path(self.methodology.settings.paths.article, self.today)

    @property
    def _log_path(self) -> Path:
        return dated_path(self.methodology.settings.paths.log, self.today)

    def _log(self, text: str) -> None:
        """Append to the day's log. A failure is added to `write_failures`, and is not raised."""
        try:
            append_to(self._log_path, f"{text}\n")
        except RubricateError as error:
            if str(error) not in self.write_failures:
                self.write_failures.append(str(error))

    def _report(self, line: str) -> None:
        """Show the user a line, and log it too."""
        self.notice(line)
        self._log(f"- {line}")
