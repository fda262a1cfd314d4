"""Tell how a table lays out the ratings of several raters.

It may have a row for each rating, a row for each item and rater, or a column for each rater.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.errors import RubricateError
from engine.inputs.cells.values import as_text
from engine.inputs.layout import heading_key
from engine.inputs.ratings.answers import AnswerReader
from engine.inputs.ratings.columns import Columns
from engine.inputs.source import Source
from engine.trees import Tree

ITEM, RATER, CRITERION, RATING = RATER_FIELDS = ("item", "rater", "criterion", "rating")
_WORDS_FOR_A_RATER = (RATER, "annotator", "coder", "labeler", "labeller", "reviewer", "worker", "judge", "author")
RATER_HEADINGS = [heading for word in _WORDS_FOR_A_RATER for heading in (word, f"{word}id")]
"""A column of raters' names may have any of these `heading_key`s. Of several such columns, the first here is taken."""


class RaterLayout(Struct, frozen=True):
    """The headings of the columns in which a table has its raters, its criteria and its ratings."""

    rater: str
    """This is empty if each column of ratings is headed by its rater's name."""
    criterion: str
    """This is empty if each column of ratings has one criterion."""
    ratings: Mapping[str, str]
    """Each column of ratings has its criterion's key here, or "" if each row names its criterion."""


def keys_by_heading(criteria: Sequence[Criterion]) -> dict[str, str]:
    """Return each criterion's key, by that key as it is, and by the `heading_key` of its key and of its label."""
    by_label = {heading_key(each.label): each.key for each in criteria if heading_key(each.label)}
    return by_label | {heading_key(each.key): each.key for each in criteria} | {each.key: each.key for each in criteria}


def rater_layout(rows: Sequence[Tree], criteria: Sequence[Criterion], *, is_rater_mapped: bool) -> RaterLayout | None:
    """Return the layout of a table's rows, which are dicts by heading, or None if they do not hold several raters."""
    keys = keys_by_heading(criteria)
    headings = [heading for heading in dict.fromkeys(heading for row in rows for heading in row) if heading != ITEM]
    named = {heading: key for heading in headings if (key := keys.get(heading) or keys.get(heading_key(heading)))}
    others = {heading_key(heading): heading for heading in reversed(headings)}
    rater = next((others[name] for name in RATER_HEADINGS if name in others and others[name] not in named), "")
    criterion, rating = others.get(CRITERION, ""), others.get(RATING, "")
    if criterion and rating:
        return RaterLayout(rater or RATER, criterion, {rating: ""})
    only_key = criteria[0].key if len(criteria) == 1 else ""
    if rater and (ratings := named or ({rating: only_key} if rating and only_key else {})):
        return RaterLayout(rater, "", ratings) if is_rater_mapped or _has_shared_item(rows, rater) else None
    if named or not (criterion or only_key):
        return None
    readers = list(map(AnswerReader, criteria))
    by_rater = [heading for heading in headings if heading != criterion and _holds_answers(rows, heading, readers)]
    return RaterLayout("", criterion, dict.fromkeys(by_rater, "" if criterion else only_key)) if by_rater[1:] else None


def refuse_long_file(path: Source, headings: Sequence[str], columns: Columns) -> None:
    """Raise if the headings are those of a table with a row for each rating, where one for each item is needed."""
    found, keys = set(map(heading_key, headings)), {heading_key(criterion.key) for criterion in columns.criteria}
    # A spec's own criterion may be named `rating`. Then only `item`, in place of `id`, tells.
    if not found >= {CRITERION, RATING} or (found & keys) - ({RATING} if ITEM in found else set()):
        return
    if found.isdisjoint(RATER_HEADINGS) or found.isdisjoint((ITEM, "id")):
        raise RubricateError(
            f"{path}: seems to have a row for each rating. Name its columns {', '.join(RATER_FIELDS)}."
        )
    remedy = "Give it a row for each id, and a column for each criterion."
    raise RubricateError(f"{path}: has a row for each rating, which only `compare` and `trial` read. {remedy}")


def _has_shared_item(rows: Sequence[Tree], rater: str) -> bool:
    """Return whether some item has rows by two raters."""
    raters = defaultdict[str, set[str]](set)
    for row in (row for row in rows if rater in row):
        raters[as_text(row.get(ITEM))].add(as_text(row[rater]))
    return any(len(names) > 1 for names in raters.values())


def _holds_answers(rows: Sequence[Tree], heading: str, readers: Sequence[AnswerReader]) -> bool:
    """Return whether most of a column's filled cells are answers to some criterion."""
    cells = [row[heading] for row in rows if row.get(heading) is not None and not readers[0].is_missing(row[heading])]
    return 2 * sum(any(reader.accepts(cell) for reader in readers) for cell in cells) > len(cells)
