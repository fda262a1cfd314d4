"""What is under review: a saved result, an audit's draw, or items that nobody has rated. Each mirrors a command."""

from abc import ABC, abstractmethod
from pathlib import Path

from msgspec import Struct

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.editions.derivation import derive
from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, command_line, ignore
from engine.inputs.items import Dataset, read_items
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.routing import for_items, for_ratings
from engine.operations.audit.draws import Population
from engine.operations.audit.returns import collect_returns, is_whole
from engine.operations.configuration import config_in_use, open_config
from engine.operations.first_entries import first_entries
from engine.operations.rescore import entries_under, rescored_edition, rules_for, saved_edition
from engine.options import Option
from engine.results.reading import read_result
from engine.spec.config import read_config_file
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology


class Start(Struct, frozen=True):
    """The items under one methodology, before any act."""

    methodology: Methodology
    entries: dict[str, Entry]
    dataset: Dataset | None = None

    def blinded(self) -> "Start":
        """With no trace of anyone's judgement. What editors have withdrawn needs no rating."""
        kept = {name: each.item for name, each in self.entries.items() if not each.outcome.current.withdrawal}
        entries = {name: derive(Item(item.id, item.fields), self.methodology) for name, item in kept.items()}
        return Start(self.methodology, entries, self.dataset)


class Subject(ABC):
    is_unrated: bool
    path: Path
    config_file: Path | None
    draw: str = ""

    def next_command(self, log: Path) -> str:
        """What a blind log is for."""
        return command_line("compare", "ANOTHER.jsonl" if self.is_unrated else self.path, log)

    @abstractmethod
    def rules(self, notice: Notice) -> Methodology:
        """As its files now have them."""

    @abstractmethod
    def start(self, methodology: Methodology, notice: Notice) -> Start: ...

    @abstractmethod
    def edition(self, start: Start, ratings: RatingsFile | None) -> Edition: ...


class ResultSubject(Subject):
    """As `rescore` has it."""

    is_unrated = False

    def __init__(self, path: Path, spec: str | None, config_file: Path | None) -> None:
        self.path, self.config_file, self._spec = path, config_file, spec
        self._saved = read_result(path, load_spec(spec) if spec else None)

    def rules(self, notice: Notice) -> Methodology:
        chosen = load_spec(self._spec) if self._spec else None
        config = read_config_file(self.config_file) if self.config_file else None
        return rules_for(self._saved, str(self.path), chosen, config, notice)

    def start(self, methodology: Methodology, notice: Notice) -> Start:
        return Start(methodology, entries_under(self._saved, methodology, notice))

    def edition(self, start: Start, ratings: RatingsFile | None) -> Edition:
        return rescored_edition(self._saved, start.methodology, ratings, ignore)


class AuditSubject(Subject):
    """The rows of an audit's sheet that are still to be rated, under the rules that they were drawn by."""

    is_unrated = True

    def __init__(self, result: Path, sheet: Path, reading: ReadOptions) -> None:
        self.path, self.config_file = sheet, None
        self._population = Population(saved_edition(read_result(result), str(result)), str(result))
        methodology = self._population.edition.methodology
        ratings = read_corrections(sheet, methodology, for_ratings(reading, methodology))
        self._returns = collect_returns(self._population, [ratings], None, reading.notice)
        self.draw = self._returns.draw.mark

    def rules(self, notice: Notice) -> Methodology:
        return self._population.edition.methodology

    def start(self, methodology: Methodology, notice: Notice) -> Start:
        returns, drawn = self._returns, self._returns.drawn
        blank = (name for name in drawn if name in returns.listed and not is_whole(returns.rows.get(name), drawn[name]))
        return Start(methodology, {name: drawn[name] for name in blank})

    def edition(self, start: Start, ratings: RatingsFile | None) -> Edition:
        raise RubricateError("An audit makes no edition.")

    def next_command(self, log: Path) -> str:
        return command_line("audit", self._population.label, Option.RATINGS, self.path, Option.RATINGS, log)


class InputSubject(Subject):
    """As `run --offline --no-store` has it."""

    is_unrated = True

    def __init__(self, path: Path, spec: str | None, config_file: Path | None, reading: ReadOptions) -> None:
        self.path, self.config_file = path, config_in_use(config_file, spec)
        self._spec, self._reading = spec, reading

    def rules(self, notice: Notice) -> Methodology:
        return Methodology.require(open_config(self.config_file, self._spec, notice))

    def start(self, methodology: Methodology, notice: Notice) -> Start:
        dataset = read_items(self.path, methodology, for_items(self._reading, methodology))
        if dataset.skipped:
            notice(f"{self.path}: --skip-invalid leaves out {len(dataset.skipped):,} of its rows.")
        entries, _ = first_entries(dataset, methodology, None)
        return Start(methodology, {entry.item.id: entry for entry in entries}, dataset)

    def edition(self, start: Start, ratings: RatingsFile | None) -> Edition:
        from engine.operations.run import Run, RunOptions  # slow to import, and the first screen needs none of it

        entries, skipped = first_entries(start.dataset or Dataset([]), start.methodology, ratings)
        return Run(start.methodology, entries, RunOptions(offline=True), skipped).finish()
