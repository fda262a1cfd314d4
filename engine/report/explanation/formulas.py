"""A formula in words: as a rule, or with one item's values put in."""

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
from engine.report.explanation.terms import Terms, shown, term
from engine.report.wording.items import value_label


class _Grip(IntEnum):
    """How tightly a phrase holds together. One that is looser than its place needs brackets."""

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
    "or": ("or", _Grip.OR),
    "and": ("and", _Grip.AND),
    "+": ("+", _Grip.SUM),
    "-": ("−", _Grip.SUM),
    "*": ("×", _Grip.PRODUCT),
    "/": ("÷", _Grip.PRODUCT),
    "%": ("modulo", _Grip.PRODUCT),
    "**": ("^", _Grip.POWER),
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
_ENTRIES_BESIDE_AN_ITEM = 12


class Account(Struct, frozen=True):
    """How a value comes about."""

    text: Markup
    notes: tuple[Markup, ...] = ()


class _Phrase(Struct, frozen=True):
    text: Markup
    grip: _Grip = _Grip.WHOLE

    @property
    def bracketed(self) -> Markup:
        return Markup("({})").format(self.text)

    def within(self, grip: int) -> Markup:
        return self.text if self.grip >= grip else self.bracketed


def _joined(left: _Phrase, operator: str, right: _Phrase) -> _Phrase:
    """Brackets also stand where a reader could be in doubt: round an `and` within an `or`, and a negative base."""
    sign, grip = _OPERATORS[operator]
    if grip is _Grip.OR:
        sides = [side.bracketed if side.grip is _Grip.AND else side.within(grip) for side in (left, right)]
    elif grip is _Grip.POWER and (left.grip is _Grip.POWER or "−" in left.text):
        sides = [left.bracketed, right.within(grip + 1)]
    else:
        sides = [left.within(grip), right.within(grip + 1)]
    return _Phrase(escape(f" {sign} ").join(sides), grip)


def formula_account(expression: Expression, terms: Terms, *, is_a_condition: bool = False) -> Account:
    """For an item, a branch that was not taken is left out, and a note says why."""
    trace = expression.trace(terms.scope) if terms.scope else None
    root = trace.node if trace else parse(expression.source)
    wording = _Wording(terms, root, dict(_values_in(trace)) if trace else {})
    phrase = wording.phrase(root)
    # Or one that is false would read as a claim.
    is_a_test = phrase.grip in (_Grip.OR, _Grip.AND, _Grip.COMPARISON) and not is_a_condition
    text = "whether " + phrase.text if is_a_test else phrase.text
    reasons = dict.fromkeys(wording.reasons)
    because = [Markup("Because {}.").format(Markup("; ").join(reasons))] if reasons else []
    return Account(text, (*because, *dict.fromkeys(wording.tables)))


def _values_in(trace: Trace) -> Iterator[tuple[int, Any]]:
    yield id(trace.node), trace.value
    for part in trace.parts:
        yield from _values_in(part)


class _Wording:
    """Good for one formula."""

    def __init__(self, terms: Terms, root: Node, traced: dict[int, Any]) -> None:
        """`traced` has the value of each node that was worked out, by its id."""
        self._terms = terms
        self._root = root
        self._traced = traced
        self.reasons: list[Markup] = []
        self.tables: list[Markup] = []

    def phrase(self, node: Node, beside: Criterion | None = None) -> _Phrase:
        """A word that stands `beside` a criterion is one of its levels."""
        if criterion := self._criterion(node):
            return _Phrase(self._terms.answer(criterion))
        if members := self._members(node):
            return _Phrase(Markup(", ").join(members.values()), _Grip.CHOICE if len(members) > 1 else _Grip.WHOLE)
        match node:
            case Literal(value):
                return _Phrase(escape(shown(value, beside) if beside or not isinstance(value, str) else f"“{value}”"))
            case ListOf():
                return _Phrase(Markup(", ").join([self._member(each, beside) for each in node.members]), _Grip.CHOICE)
            case Name() | Lookup() if label := _constant_label(node):
                return self._constant(node, label, beside)
            case Name(name):
                return _Phrase(self._terms.named(name))
            case Lookup():
                return self._entry(node)
            case Call():
                return self._call(node)
            case Unary("not", operand):
                return _Phrase("not " + self.phrase(operand).within(_Grip.WHOLE), _Grip.COMPARISON)
            case Unary(sign, operand):
                return _Phrase(_OPERATORS[sign][0] + self.phrase(operand).within(_Grip.POWER), _Grip.SIGN)
            case Binary(left, "//", right):
                return _Phrase(
                    f"{_FUNCTIONS['floor']} " + _joined(self.phrase(left), "/", self.phrase(right)).bracketed
                )
            case Binary(left, operator, right):
                return _joined(self.phrase(left), operator, self.phrase(right))
            case Comparison():
                return self._comparison(node)
            case Conditional():
                return self._choice(node)

    def _member(self, node: Node, beside: Criterion | None = None) -> Markup:
        return self.phrase(node, beside).within(_Grip.OR)

    def _criterion(self, node: Node) -> Criterion | None:
        match path_of(node):
            case (str(name),):
                return self._terms.criterion(name)
            case (group, str(key)) if (found := self._terms.scoring.by_key.get(key)) and found.group == group:
                return found
        return None

    def _members(self, node: Node) -> dict[str, Markup]:
        """By key, the terms of a group or of `value(group)`. Empty for anything else."""
        valued = valued_name(node)
        group = valued or (node.name if isinstance(node, Name) else None)
        worded = self._terms.level_value if valued else self._terms.answer
        return {each.key: worded(each) for each in self._terms.scoring.criteria if each.group == group}

    def _known(self, node: Node) -> Any:
        """Its value, if it was worked out or needs no answer. Otherwise None."""
        if id(node) in self._traced:
            return self._traced[id(node)]
        try:
            return evaluator(node)({"scoring": self._terms.scoring.constants})
        except FAULTS:
            return None

    def _constant(self, node: Node, label: str, beside: Criterion | None) -> _Phrase:
        value = self._known(node)
        if isinstance(value, dict | list):
            return _Phrase(escape(f"{label} ({shown(value, beside)})"))
        return _Phrase(term(label, None if value is None else shown(value, beside)))

    def _entry(self, node: Lookup) -> _Phrase:
        """`table[a][b]` is one entry, for a and b."""
        table, keys = node.table, [node.key]
        while isinstance(table, Lookup) and not path_of(table):
            keys.insert(0, table.key)
            table = table.table
        label = _constant_label(table)
        name = f"the table “{label}”" if label else self.phrase(table).within(_Grip.WHOLE)
        text = Markup("the entry for {} in {}").format(Markup(" and ").join(map(self._member, keys)), name)
        if label and (len(keys) == 1 or not self._terms.scope):
            self._note_table(label, table, keys[0])
        return _Phrase(text + self._result(node), _Grip.CHOICE)

    def _result(self, node: Node) -> Markup:
        """The whole formula's stands beside it already."""
        is_shown = id(node) in self._traced and node is not self._root
        return Markup(": <b>{}</b>").format(shown(self._traced[id(node)])) if is_shown else Markup()

    def _note_table(self, label: str, table: Node, key: Node) -> None:
        """Its entries, with the one that applied in bold."""
        found, chosen = self._known(table), self._known(key)
        entries = dict(enumerate(found)) if isinstance(found, list) else found
        if not isinstance(entries, dict) or (self._terms.scope and len(entries) > _ENTRIES_BESIDE_AN_ITEM):
            return
        cells = [
            Markup("<b>{}</b>" if name == chosen else "{}").format(shown({name: value}, self._criterion(key)))
            for name, value in entries.items()
        ]
        self.tables.append(Markup("{}: {}").format(label, Markup(", ").join(cells)))

    def _call(self, node: Call) -> _Phrase:
        match node:
            case Call("value", [argument]) if criterion := self._criterion(argument):
                return _Phrase(self._terms.level_value(criterion))
            case Call("sum", [group]) if members := self._members(group):
                return _Phrase(Markup(" + ").join(members.values()), _Grip.SUM)
            case Call("weighted", [group, table]) if products := self._products(group, table):
                return _Phrase(Markup(" + ").join(products), _Grip.SUM)
            case Call("get", [table, key, otherwise]):
                text = Markup("{}, or else {}").format(self._entry(Lookup(table, key)).text, self._member(otherwise))
                return _Phrase(text + self._result(node), _Grip.CHOICE)
            case Call(_, [argument], ()):
                inside = self.phrase(argument).text
            case _:
                named = [f"{name}: " + self._member(argument) for name, argument in node.named_arguments]
                inside = Markup(", ").join([*map(self._member, node.arguments), *named])
        return _Phrase(Markup("{} ({})").format(_FUNCTIONS.get(node.function, node.function), inside))

    def _products(self, group: Node, table: Node) -> list[Markup]:
        """Empty unless the weights are known."""
        members, weights = self._members(group), self._known(table)
        is_known = isinstance(weights, dict) and set(members) <= set(weights)
        return [member + f" × {shown(weights[key])}" for key, member in members.items()] if is_known else []

    def _comparison(self, node: Comparison) -> _Phrase:
        sides = [node.first, *(side for _, side in node.links)]
        criterion = next(filter(None, map(self._criterion, sides)), None)
        worded = [self.phrase(side, criterion).within(_Grip.SUM) for side in sides]
        links = [f" {_RELATIONS[sign]} " + side for (sign, _), side in zip(node.links, worded[1:], strict=True)]
        return _Phrase(worded[0] + Markup(", which").join(links), _Grip.COMPARISON)

    def _choice(self, node: Conditional) -> _Phrase:
        if id(node) not in self._traced:
            parts = self._member(node.then), self._member(node.condition), self.phrase(node.otherwise).text
            return _Phrase(Markup("{} if {}; otherwise {}").format(*parts), _Grip.CHOICE)
        self.reasons.extend([self._fact(part) for part in self._deciding(node.condition)])
        return self.phrase(node.then if self._known(node.condition) else node.otherwise)

    def _deciding(self, condition: Node) -> list[Node]:
        """The simple conditions that settled it."""
        match condition:
            case Unary("not", operand):
                return self._deciding(operand)
            case Binary(left, "and" | "or", right):
                tried = [side for side in (left, right) if id(side) in self._traced]
                agreeing = [side for side in tried if bool(self._known(side)) == bool(self._known(condition))]
                return [part for side in agreeing for part in self._deciding(side)]
        return [condition]

    def _fact(self, condition: Node) -> Markup:
        """What is so, whichever way it went."""
        holds = bool(self._known(condition))
        match condition:
            case Comparison(left, [(sign, right)]):
                sign = sign if holds else _OPPOSITES[sign]
                if sign in ("==", "!=") and isinstance(right, Literal) and (criterion := self._criterion(left)):
                    answer = term(f"{criterion.label} is", shown(self._known(left), criterion))
                    return answer if sign == "==" else answer + f", not {shown(right.value, criterion)}"
                return self._comparison(Comparison(left, ((sign, right),))).text
            case Name(name):
                return term(f"{self._terms.label(name)} is", shown(self._known(condition), self._criterion(condition)))
            case Lookup():
                return self.phrase(condition).text
        phrase = self.phrase(condition)
        return phrase.text if holds else "it is not so that " + phrase.within(_Grip.COMPARISON)


def _constant_label(node: Node) -> str:
    """Empty for anything but a fixed path into `scoring`."""
    path = path_of(node) or ()
    steps = [step if isinstance(step, str) and not step[:1].isdigit() else f"[{step}]" for step in path[1:] or path]
    return value_label(" ".join(steps)) if path[:1] == ("scoring",) else ""
