"""One run of a monitor, with its effects: read, evaluate, write, notify."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from engine.errors import Notice, RubricateError
from engine.files.writing import append_to, write_over
from engine.monitor import notices
from engine.monitor.articles import dated_path, history
from engine.monitor.bridge import BridgeMissingError, bridge_of, differences, run_bridge
from engine.monitor.evaluation import Evaluation, evaluate, evaluate_empty, stopped_log
from engine.monitor.folding import Fold, fold
from engine.monitor.methodology import LedgerMethodology
from engine.trees import sha256

Delivery = Literal["send", "hand over", "none"]
"""What becomes of a notice that is due."""


class MonitorRun(Struct, frozen=True):
    methodology: LedgerMethodology
    folder: Path
    today: date
    since: date | None
    verify: bool
    notice: Notice
    write_failures: list[str] = field(default_factory=list)
    """One file that cannot be written stops neither the other nor the notice."""

    def preview(self) -> Evaluation:
        """Writes and sends nothing."""
        evaluation, bridge_findings = self._evaluate()
        for line in bridge_findings:
            self.notice(line)
        return evaluation

    def perform(self, delivery: Delivery) -> Evaluation:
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
        methodology, ledger = self.methodology, self.methodology.spec
        theirs = run_bridge(bridge_of(ledger), self.folder) if self.verify else None
        folded = fold(ledger, self.folder, self.since)
        cause = "" if folded.cases else self._why_empty(folded)
        articles = history(methodology, self.today, folded.remarks)
        for remark in folded.remarks:
            self.notice(remark)
        if cause:
            return evaluate_empty(methodology, articles, self.today, cause), []
        evaluation = evaluate(methodology, folded, articles, self.today, self.since, self._article_path)
        return evaluation, [] if theirs is None else differences(bridge_of(ledger), evaluation.output, theirs)

    def _why_empty(self, folded: Fold) -> str:
        if outside := sum(file.earlier + file.undated for file in folded.files):
            undated = f"{sum(file.undated for file in folded.files):,} have no readable date"
            return f"none of the {outside:,} records in {self.folder} is dated {self.since} or later; {undated}."
        if left_out := sum(file.left_out for file in folded.files):
            return f"none of the {left_out:,} records in {self.folder} is of a kind that the spec's `where` admits."
        if folded.remarks:
            cause = f"{self.folder}: no line could be read. {' '.join(folded.remarks)}"
            raise RubricateError(f"{cause} Each line must be one JSON object.")
        if not self.folder.is_dir():
            return f"the ledger folder {self.folder} does not exist."
        return f"{self.folder} has no records in {', '.join(file.name for file in folded.files)}."

    def _write_article(self, text: str) -> str:
        """Gives what the notice must add."""
        try:
            write_over(self._article_path, text)
        except RubricateError as error:
            self.write_failures.append(str(error))
            self._log(f"- {error}")
            return " (The article could not be written.)"
        return ""

    def _send(self, text: str, postscript: str) -> None:
        """The day's log is the record of what was sent, so a failed notice is tried again and a sent one is not."""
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
        """Waits for any other run that is sending. Where there is no log or no lock, twice is better than never."""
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
        try:
            append_to(self._log_path, f"{text}\n")
        except RubricateError as error:
            if str(error) not in self.write_failures:
                self.write_failures.append(str(error))

    def _report(self, line: str) -> None:
        self.notice(line)
        self._log(f"- {line}")
