"""Try a user's requirements on the rows of a table."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, to_builtins

from engine.errors import ExpressionError, RubricateError, count, quote, suggest
from engine.expressions import Expression
from engine.expressions.names import Choices
from engine.operations.grouping.variables import GroupValue
from engine.operations.table.rows import RowDifference, TableRow
from engine.options import Option
from engine.statistics.differences import Verdict
from engine.trees import Tree


class UnmetRequirement(Struct, frozen=True):
    """A requirement that one row does not meet. This is also its layout in the table's JSON."""

    requirement: str
    group: dict[str, GroupValue]
    cause: str


def unmet_requirements(sources: Sequence[str], rows: Sequence[TableRow], names: Tree) -> list[UnmetRequirement]:
    """Return each requirement that a row does not meet. Raise if one reads what is not among `names`."""
    requirements = [Expression(source, str(Option.REQUIRE)) for source in sources]
    if problems := [problem for each in requirements for problem in each.problems(names)]:
        raise RubricateError(*problems)
    return [
        UnmetRequirement(requirement.source, dict(row.group), cause)
        for requirement in requirements
        for row in rows
        if (cause := _why_unmet(requirement, row))
    ]


def unseen_groups(sources: Sequence[str], rows: Sequence[TableRow]) -> Iterator[str]:
    """Yield a warning for each word that a requirement expects of a group, and that no row has."""
    for source in sources:
        for path, word in Expression(source, str(Option.REQUIRE)).equated_words:
            seen = {str(value) for row in rows if (value := _value_at({"group": row.group}, path)) is not None}
            if seen and word not in seen:
                yield f"{Option.REQUIRE}: no row's {path[-1]} is {quote(word)}. {suggest(word, sorted(seen))}"


def row_names(group_names: Sequence[str], levels: Sequence[str], *, is_paired: bool) -> Tree:
    """Return what a requirement may read of a row."""
    names: Tree = dict.fromkeys(("count", "failed", "excluded", "measured", "total", "mean", "low", "high"))
    names |= {"group": dict.fromkeys(group_names), "shares": dict.fromkeys(levels)}
    difference = dict.fromkeys(RowDifference.__struct_fields__) | {"verdict": Choices(map(str, Verdict))}
    return names | {"difference": difference, "lost": None} if is_paired else names


def _why_unmet(requirement: Expression, row: TableRow) -> str:
    """Return why a row does not meet a requirement, or "" if it does.

    A row with a failed or a lost item never does, since that item might have changed its figures. Nor does one that
    lacks a figure that the requirement needs.
    """
    if row.failed:
        return f"{count(row.failed, 'item')} failed, so its figures are incomplete"
    if row.lost:
        return f"it has no number for {count(row.lost, 'item')} that the baseline has one for"
    scope = _without_blanks(to_builtins(row))
    read = {".".join(map(str, path)): _value_at(scope, path) for path in sorted(requirement.reads, key=str)}
    scope["group"] = {path[1]: None for path in requirement.reads if path[0] == "group" and path[1:]} | scope["group"]
    try:
        holds = requirement(scope)
    except ExpressionError as error:
        lacking = [name for name, value in read.items() if value is None and not name.startswith("group")]
        if not lacking:
            raise RubricateError(f"{error.cause} Correct it.") from None
        is_an_end = lacking[0].endswith(("low", "high")) and row.measured
        return f"it has no {lacking[0]}" + (", as numbers that are all equal give no interval" if is_an_end else "")
    if not isinstance(holds, bool):
        raise RubricateError(f"{Option.REQUIRE}: {requirement.source!r} is not true or false. Write a comparison.")
    return "" if holds else ", ".join(_readings(read)) or "it is false"


def _without_blanks(figures: Tree) -> Tree:
    """Return figures without those that are None, so that an expression fails only if it gets as far as one."""
    filled = {name: value for name, value in figures.items() if value is not None}
    return {name: _without_blanks(value) if isinstance(value, dict) else value for name, value in filled.items()}


def _value_at(scope: Tree, path: tuple[object, ...]) -> object:
    """Return the figure at a path of a row, or None if the row has none."""
    value: object = scope
    for key in path:
        value = value.get(str(key)) if isinstance(value, dict) else None
    return value


def _readings(read: dict[str, object]) -> Iterator[str]:
    """Yield words such as "mean is 2.5" for each figure that was read."""
    for name, value in read.items():
        if value is not None:
            yield f"{name} is {value:.6g}" if isinstance(value, float) else f"{name} is {value}"
