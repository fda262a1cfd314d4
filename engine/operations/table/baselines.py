"""Find the baseline that a table's items are held against: another result, or one part of the same result."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from engine.domain.ordering import natural_key
from engine.domain.outcomes import Entry
from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, count, first_few, ignore, quote, suggest
from engine.operations.grouping.groups import group_text
from engine.operations.grouping.variables import RATER, EditionVariables, GroupValue, Variable
from engine.operations.table import cautions
from engine.operations.table.measures import TableMeasure, table_measure
from engine.operations.table.pairing import Pairing
from engine.operations.table.rows import has_failed
from engine.options import Option

_NAMES_OF_A_BASELINE = ("baseline", "base", "control", "old", "before")


class OtherResult(Struct, frozen=True):
    """A baseline that is another result, whose items are paired by id."""

    edition: Edition
    label: str
    own_label: str


class PartOfResult(Struct, frozen=True):
    """A baseline that is those items of the same result which have one value of a field."""

    field: str
    pair_by: Sequence[str]
    value: str | None = None
    """This is the baseline's value. With None, one is chosen, and the user is told."""


class Matchup(NamedTuple):
    """Some entries, with those of the baseline that they may be paired with."""

    side: dict[str, GroupValue]
    """Where several sides are held against the baseline, this has the field and the value that name this one."""
    own: list[Entry]
    baseline: list[Entry]


@dataclass(frozen=True)
class Baseline:
    """A baseline that is ready to be paired with any group of entries."""

    pairing: Pairing
    matchups: Callable[[Sequence[Entry]], list[Matchup]]
    """Given a group's entries, this returns a matchup for each side that is held against the baseline."""
    compares: str
    warnings: list[str]
    absent: Sequence[Entry] = ()
    """The result lacks these items of the baseline, so they are in no group."""


def baseline_of(
    wanted: OtherResult | PartOfResult,
    entries: list[Entry],
    variables: EditionVariables,
    measure: TableMeasure,
    notice: Notice,
) -> Baseline:
    """Return the baseline for these entries. Raise if nothing can be paired, and tell the user of what is not."""
    if not measure.numbers:
        remedy = f"Give {Option.OF} a number, or a comparison such as \"verdict == 'PASS'\"."
        raise RubricateError(f"a difference needs numbers, and no item has one for {measure.name}. {remedy}")
    if isinstance(wanted, OtherResult):
        baseline, basis = _other_result(wanted, variables.edition, measure, notice), "id"
    else:
        baseline, basis = _part_of_result(wanted, entries, variables, measure, notice), " and ".join(wanted.pair_by)
    pairs = [pair for _, own, other in baseline.matchups(entries) for pair in baseline.pairing.pairs(own, other)]
    if not pairs:
        cause = f"nothing can be paired: no {basis} has a {measure.name} on both sides"
        raise RubricateError(f"{cause}. Give both sides the same items, so that a pair has the same {basis}.")
    paired = {entry.item.id for pair in pairs for entry in (*pair.own, *pair.baseline)}
    if alone := [each.item.id for each in entries if each.outcome.calculation and each.item.id not in paired]:
        notice(f"no figure counts {count(len(alone), 'item')} with no {measure.name} on one side: {first_few(alone)}.")
    if any(len(pair.own) > 1 or len(pair.baseline) > 1 for pair in pairs):
        notice(f"a side has several items with the same {basis}. In a difference, they count once, by their mean.")
    return baseline


def _other_result(other: OtherResult, edition: Edition, measure: TableMeasure, notice: Notice) -> Baseline:
    """Return another result as the baseline. Each of its items is in the groups of the item that has its id."""
    try:
        theirs = table_measure(measure.name, EditionVariables(other.edition, ignore), measure.better, ignore)
    except RubricateError as error:
        raise RubricateError(*(f"{other.label}: {problem}" for problem in error.problems)) from None
    by_id = {entry.item.id: entry for entry in other.edition.entries}
    warnings = list(cautions.unlike_results(edition, other.edition, other.label))
    if lost := sorted(by_id.keys() - {entry.item.id for entry in edition.entries}, key=natural_key):
        warnings.append(f"{other.own_label} lacks {count(len(lost), 'item')} of {other.label}: {first_few(lost)}.")

    def matchups(entries: Sequence[Entry]) -> list[Matchup]:
        return [Matchup({}, list(entries), [by_id[each.item.id] for each in entries if each.item.id in by_id])]

    pairing = Pairing(measure, theirs, lambda entry: entry.item.id)
    absent = [by_id[item_id] for item_id in lost if item_id in theirs.numbers]
    return Baseline(pairing, matchups, f"{other.own_label} minus {other.label}", warnings, absent)


def _part_of_result(
    part: PartOfResult, entries: list[Entry], variables: EditionVariables, measure: TableMeasure, notice: Notice
) -> Baseline:
    """Return the entries with one value of a field as the baseline for those with each other value."""
    side_of = _single_values(variables.require(part.field, Option.BETWEEN), entries, Option.BETWEEN)
    keys = [_single_values(variables.require(name, Option.PAIR_BY), entries, Option.PAIR_BY) for name in part.pair_by]
    sides = sorted({value for value in side_of.values() if value is not None}, key=lambda each: natural_key(str(each)))
    if len(sides) < 2:
        raise RubricateError(f"{Option.BETWEEN}: {part.field} has fewer than two values, so nothing can be compared.")
    base = _baseline_value(part, sides, notice)
    others = [side for side in sides if side != base]

    def on_side(group: Sequence[Entry], side: GroupValue) -> list[Entry]:
        """Return a group's entries with this value, and those that failed with none, since they might have had it."""
        return [each for each in group if side_of[each.item.id] in (side, *([None] if has_failed(each) else []))]

    def key_of(entry: Entry) -> tuple[GroupValue, ...] | None:
        key = tuple(values[entry.item.id] for values in keys)
        return None if None in key else key

    def only_entries(side: GroupValue) -> dict[Hashable, Entry]:
        """Return the side's entry under each key for which it has just one."""
        keyed = [(key, entry) for entry in on_side(entries, side) if (key := key_of(entry))]
        uses = Counter(key for key, _ in keyed)
        return {key: entry for key, entry in keyed if uses[key] == 1}

    only_of_base = only_entries(base)
    partners: dict[GroupValue, dict[Hashable, Entry]] = {
        side: {key: only_of_base[key] for key in only_entries(side) if key in only_of_base} for side in others
    }

    def matchup(group: Sequence[Entry], side: GroupValue) -> Matchup:
        """Return one side's matchup. A baseline item goes by the group of its one partner, or else by its own group.

        Where a side has several items with one key, the groups may be what tells them apart.
        """
        own, partner_of = on_side(group, side), partners[side]
        paired = [partner_of[key] for key in map(key_of, own) if key in partner_of]
        rest = [each for each in on_side(group, base) if key_of(each) not in partner_of]
        return Matchup({part.field: side} if others[1:] else {}, own, [*paired, *rest])

    def matchups(group: Sequence[Entry]) -> list[Matchup]:
        return [matchup(group, side) for side in others]

    own_name = f"each {part.field}" if others[1:] else group_text(others[0])
    by_side = {f"{part.field} = {group_text(side)}": on_side(entries, side) for side in sides}
    warnings = [] if part.field == RATER else list(cautions.uneven_raters(by_side))
    return Baseline(Pairing(measure, measure, key_of), matchups, f"{own_name} minus {group_text(base)}", warnings)


def _single_values(variable: Variable, entries: Sequence[Entry], option: Option) -> dict[str, GroupValue]:
    """Return each entry's one value, by id. Raise if one has several."""
    values = {entry.item.id: variable.groups_of(entry.item.id) for entry in entries}
    if several := [item_id for item_id, own in values.items() if len(own) > 1]:
        raise RubricateError(f"{option}: {variable.name} has several values for {first_few(several)}. Choose another.")
    return {item_id: value for item_id, [value] in values.items()}


def _baseline_value(part: PartOfResult, sides: Sequence[GroupValue], notice: Notice) -> GroupValue:
    """Return the side that the user named, or else one that is named like a baseline, or else the first."""
    by_text = {group_text(side): side for side in sides}
    if part.value is None:
        text = next((each for each in by_text if each.lower() in _NAMES_OF_A_BASELINE), next(iter(by_text)))
        notice(f"{quote(text)} is taken as the baseline. To choose another {part.field}, give {Option.BASELINE}.")
        return by_text[text]
    if part.value not in by_text:
        raise RubricateError(
            f"{Option.BASELINE}: no {part.field} is {quote(part.value)}. {suggest(part.value, by_text)}"
        )
    return by_text[part.value]
