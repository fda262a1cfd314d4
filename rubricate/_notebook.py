"""Show a result in a line of text, or in a notebook."""

from collections import Counter

from markupsafe import Markup

from engine.domain.outcomes import Entry
from engine.errors import count, shorten
from engine.inputs.cells.values import as_text
from engine.report.tallies import average_score
from engine.report.terminal.printing import number, one_line
from engine.report.tidy import SKIPPED, Tidy
from engine.report.wording.fields import fields_in_view
from engine.scoring.labels import format_remaining_time
from rubricate._held import Held

ROWS_SHOWN = 10
_CHARACTERS_SHOWN = 120
_NOT_SCORED = {"error": "failed", "excluded": "excluded", SKIPPED: "skipped"}


def summary_of(held: Held) -> str:
    """Return a line such as "120 replies by Help desk, 2 failed, mean score 1.42"."""
    edition, rubric = held.edition, held.edition.methodology.spec
    statuses = Counter(row.outcome.status.value if isinstance(row, Entry) else SKIPPED for row in held.rows)
    parts = [f"{count(len(held.rows), rubric.items.singular, rubric.items.plural)} by {one_line(rubric.about.title)}"]
    parts += [f"{statuses[status]:,} {word}" for status, word in _NOT_SCORED.items() if statuses[status]]
    if (average := average_score(edition)) is not None:
        parts.append(f"mean score {number(average)}")
    if edition.clock_reading:
        parts.append(f"{format_remaining_time(edition.clock_reading.remaining_seconds)} on the clock")
    return ", ".join(parts)


def notebook_view(held: Held, first_rows: Tidy) -> str:
    """Return the summary, the fields that the model sees, and the first rows, as HTML."""
    rest = f" The first {ROWS_SHOWN} are shown, and to_pandas() has all." if len(held.rows) > ROWS_SHOWN else ""
    in_view = fields_in_view(held.edition.methodology.shown, held.fields.values())
    return _table_markup([f"{summary_of(held)}.{rest}", in_view], first_rows)


def _table_markup(lines: list[str], tidy: Tidy) -> str:
    """Return some lines and a table as HTML. Every text is escaped, and a notebook does not typeset any of it."""

    def row(tag: str, cells: tuple[object, ...]) -> Markup:
        texts = ("" if cell is None else shorten(one_line(as_text(cell)), _CHARACTERS_SHOWN) for cell in cells)
        each = Markup(f'<{tag} style="text-align: left" dir="auto">{{}}</{tag}>')
        return Markup("<tr>{}</tr>").format(Markup().join(map(each.format, texts)))

    filled = {name: values for name, values in tidy.items() if any(each is not None for each in values)}
    body = Markup().join(row("td", cells) for cells in zip(*filled.values(), strict=True))
    table = Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(row("th", tuple(filled)), body)
    lead = Markup("<br>").join(map(one_line, lines))
    return str(Markup('<div class="tex2jax_ignore mathjax_ignore"><p>{}</p>{}</div>').format(lead, table))
