"""Read the items to be rated."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from engine.errors import ExpressionError, Notice, first_few, ignore, quote, raise_grouped, shorten
from engine.inputs.dates import DateOrder
from engine.inputs.records import read_records
from engine.inputs.tables import Layout, heading_key
from engine.spec.config import Config, StrPath
from engine.spec.methodology import Methodology
from engine.spec.rubric import ItemRoles
from engine.trees import Tree

_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Dataset:
    """Valid items with distinct ids, in the order given."""

    items: list[Tree]


def load_dataset(
    path: StrPath, config: Config, *, date_order: DateOrder | None = None, notice: Notice = ignore
) -> Dataset:
    """The items in a JSON, JSON Lines, CSV, TSV or xlsx file, checked against the methodology's schema."""
    methodology = Methodology.require(config)
    rubric, roles = methodology.spec, methodology.spec.items
    layout = Layout(
        rubric.item_validator,
        roles.plural,
        roles.id,
        roles.aliases,
        roles.extra,
        takes_any=rubric.takes_any_fields,
        is_lenient=not rubric.is_format_1,
    )
    items = [item for _, item in read_records(Path(path), layout, date_order, notice)]
    if rubric.checklist:
        _require_scorable(Path(path), items, methodology)
    if rubric.takes_any_fields:
        keys, names = {heading_key(criterion.key) for criterion in rubric.criteria}, set[str]().union(*items)
        if given_away := sorted(name for name in names if heading_key(name) in keys):
            notice(f"{path}: the model will see {first_few(given_away)}. If those hold ratings, remove them.")
    note_shared_sources([], items, roles, notice)
    return Dataset(items)


def note_shared_sources(earlier: list[Tree], items: list[Tree], roles: ItemRoles, notice: Notice) -> None:
    """Among `items`, or, where there are `earlier` ones, between those and these."""
    old, new = _by_source(earlier, roles), _by_source(items, roles)
    shared = [(url, old[url] + ids) for url, ids in new.items() if (url in old if earlier else len(ids) > 1)]
    for url, ids in shared[:_WARNINGS_SHOWN]:
        notice(f"{first_few(ids)} share the {roles.url} {shorten(url, 100)}, so one event may count twice.")
    if len(shared) > _WARNINGS_SHOWN:
        notice(f"{len(shared) - _WARNINGS_SHOWN:,} more addresses are shared in the same way.")


def _by_source(items: list[Tree], roles: ItemRoles) -> defaultdict[str, list[str]]:
    by_source = defaultdict(list)
    for item in (item for item in items if item.get(roles.url)):
        by_source[item[roles.url].partition("#")[0].rstrip("/")].append(item[roles.id])
    return by_source


def _require_scorable(path: Path, items: list[Tree], methodology: Methodology) -> None:
    """No proof covers an item's own points, so they are tried before a reply is paid for."""
    faults = defaultdict(list)
    for item in items:
        scoring = methodology.scoring.for_item(item)
        try:
            scoring.derive(scoring.completed({}))
        except ExpressionError as error:
            cause = f"its checklist cannot be scored: {error.cause} Correct its points: some may need to be above 0."
            faults[cause].append(quote(item[methodology.spec.items.id]))
    raise_grouped(path, faults)
