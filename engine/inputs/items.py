"""Read the items to be rated."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.domain.skipped import SkippedRow
from engine.errors import ExpressionError, Notice, RubricateError, first_few, ignore, quote, shorten
from engine.inputs.bad_rows import BadRows
from engine.inputs.cells.dates import DateOrder
from engine.inputs.layout import Layout, heading_key
from engine.inputs.options import ReadOptions, read_options
from engine.inputs.records import read_records
from engine.inputs.routing import options_for_items
from engine.options import Option
from engine.spec.config import Config, StrPath
from engine.spec.keys.rubric import ItemRoles
from engine.spec.methodology import Methodology
from engine.spec.rubric import Rubric
from engine.trees import Tree

_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Dataset:
    """The valid items of an input, with distinct ids and in the order given, and the rows that were skipped."""

    items: list[Tree]
    skipped: tuple[SkippedRow, ...] = ()


def load_dataset(
    path: StrPath,
    config: Config,
    *,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    notice: Notice = ignore,
) -> Dataset:
    """Read the items in a file or a folder, and check them against the methodology's schema.

    With `skip_invalid`, an invalid row is left out and listed, instead of being an error.
    """
    methodology = Methodology.require(config)
    options = read_options(columns, encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
    return read_items(Path(path), methodology, options_for_items(options, methodology))


def read_all_items(paths: Sequence[Path], methodology: Methodology, options: ReadOptions) -> Dataset:
    """Read several inputs as one, in order. An item that two of them have counts once, and must be the same in both."""
    roles, items, first_in = methodology.spec.items, dict[str, Tree](), dict[str, Path]()
    skipped: list[SkippedRow] = []
    for path in paths:
        dataset = read_items(path, methodology, options)
        new = {fields[roles.id]: fields for fields in dataset.items}
        repeated = [item_id for item_id in new if item_id in items]
        if differing := [item_id for item_id in repeated if new[item_id] != items[item_id]]:
            cause = f"{first_in[differing[0]]} has other fields under the same {roles.id}"
            remedy = f"Keep one of the two, or give one another {roles.id}."
            raise RubricateError(f"{path}: {first_few(list(map(quote, differing)))}: {cause}. {remedy}")
        if repeated:
            options.notice(f"{path}: {first_few(repeated)}: an earlier input has the same, so each counts once.")
        added = {item_id: fields for item_id, fields in new.items() if item_id not in items}
        if items:
            note_shared_sources(list(items.values()), list(added.values()), roles, options.notice)
        items |= added
        first_in |= dict.fromkeys(added, path)
        skipped += dataset.skipped
    return Dataset(list(items.values()), tuple(skipped))


def read_items(path: Path, methodology: Methodology, options: ReadOptions) -> Dataset:
    """Read and validate the items at `path`. `options` must come from `options_for_items`.

    Invalid rows raise, unless the options say to skip them. Warn of items that share a source URL.
    """
    rubric, roles = methodology.spec, methodology.spec.items
    items, bad_rows = [], BadRows(path, roles.plural, options)
    for place, item in read_records(path, _layout(rubric), options, bad_rows):
        if fault := rubric.checklist and _scoring_fault(item, methodology):
            bad_rows.add(place, item[roles.id], fault)
        else:
            items.append(item)
    skipped = bad_rows.raise_or_skip(len(items))
    if rubric.takes_any_fields:
        _note_evidence(path, set[str]().union(*items), rubric, options.notice)
    note_shared_sources([], items, roles, options.notice)
    return Dataset(items, skipped)


def _layout(rubric: Rubric) -> Layout:
    """Return the layout of a file of this rubric's items."""
    roles = rubric.items
    role_by_field = {
        roles.summary: "summary",
        roles.title: "title",
        roles.url: "url",
        roles.date: "date",
        roles.id: "id",
    }
    return Layout(
        rubric.item_validator,
        roles.plural,
        roles.id,
        roles.aliases,
        role_by_field,
        roles.extra,
        takes_any=rubric.takes_any_fields,
        is_lenient=not rubric.dialect.strict_json,
        gives_ids=True,
    )


def _note_evidence(path: Path, fields: set[str], rubric: Rubric, notice: Notice) -> None:
    """Warn of item fields that are named like a criterion, and of evidence fields that no item has.

    The former could give ratings away to the model. This check is for a rubric with no item schema, where nothing else
    says which fields an item must or must not have.
    """
    keys, evidence = {heading_key(criterion.key) for criterion in rubric.criteria}, rubric.items.evidence
    if given_away := sorted(field for field in fields if heading_key(field) in keys):
        notice(f"{path}: the model will see {first_few(given_away)}. If those hold ratings, remove them.")
    if fields and (absent := [field for field in evidence if field not in fields]):
        remedy = f"Use {Option.MAP} to take it from another column."
        notice(f"{path}: no {rubric.items.singular} has {first_few(absent)}, which the model should read. {remedy}")


def note_shared_sources(earlier: list[Tree], items: list[Tree], roles: ItemRoles, notice: Notice) -> None:
    """Warn of items that have the same source URL, since one event could then count twice.

    With no `earlier` items, compare `items` with each other. Otherwise, compare them with the earlier ones.
    """
    old, new = _ids_by_source(earlier, roles), _ids_by_source(items, roles)
    shared = [(url, old[url] + ids) for url, ids in new.items() if (url in old if earlier else len(ids) > 1)]
    for url, ids in shared[:_WARNINGS_SHOWN]:
        notice(f"{first_few(ids)} share the {roles.url} {shorten(url, 100)}, so one event may count twice.")
    if len(shared) > _WARNINGS_SHOWN:
        notice(f"{len(shared) - _WARNINGS_SHOWN:,} more addresses are shared in the same way.")


def _ids_by_source(items: list[Tree], roles: ItemRoles) -> defaultdict[str, list[str]]:
    """Return the items' ids by source URL, ignoring a fragment and a final slash."""
    by_source = defaultdict(list)
    for item in (item for item in items if item.get(roles.url)):
        by_source[item[roles.url].partition("#")[0].rstrip("/")].append(item[roles.id])
    return by_source


def _scoring_fault(item: Tree, methodology: Methodology) -> str:
    """Return why an item's checklist cannot be scored with the lowest answers, or an empty string if it can.

    A checklist's points come from the item, so checking the spec cannot cover them. This trial run finds a fault, such
    as a division by zero, before a reply is paid for.
    """
    scoring = methodology.scoring.for_item(item)
    try:
        scoring.derive(scoring.completed({}))
    except ExpressionError as error:
        return f"its checklist cannot be scored: {error.cause} Correct its points: some may need to be above 0."
    return ""
