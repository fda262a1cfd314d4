"""One run of a monitor, with its effects: read, evaluate, write, notify."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from engine.errors import Notice, RubricateError
from engine.files.writing import append_to, write_over
from engine.monitor import notices
from engine.monitor.articles import dated_path, history
from engine.monitor.bridge import BridgeMissingError, bridge_of, differences, run_bridge
from engine.monitor.evaluation import Evaluation, evaluate, stopped
from engine.monitor.folding import Fold, fold
from engine.monitor.methodology import LedgerMethodology
from engine.trees import sha256


@dataclass(frozen=True)
class MonitorRun:
    methodology: LedgerMethodology
    folder: Path
    today: date
    since: date | None
    notice: Notice

    def perform(self, *, dry_run: bool, verify: bool) -> Evaluation:
        methodology, words = self.methodology, self.methodology.spec.words
        try:
            theirs = run_bridge(bridge_of(methodology.spec), self.folder) if verify else None
            folded = fold(methodology.spec, self.folder, self.since)
            cause = "" if folded.cases else self._why_empty(folded)
        except RubricateError as error:
            verdict = words.no_bridge if isinstance(error, BridgeMissingError) else ""
            self._log(stopped(methodology, verdict, str(error)))
            raise RubricateError(f"{verdict}: {error}".removeprefix(": ")) from None
        if cause:
            self.notice(f"{words.empty}: {cause}")
            return self._log(stopped(methodology, words.empty, cause))

        path = dated_path(methodology.settings.paths.article, self.today)
        evaluation = evaluate(
            methodology, folded, history(methodology, self.today, folded.remarks), self.today, self.since, path
        )
        write_over(path, evaluation.article)
        self._log(evaluation)
        for remark in folded.remarks:
            self.notice(remark)
        for line in [] if theirs is None else differences(bridge_of(methodology.spec), evaluation.output, theirs):
            self._report(line)
        if evaluation.notice and not dry_run:
            self._notify(evaluation.notice)
        return evaluation

    def _why_empty(self, folded: Fold) -> str:
        if outside := sum(file.earlier + file.undated for file in folded.files):
            undated = f"{sum(file.undated for file in folded.files):,} have no readable date"
            return f"none of the {outside:,} records in {self.folder} is dated {self.since} or later; {undated}."
        if folded.remarks:
            cause = f"{self.folder}: no line could be read. {' '.join(folded.remarks)}"
            raise RubricateError(f"{cause} Each line must be one JSON object.")
        if not self.folder.is_dir():
            return f"the ledger folder {self.folder} does not exist."
        return f"{self.folder} has no records in {', '.join(file.name for file in folded.files)}."

    def _notify(self, text: str) -> None:
        """The day's log is the record of what was sent, so a failed notice is tried again and a sent one is not."""
        logged, command = self._log_path.read_bytes(), self.methodology.settings.notify.command
        for channel in notices.channels(command):
            receipt = f"Notice {sha256(text)[:12]} sent by {channel}."
            if receipt.encode() in logged:
                self.notice(f"This notice was already sent by {channel} today.")
            elif failure := notices.send(channel, command, text):
                self._report(f"The notice failed: {failure}")
            else:
                self._report(receipt)

    @property
    def _log_path(self) -> Path:
        return dated_path(self.methodology.settings.paths.log, self.today)

    def _log(self, evaluation: Evaluation) -> Evaluation:
        append_to(self._log_path, f"\n{evaluation.log}\n")
        return evaluation

    def _report(self, line: str) -> None:
        self.notice(line)
        append_to(self._log_path, f"- {line}\n")
