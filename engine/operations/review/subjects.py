"""Open what is under review: a saved result, an audit's sample, or items that nobody has rated."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.editions.derivation import derive
from engine.editions.edition import Edition, in_natural_order
from engine.errors import Notice, RubricateError, command_line
from engine.inputs.answer_fields import with_answers_hidden
from engine.inputs.items import Dataset, read_all_items
from engine.inputs.options import ReadOptions
from engine.inputs.ratings.rated_rows import RatingsFile
from engine.inputs.ratings.reading import read_corrections
from engine.inputs.ratings.review_log import LoggedAct
from engine.inputs.routing import options_for_items, options_for_ratings
from engine.operations.advance import EditionInputs, advance, pending_edition
from engine.operations.audit.draws import Population
from engine.operations.audit.returns import collect_returns, is_fully_rated
from engine.operations.configuration import config_in_use, open_config
from engine.operations.draft import Draft
from engine.operations.last_edition import LastEdition
from engine.operations.resolve import MethodChanges, Policy, resolve
from engine.options import Option
from engine.results.reading import read_result
from engine.spec.config import read_config_file
from engine.spec.configs.parts import FieldChoice
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.trees import Tree


class StartingPoint(Struct, frozen=True):
    """A review's items under one methodology, by id, before any act."""

    methodology: Methodology
    entries: dict[str, Entry]
    dataset: Dataset | None = None
    """This is the input that the items were read from, unless they come from a result."""
    last: LastEdition | None = None
    """This is the result whose answers the items show, if there is one."""

    def blinded(self) -> "StartingPoint":
        """Return the items with no trace of anyone's judgement. Withdrawn items need no rating, and are left out."""
        kept = {item_id: each.item for item_id, each in self.entries.items() if not each.outcome.current.withdrawal}
        entries = {item_id: derive(Item(item.id, item.fields), self.methodology) for item_id, item in kept.items()}
        return StartingPoint(self.methodology, entries, self.dataset)


class Subject(ABC):
    """What is under review. Each kind reads its items and makes its edition as one of the commands does.

    A subject keeps the paths of its rules, since a review reads them again whenever they change.
    """

    is_unrated: bool
    """This is true if the person is there to rate the items, and not to check their ratings."""
    path: Path
    """This is the file under review, after which logs and saved files are named."""
    config_file: Path | None
    config_table: Tree = {}  # noqa: RUF012, since it is replaced and never changed
    """This is what the config file held when the methodology was last loaded."""
    command: Sequence[object] = ()
    """With a config, ratings and an output, this command makes the subject's edition. An audit has none."""
    draw: str = ""
    """In an audit, this is the mark by which the sheet names its sample."""

    def next_command(self, log: Path) -> str:
        """Return the command to run on a finished blind log: `compare` or, for an audit's sample, `audit`."""
        return command_line("compare", "ANOTHER.jsonl" if self.is_unrated else self.path, log)

    def why_not_undoable(self, act: LoggedAct) -> str:
        """Return why undoing this act would not take it out of the next edition that is saved, or "" if it would."""
        return ""

    @abstractmethod
    def load_methodology(self, notice: Notice) -> Methodology:
        """Return the methodology as its files have it at this moment."""

    @abstractmethod
    def start(self, methodology: Methodology, notice: Notice) -> StartingPoint:
        """Return the items under this methodology, before any act."""

    @abstractmethod
    def edition(self, start: StartingPoint, ratings: Sequence[RatingsFile]) -> Edition:
        """Return the edition that the items make with these ratings, which are the log's."""


class ResultSubject(Subject):
    """A saved result, which is read and corrected as `rescore` would."""

    is_unrated = False

    def __init__(self, path: Path, spec: str | None, config_file: Path | None) -> None:
        self.path, self.config_file, self.spec = path, config_file, spec
        self.last = LastEdition(read_result(path, load_spec(spec) if spec else None), str(path))
        self.command = ["rescore", path, *([Option.SPEC, spec] if spec else [])]

    def load_methodology(self, notice: Notice) -> Methodology:
        chosen = load_spec(self.spec) if self.spec else None
        config = read_config_file(self.config_file) if self.config_file else None
        resolved = resolve(self.last.methodology, MethodChanges(chosen, config), Policy.RESCORE, str(self.path), notice)
        if resolved.put_back:
            notice(resolved.put_back)
        self.config_table = config.table if config else {}
        return resolved.methodology

    def start(self, methodology: Methodology, notice: Notice) -> StartingPoint:
        entries = Draft(self.last, methodology, None, notice).entries()
        ids = {entry.item.id: item_id for item_id, entry in entries.items()}
        listed = {ids[entry.item.id]: entry for entry in in_natural_order(entries.values(), methodology)}
        return StartingPoint(methodology, listed, last=self.last)

    def edition(self, start: StartingPoint, ratings: Sequence[RatingsFile]) -> Edition:
        return advance(self.last, start.methodology, EditionInputs(ratings=ratings), judge=None)


class AuditSubject(Subject):
    """The rows of an audit's sheet that are still to be rated, under the rules that they were drawn by."""

    is_unrated = True

    def __init__(self, result: Path, sheet: Path, reading: ReadOptions) -> None:
        self.path, self.config_file = sheet, None
        population = Population(LastEdition(read_result(result), str(result)).verified(), str(result))
        methodology = population.edition.methodology
        ratings = read_corrections(sheet, methodology, options_for_ratings(reading, methodology))
        self._returns = collect_returns(population, [ratings], None, reading.notice)
        self._population, self.draw = self._returns.population, self._returns.draw.mark

    def load_methodology(self, notice: Notice) -> Methodology:
        return self._population.edition.methodology

    def start(self, methodology: Methodology, notice: Notice) -> StartingPoint:
        returns = self._returns
        to_rate = {
            item_id: entry
            for item_id, entry in returns.drawn.items()
            if item_id in returns.listed and not is_fully_rated(returns.rows.get(item_id), entry)
        }
        return StartingPoint(methodology, to_rate)

    def edition(self, start: StartingPoint, ratings: Sequence[RatingsFile]) -> Edition:
        raise RubricateError("An audit makes no edition.")

    def next_command(self, log: Path) -> str:
        return command_line("audit", self._population.label, Option.RATINGS, self.path, Option.RATINGS, log)


class InputSubject(Subject):
    """Files of unrated items, read and scored as `run` would with no model. The log is named after the first."""

    is_unrated = True

    def __init__(
        self,
        paths: Sequence[Path],
        spec: str | None,
        config_file: Path | None,
        reading: ReadOptions,
        fields: FieldChoice,
        flags: Sequence[object] = (),
    ) -> None:
        """`flags` are the words by which a command would be told of `reading` and `fields`."""
        inputs = [word for path in paths for word in (Option.INPUT, path)]
        self.command = ["run", *inputs, *([Option.SPEC, spec] if spec else []), *flags, Option.OFFLINE, Option.NO_STORE]
        self.path, self.config_file = paths[0], config_in_use(config_file, spec)
        self._paths, self._spec, self._reading, self._fields = paths, spec, reading, fields

    def load_methodology(self, notice: Notice) -> Methodology:
        methodology = Methodology.require(open_config(self.config_file, self._spec, notice))
        self.config_table = methodology.overrides
        return methodology.choosing(self._fields)

    def start(self, methodology: Methodology, notice: Notice) -> StartingPoint:
        dataset = read_all_items(self._paths, methodology, options_for_items(self._reading, methodology))
        methodology = with_answers_hidden(methodology, dataset.items, notice)
        pending = pending_edition(None, methodology, EditionInputs(dataset), notice)
        for name, rows in Counter(row.file for row in pending.skipped).items():
            notice(f"{name}: {Option.SKIP_INVALID} leaves out {rows:,} of its rows.")
        return StartingPoint(methodology, {entry.item.id: entry for entry in pending.entries}, dataset)

    def edition(self, start: StartingPoint, ratings: Sequence[RatingsFile]) -> Edition:
        from engine.operations.run import Run, RunOptions  # slow to import, and the first screen needs none of it

        judge = Run(start.methodology, RunOptions(offline=True)).judge
        return advance(None, start.methodology, EditionInputs(start.dataset, ratings), judge)
