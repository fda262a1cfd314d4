"""Lay out an item's fields as HTML: texts, conversations, lists and records. The page and the review both use this."""

import json
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from engine.domain.conversations import Message, ToolCall, ToolResult, messages_in
from engine.errors import count, shorten
from engine.inputs.cells.values import as_written
from engine.report.evidence.prose import markdown_markup, text_markup
from engine.report.evidence.values import is_passage
from engine.report.wording.items import field_label
from engine.trees import Tree, is_empty, scalars

_LONG = 2_000
"""On the page, a value with more characters than this is folded."""
_PREVIEW = 240
_FEWEST_TURNS_FOLDED = 3


def fields_markup(fields: Tree, *, folds: bool) -> Markup:
    """Return the fields that are not empty: first the texts and conversations, and then a list of the other values.

    With `folds`, long values and the middle of a long conversation are folded away. Nothing is ever cut.
    """
    writer = _Writer(folds)
    values = [(field_label(name), as_written(value)) for name, value in fields.items() if not is_empty(value)]
    passage = Markup('<div class="passage" dir="auto"><b class="lead">{}</b> {}</div>')
    markup = _joined(passage.format(label, writer.field(value)) for label, value in values if is_passage(value))
    if others := [(label, writer.field(value)) for label, value in values if not is_passage(value)]:
        markup += Markup('<div class="particulars">{}</div>').format(_record(others))
    return markup


class _Writer:
    """Writes values as HTML."""

    def __init__(self, folds: bool) -> None:
        self._folds = folds

    def field(self, value: Any) -> Markup:
        """Return a field's value. A conversation folds its own parts, and any other long value is folded whole."""
        if messages := messages_in(value):
            return self._conversation(messages)
        return self._folded_if_long(self._value(value, opens_conversations=True), value)

    def _value(self, value: Any, *, opens_conversations: bool) -> Markup:
        """Return a text, a list or a record. Within a message, no value may look like further turns."""
        if opens_conversations and (messages := messages_in(value)):
            return _Writer(folds=False)._conversation(messages)
        if isinstance(value, dict) and value:
            return _record(
                (key, self._value(part, opens_conversations=opens_conversations)) for key, part in value.items()
            )
        if isinstance(value, list) and value:
            members = (self._value(each, opens_conversations=opens_conversations) for each in value)
            return Markup('<ul class="list">{}</ul>').format(_joined(map(Markup("<li>{}</li>").format, members)))
        return text_markup(_as_text(value))

    def _folded_if_long(self, markup: Markup, value: Any) -> Markup:
        """Return a value's markup, or, if it is long, a fold that shows how it begins."""
        text = value if isinstance(value, str) else " ".join(map(_as_text, scalars(value)))
        if not self._folds or len(text) <= _LONG:
            return markup
        fold = Markup('<details class="long"><summary data-preview="{}"><u>All {}</u></summary>{}</details>')
        return fold.format(shorten(text, _PREVIEW), count(len(text), "character"), markup)

    def _conversation(self, messages: list[Message]) -> Markup:
        """Return numbered turns. When folding, the opening and the assistant's last answer stay in view."""
        exchanges = _exchanges(messages)
        turns = [self._turn(message, results) for message, results in exchanges]
        speakers = [message for message, _ in exchanges]
        start = 1 + next(
            (at for at, each in enumerate(speakers) if not (each.is_instruction or each.is_by_assistant)), 0
        )
        end = max(
            (at for at, each in enumerate(speakers) if each.is_by_assistant and _has_text(each)), default=len(turns) - 1
        )
        if self._folds and end - start >= _FEWEST_TURNS_FOLDED:
            fold = Markup('<details class="middle"><summary>Turns {} to {}</summary>{}</details>')
            turns[start:end] = [
                fold.format(speakers[start].number, speakers[end].number - 1, _joined(turns[start:end]))
            ]
        return Markup('<div class="conversation">{}</div>').format(_joined(turns))

    def _turn(self, message: Message, results: list[tuple[Message, ToolResult]]) -> Markup:
        """Return one turn, with each of its tool calls folded together with its results."""
        said = _joined(self._part(part, message, results) for part in message.parts)
        if message.other_keys:
            said += self._value(message.other_keys, opens_conversations=False)
        turn = Markup('<div class="turn{}">{}<div class="said" dir="auto">{}</div></div>')
        return turn.format(" answering" if message.is_by_assistant else "", _speaker(message), said or _NOTHING)

    def _part(self, part: Any, message: Message, results: list[tuple[Message, ToolResult]]) -> Markup:
        """Return one part of a message. Long instructions are always folded, since most items share them."""
        if isinstance(part, str):
            writer = _Writer(folds=True) if message.is_instruction else self
            return writer._folded_if_long(markdown_markup(part), part)
        if isinstance(part, ToolResult):
            return Markup('<details class="tool"><summary>Result</summary>{}</details>').format(_code(part.content))
        if isinstance(part, ToolCall):
            answers = (self._result(holder, result, part) for holder, result in results if result.call_id == part.id)
            fold = Markup('<details class="tool"><summary>Calls <code>{}</code></summary>{}{}</details>')
            return fold.format(part.name, _code(part.arguments), _joined(answers))
        return self._folded_if_long(self._value(part, opens_conversations=False), part)

    def _result(self, holder: Message, result: ToolResult, call: ToolCall) -> Markup:
        """Return a call's result under the number of the turn that held it."""
        others = {key: value for key, value in holder.other_keys.items() if (key, value) != ("name", call.name)}
        rest = self._value(others, opens_conversations=False) if others else ""
        return Markup('<p class="byline">Result, in turn {}</p>{}{}').format(holder.number, _code(result.content), rest)


_NOTHING = Markup('<p class="byline">This turn is empty.</p>')


def _exchanges(messages: list[Message]) -> list[tuple[Message, list[tuple[Message, ToolResult]]]]:
    """Return each turn with the results of its tool calls, which then are no turns of their own.

    Only results that come straight after the calls are taken, so that nothing is shown out of its order.
    """
    exchanges: list[tuple[Message, list[tuple[Message, ToolResult]]]] = []
    for message in messages:
        call_ids = [part.id for part in exchanges[-1][0].parts if isinstance(part, ToolCall)] if exchanges else []
        if message.holds_only_results and all(call_ids.count(result.call_id) == 1 for result in message.parts):
            exchanges[-1][1].extend((message, result) for result in message.parts)
        else:
            exchanges.append((message, []))
    return exchanges


def _has_text(message: Message) -> bool:
    return any(isinstance(part, str) for part in message.parts)


def _speaker(message: Message) -> Markup:
    return Markup('<p class="speaker"><b>{}</b> <bdi>{}</bdi></p>').format(message.number, message.speaker)


def _record(rows: Iterable[tuple[str, Markup]]) -> Markup:
    """Return a list of named values."""
    row = Markup("<li><b>{}:</b> {}</li>")
    return Markup('<ul class="record">{}</ul>').format(_joined(row.format(*each) for each in rows))


def _code(value: Any) -> Markup:
    """Return a tool's arguments or result in monospace. A text is left exactly as it is."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    return Markup("<pre><code>{}</code></pre>").format(text or " ")


def _as_text(value: Any) -> str:
    """Return a text as it is, and any other plain or empty value as JSON writes it."""
    return value if isinstance(value, str) else json.dumps(value)


def _joined(pieces: Iterable[Markup]) -> Markup:
    return Markup("\n").join(pieces)
