"""Put a formula into words, either as a general rule or with one item's values filled in."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any

from markupsafe import Markup, escape
from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.expressions import Expression
from engine.expressions.evaluation import FAULTS, Trace, evaluator
from engine.expressions.parsing import parse
from engine.expressions.tree import (
    Binary,
    Call,
    Comparison,
    Conditional,
    ListOf,
    Literal,
    Lookup,
    Name,
    Node,
    Unary,
    path_of,
    valued_name,
)
from engine.report.explanation.terms import Terms, readable_value, term
from engine.report.wording.items import value_label


class _Precedence(IntEnum):
    """How tightly a phrase binds, from loosest to tightest. A phrase that is too loose for its place is bracketed."""

    CHOICE = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    WHOLE = auto()


_OPERATORS = {
    "or": ("or", _Precedence.OR),
    "and": ("and", _Precedence.AND),
    "+": ("+", _Precedence.SUM),
    "-": ("−", _Precedence.SUM),
    "*": ("×", _Precedence.PRODUCT),
    "/": ("÷", _Precedence.PRODUCT),
    "%": ("modulo", _Precedence.PRODUCT),
    "**": ("^", _Precedence.POWER),
}
_RELATIONS = {
    "==": "is",
    "!=": "is not",
    "<": "is below",
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "in": "is in",
    "not in": "is not in",
}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "in": "not in", "not in": "in"}
_FUNCTIONS = {
    "sum": "the sum of",
    "mean": "the mean of",
    "min": "the lowest of",
    "max": "the highest of",
    "len": "the count of",
    "all": "all of",
    "any": "any of",
    "abs": "the size of",
    "ceil": "round up",
    "floor": "round down",
}
_MOST_ENTRIES_FOR_AN_ITEM = 12


class Account(Struct, frozen=True):
    """An explanation of how a value comes about, as HTML."""

    text: Markup
    notes: tuple[Markup, ...] = ()
    """These lines go below the text. They say why a branch was taken, or what a lookup table holds."""


class _Phrase(Struct, frozen=True):
    """A part of a formula in words, with the precedence that decides whether it needs brackets."""

    text: Markup
    precedence: _Precedence = _Precedence.WHOLE

    @property
    def bracketed(self) -> Markup:
        return Markup("({})").format(self.text)

    def within(self, precedence: int) -> Markup:
        """Return the text for a place that needs this precedence, in brackets if the phrase binds more loosely."""
        return self.text if self.precedence >= precedence else self.bracketed


def _binary_phrase(left: _Phrase, operator: str, right: _Phrase) -> _Phrase:
    """Join two phrases with an operator, and bracket each side that needs it.

    Brackets are also added where a reader could be in doubt: round an `and` within an `or`, and round a power's base if
    it has a minus sign or is itself a power.
    """
    sign, precedence = _OPERATORS[operator]
    if precedence is _Precedence.OR:
        sides = [
            side.bracketed if side.precedence is _Precedence.AND else side.within(precedence) for side in (left, right)
        ]
    elif precedence is _Precedence.POWER and (left.precedence is _Precedence.POWER or "−" in left.text):
        sides = [left.bracketed, right.within(precedence + 1)]
    else:
        sides = [left.within(precedence), right.within(precedence + 1)]
    return _Phrase(escape(f" {sign} ").join(sides), precedence)


def formula_account(expression: Expression, terms: Terms, *, is_a_condition: bool = False) -> Account:
    """Return a formula in words, with an item's values if `terms` has them.

    For an item, a branch that was not taken is left out, and a note says why. A formula that tests something begins
    with "whether", unless `is_a_condition` says that the caller puts it in a sentence of its own.
    """
    trace = expression.trace(terms.scope) if terms.scope else None
    root = trace.node if trace else parse(expression.source)
    writer = _FormulaWriter(terms, root, dict(_traced_values(trace)) if trace else {})
    phrase = writer.phrase(root)
    # Without "whether", a test that is false would read as a claim.
    is_a_test = phrase.precedence in (_Precedence.OR, _Precedence.AND, _Precedence.COMPARISON) and not is_a_condition
    text = "whether " + phrase.text if is_a_test else phrase.text
    reasons = dict.fromkeys(writer.reasons)
    because = [Markup("Because {}.").format(Markup("; ").join(reasons))] if reasons else []
    return Account(text, (*because, *dict.fromkeys(writer.table_notes)))


def _traced_values(trace: Trace) -> Iterator[tuple[int, Any]]:
    """Yield the `id()` and the value of every node that was evaluated."""
    yield id(trace.node), trace.value
    for part in trace.parts:
        yield from _traced_values(part)


class _FormulaWriter:
    """Puts the nodes of one formula into words, and collects the notes that go with it."""

    def __init__(self, terms: Terms, root: Node, traced: dict[int, Any]) -> None:
        """Start on the formula `root`. `traced` has the value of each node that was evaluated, by its `id()`."""
        self._terms = terms
        self._root = root
        self._traced = traced
        self.reasons: list[Markup] = []
        self.table_notes: list[Markup] = []

    def phrase(self, node: Node, beside: Criterion | None = None) -> _Phrase:
        """Return a node of the formula in words.

        `beside` is the criterion that the node is compared with, if any. In `tone == "polite"`, it lets the literal be
        shown by that level's label.
        """
        if criterion := self._criterion_of(node):
            return _Phrase(self._terms.answer(criterion))
        if members := self._group_terms(node):
            precedence = _Precedence.CHOICE if len(members) > 1 else _Precedence.WHOLE
            return _Phrase(Markup(", ").join(members.values()), precedence)
        match node:
            case Literal(str(word)) if not beside:
                return _Phrase(escape(f"“{word}”"))
            case Literal(value):
                return _Phrase(escape(readable_value(value, beside)))
            case ListOf():
                listed = [self._list_member(each, beside) for each in node.members]
                return _Phrase(Markup(", ").join(listed), _Precedence.CHOICE)
            case Name() | Lookup() if label := _constant_label(node):
                return self._constant_phrase(node, label, beside)
            case Name(name):
                return _Phrase(self._terms.named(name))
            case Lookup():
                return self._lookup_phrase(node)
            case Call():
                return self._call_phrase(node)
            case Unary("not", operand):
                return _Phrase("not " + self.phrase(operand).within(_Precedence.WHOLE), _Precedence.COMPARISON)
            case Unary(sign, operand):
                return _Phrase(_OPERATORS[sign][0] + self.phrase(operand).within(_Precedence.POWER), _Precedence.SIGN)
            case Binary(left, "//", right):
                quotient = _binary_phrase(self.phrase(left), "/", self.phrase(right))
                return _Phrase(f"{_FUNCTIONS['floor']} " + quotient.bracketed)
            case Binary(left, operator, right):
                return _binary_phrase(self.phrase(left), operator, self.phrase(right))
            case Comparison():
                return self._comparison_phrase(node)
            case Conditional():
                return self._conditional_phrase(node)

    def _list_member(self, node: Node, beside: Criterion | None = None) -> Markup:
        """Return a node in words for use in a list, bracketed if it is itself a list, a lookup or an if-else."""
        return self.phrase(node, beside).within(_Precedence.OR)

    def _criterion_of(self, node: Node) -> Criterion | None:
        """Return the criterion that a node names, as `key` or `group.key`, or else None."""
        match path_of(node):
            case (str(name),):
                return self._terms.criterion(name)
            case (group, str(key)) if (found := self._terms.scoring.by_key.get(key)) and found.group == group:
                return found
        return None

    def _group_terms(self, node: Node) -> dict[str, Markup]:
        """Return each member criterion's term by key, if the node is a group's name or `value(group)`, or else {}."""
        valued = valued_name(node)
        group = valued or (node.name if isinstance(node, Name) else None)
        worded = self._terms.level_value if valued else self._terms.answer
        return {each.key: worded(each) for each in self._terms.scoring.criteria if each.group == group}

    def _known_value(self, node: Node) -> Any:
        """Return a node's value if it was evaluated for the item or depends on constants alone, or else None."""
        if id(node) in self._traced:
            return self._traced[id(node)]
        try:
            return evaluator(node)({"scoring": self._terms.scoring.constants})
        except FAULTS:
            return None

    def _constant_phrase(self, node: Node, label: str, beside: Criterion | None) -> _Phrase:
        """Return one of the spec's constants in words: its label, and its value if that is known."""
        value = self._known_value(node)
        if isinstance(value, dict | list):
            return _Phrase(escape(f"{label} ({readable_value(value, beside)})"))
        return _Phrase(term(label, None if value is None else readable_value(value, beside)))

    def _lookup_phrase(self, node: Lookup) -> _Phrase:
        """Return a lookup in words: `t[a][b]` reads "the entry for a and b in t".

        If `t` is one of the spec's constants, also add a note that lists it, except for an item's lookup by several
        keys.
        """
        table, keys = node.table, [node.key]
        while isinstance(table, Lookup) and not path_of(table):
            keys.insert(0, table.key)
            table = table.table
        label = _constant_label(table)
        name = f"the table “{label}”" if label else self.phrase(table).within(_Precedence.WHOLE)
        text = Markup("the entry for {} in {}").format(Markup(" and ").join(map(self._list_member, keys)), name)
        if label and (len(keys) == 1 or not self._terms.scope):
            self._note_table(label, table, keys[0])
        return _Phrase(text + self._result_suffix(node), _Precedence.CHOICE)

    def _result_suffix(self, node: Node) -> Markup:
        """Return ": value" to follow a node that was evaluated.

        The whole formula gets none, because its value is already shown beside it.
        """
        is_shown = id(node) in self._traced and node is not self._root
        return Markup(": <b>{}</b>").format(readable_value(self._traced[id(node)])) if is_shown else Markup()

    def _note_table(self, label: str, table: Node, key: Node) -> None:
        """Add a note that lists a constant dict or list, with the member that `key` selects in bold.

        No note is added if the constant's value is unknown, or if it is too long for an item's card.
        """
        found, chosen = self._known_value(table), self._known_value(key)
        entries = dict(enumerate(found)) if isinstance(found, list) else found
        if not isinstance(entries, dict) or (self._terms.scope and len(entries) > _MOST_ENTRIES_FOR_AN_ITEM):
            return
        criterion = self._criterion_of(key)
        cells = [
            Markup("<b>{}</b>" if name == chosen else "{}").format(readable_value({name: value}, criterion))
            for name, value in entries.items()
        ]
        self.table_notes.append(Markup("{}: {}").format(label, Markup(", ").join(cells)))

    def _call_phrase(self, node: Call) -> _Phrase:
        """Return a function call in words. A sum over a group, weighted or not, is spelt out term by term."""
        match node:
            case Call("value", [argument]) if criterion := self._criterion_of(argument):
                return _Phrase(self._terms.level_value(criterion))
            case Call("sum", [group]) if members := self._group_terms(group):
                return _Phrase(Markup(" + ").join(members.values()), _Precedence.SUM)
            case Call("weighted", [group, table]) if products := self._weighted_terms(group, table):
                return _Phrase(Markup(" + ").join(products), _Precedence.SUM)
            case Call("get", [table, key, otherwise]):
                entry = self._lookup_phrase(Lookup(table, key)).text
                text = Markup("{}, or else {}").format(entry, self._list_member(otherwise))
                return _Phrase(text + self._result_suffix(node), _Precedence.CHOICE)
            case Call(_, [argument], ()):
                inside = self.phrase(argument).text
            case _:
                named = [f"{name}: " + self._list_member(argument) for name, argument in node.named_arguments]
                inside = Markup(", ").join([*map(self._list_member, node.arguments), *named])
        return _Phrase(Markup("{} ({})").format(_FUNCTIONS.get(node.function, node.function), inside))

    def _weighted_terms(self, group: Node, table: Node) -> list[Markup]:
        """Return each criterion of a group times its weight, in words, or nothing if a weight is unknown."""
        members, weights = self._group_terms(group), self._known_value(table)
        is_known = isinstance(weights, dict) and set(members) <= set(weights)
        return [member + f" × {readable_value(weights[key])}" for key, member in members.items()] if is_known else []

    def _comparison_phrase(self, node: Comparison) -> _Phrase:
        """Return a comparison in words. A chain reads "A is below B, which is below C"."""
        sides = [node.first, *(side for _, side in node.links)]
        criterion = next(filter(None, map(self._criterion_of, sides)), None)
        worded = [self.phrase(side, criterion).within(_Precedence.SUM) for side in sides]
        links = [f" {_RELATIONS[sign]} " + side for (sign, _), side in zip(node.links, worded[1:], strict=True)]
        return _Phrase(worded[0] + Markup(", which").join(links), _Precedence.COMPARISON)

    def _conditional_phrase(self, node: Conditional) -> _Phrase:
        """Return an if-else in words. For an item, return only the branch that was taken, and note the reason."""
        if id(node) not in self._traced:
            parts = self._list_member(node.then), self._list_member(node.condition), self.phrase(node.otherwise).text
            return _Phrase(Markup("{} if {}; otherwise {}").format(*parts), _Precedence.CHOICE)
        self.reasons.extend([self._condition_as_fact(part) for part in self._deciding_conditions(node.condition)])
        return self.phrase(node.then if self._known_value(node.condition) else node.otherwise)

    def _deciding_conditions(self, condition: Node) -> list[Node]:
        """Return the operands, inside any `and`, `or` and `not`, that decided whether a condition held.

        For `a and b`, that is both if it held, and otherwise the first one that was false.
        """
        match condition:
            case Unary("not", operand):
                return self._deciding_conditions(operand)
            case Binary(left, "and" | "or", right):
                tried = [side for side in (left, right) if id(side) in self._traced]
                holds = bool(self._known_value(condition))
                agreeing = [side for side in tried if bool(self._known_value(side)) == holds]
                return [part for side in agreeing for part in self._deciding_conditions(side)]
        return [condition]

    def _condition_as_fact(self, condition: Node) -> Markup:
        """Return a true statement about the item: the condition if it held, and otherwise its opposite."""
        holds = bool(self._known_value(condition))
        match condition:
            case Comparison(left, [(sign, right)]):
                sign = sign if holds else _OPPOSITES[sign]
                if sign in ("==", "!=") and isinstance(right, Literal) and (criterion := self._criterion_of(left)):
                    answer = term(f"{criterion.label} is", readable_value(self._known_value(left), criterion))
                    return answer if sign == "==" else answer + f", not {readable_value(right.value, criterion)}"
                return self._comparison_phrase(Comparison(left, ((sign, right),))).text
            case Name(name):
                value = readable_value(self._known_value(condition), self._criterion_of(condition))
                return term(f"{self._terms.label(name)} is", value)
            case Lookup():
                return self.phrase(condition).text
        phrase = self.phrase(condition)
        return phrase.text if holds else "it is not so that " + phrase.within(_Precedence.COMPARISON)


def _constant_label(node: Node) -> str:
    """Return the label of a constant, such as "Weights" for `scoring.weights`, or "" for any other node."""
    path = path_of(node) or ()
    steps = [step if isinstance(step, str) and not step[:1].isdigit() else f"[{step}]" for step in path[1:] or path]
    return value_label(" ".join(steps)) if path[:1] == ("scoring",) else ""
