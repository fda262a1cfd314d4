"""An expression over diagrams. The ordinary evaluator gives each leaf, so the two cannot disagree on a value.

Groups, lists, sums and multi-selects stay in pieces where they can. Whole, they have a leaf a combination.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeAlias

from engine.diagrams.store import FAILED, FALSE, Diagram, DiagramStore, required
from engine.diagrams.sums import Sum, as_terms
from engine.expressions.evaluation import arithmetic, evaluator_from_parts
from engine.expressions.functions import FUNCTIONS
from engine.expressions.limits import bounded_length
from engine.expressions.tree import (
    VALUE_OF,
    Binary,
    Call,
    Comparison,
    Conditional,
    ListOf,
    Lookup,
    Name,
    Node,
    Unary,
    children,
    valued_name,
)


@dataclass(frozen=True)
class Selection:
    """A multi-select's answer."""

    abstention: Diagram
    """Its leaves are None where levels were chosen, or else the word that stands in their place."""
    chosen: Mapping[int | str, Diagram]


Lifted: TypeAlias = Diagram | Sum | Selection | list["Lifted"] | dict[str, "Lifted"]

_MAX_TERMS = 1_000
_ROUNDINGS = ("round", "ceil", "floor", "min", "max")


class Lifter:
    def __init__(self, store: DiagramStore, scope: Mapping[str, Any]) -> None:
        """`scope` has a Lifted for each name, and under VALUE_OF the same function as an ordinary scope."""
        self._store = store
        self._scope = scope

    def lift(self, node: Node) -> Lifted:
        if isinstance(node, Name):
            found: Lifted = self._scope[node.name]
            return found
        parts = list(map(self.lift, children(node)))
        in_pieces = self._in_pieces(node, parts)
        return self._leaf_by_leaf(node, parts) if in_pieces is None else in_pieces

    def whole(self, value: Lifted) -> Diagram:
        store = self._store
        match value:
            case Sum():
                return value.diagram
            case Selection(abstention, chosen):
                return store.apply(partial(_listed, list(chosen)), abstention, *chosen.values())
            case list():
                return store.apply(lambda *members: bounded_length(list(members)), *map(self.whole, value))
            case dict():
                parts = map(self.whole, value.values())
                return store.apply(lambda *members: dict(zip(value, members, strict=True)), *parts)
        return value

    def truth(self, value: Lifted) -> Diagram:
        if isinstance(value, Selection):
            return self._unless_abstaining(value, reduce(self._store.either, value.chosen.values()))
        return self._store.apply(bool, self.whole(value))

    def _leaf_by_leaf(self, node: Node, parts: Sequence[Lifted]) -> Diagram:
        evaluate = _on_values(node)
        return self._store.leaf_by_leaf(lambda *values: evaluate(values), *map(self.whole, parts))

    def _in_pieces(self, node: Node, parts: list[Lifted]) -> Lifted | None:
        """None where there is no short cut."""
        store = self._store
        match node, parts:
            case ListOf(), _ if not all(map(self._is_constant, parts)):
                return parts
            case Lookup(), [dict() as table, int() as key] if self._is_constant(key) and self._is_sound(table):
                return table.get(store.contents[key], FAILED) if isinstance(store.contents[key], str) else None
            case Conditional(), [then, condition, otherwise]:
                return store.choose(self.truth(condition), self.whole(then), self.whole(otherwise))
            case Binary(operator="and"), [left, right]:
                return store.choose(self.truth(left), self.whole(right), self.whole(left))
            case Binary(operator="or"), [left, right]:
                return store.choose(self.truth(left), self.whole(left), self.whole(right))
            case Binary(operator=sign), [left, right]:
                return self._arithmetic(left, sign, right)
            case Unary(operator="-"), [Sum() as total]:
                return self._scaled(total, "*", store.leaf(-1))
            case Unary(operator="not"), [Selection() as selection]:
                return store.apply(lambda is_true: not is_true, self.truth(selection))
            case Comparison(links=[(sign, _)]), [left, right]:
                return self._selection_test(left, sign, right)
            case Call(), [answer] if name := valued_name(node):
                return self._level_value(name, answer)
            case Call(named_arguments=()) as call, _:
                return self._call(call, parts)
        return None

    def _arithmetic(self, left: Lifted, sign: str, right: Lifted) -> Lifted | None:
        if sign == "+":
            return self._sum([left, right])
        if sign == "-":
            negated = self._scaled(right, "*", self._store.leaf(-1))
            return None if negated is None else self._sum([left, negated])
        if sign == "*" and isinstance(right, Sum):
            left, right = right, left
        if sign in ("*", "/") and isinstance(left, Sum) and self._is_constant(right):
            return self._scaled(left, sign, self.whole(right))
        return None

    def _terms(self, parts: Sequence[Lifted]) -> tuple[Diagram, ...] | None:
        terms: list[Diagram] = []
        for part in parts:
            terms += part.terms if isinstance(part, Sum) and not part.finish else [self.whole(part)]
        if len(terms) > _MAX_TERMS:  # a sum that is added to itself doubles them
            terms = list(map(self.whole, parts))
        return as_terms(self._store, terms)

    def _sum(self, parts: Sequence[Lifted]) -> Lifted | None:
        if not (terms := self._terms(parts)):
            return None
        total = Sum(self._store, terms)
        return total.diagram if all(map(self._is_constant, terms)) else total

    def _scaled(self, value: Lifted, sign: str, factor: Diagram) -> Lifted | None:
        if not (terms := self._terms([value])):
            return None
        return self._sum([self._store.apply(lambda a, b: arithmetic(a, sign, b), term, factor) for term in terms])

    def _call(self, call: Call, parts: list[Lifted]) -> Lifted | None:
        store, function = self._store, FUNCTIONS[call.function]
        match call.function, parts:
            case "len", [Selection() as selection]:
                return self._sum([self._unless_abstaining(selection, FALSE), *selection.chosen.values()])
            case "weighted", [dict() as group, weights]:
                shares = [partial(_weighted_share, key) for key in group]
                pairs = zip(shares, group.values(), strict=True)
                return self._sum([store.apply(share, self.whole(part), self.whole(weights)) for share, part in pairs])
            case name, [dict() | list() as group]:
                return self._over_members(name, list(group.values()) if isinstance(group, dict) else group)
            case name, _ if name in _ROUNDINGS and (rounded := self._rounded(function, parts)):
                return rounded
            case "min" | "max", [_, _, *_]:
                return self._over_members(call.function, parts)
        return None

    def _over_members(self, name: str, members: list[Lifted]) -> Lifted | None:
        store, function = self._store, FUNCTIONS[name]
        if name == "len" and self._is_sound(members):
            return store.leaf(len(members))
        if name in ("sum", "mean"):
            total = self._sum(members)
            return total if name == "sum" or total is None else self._scaled(total, "/", store.leaf(len(members)))
        if name in ("min", "max"):
            return reduce(partial(store.apply, function), map(self.whole, members))
        if name in ("all", "any"):
            diagrams = list(map(self.whole, members))
            found = reduce(store.both if name == "all" else store.either, map(self.truth, diagrams))
            return store.choose(reduce(store.either, map(store.failing, diagrams)), FAILED, found)
        return None

    def _rounded(self, function: Callable[..., Any], parts: list[Lifted]) -> Sum | None:
        """A sum that is rounded, or held to a limit, still never falls as its total rises."""
        varying = [index for index, part in enumerate(parts) if not self._is_constant(part)]
        if len(varying) != 1 or not isinstance(total := parts[varying[0]], Sum):
            return None
        if varying != [0] and function not in (FUNCTIONS["min"], FUNCTIONS["max"]):
            return None
        constants = [None if part is total else self._store.contents[self.whole(part)] for part in parts]

        def rounded(value: Any) -> Any:
            return function(*constants[: varying[0]], value, *constants[varying[0] + 1 :])

        is_numeric = all(
            part is total or type(each) in (int, Fraction) for part, each in zip(parts, constants, strict=True)
        )
        if not is_numeric or self._store.apply(rounded, self._store.leaf(0)) == FAILED:
            return None
        return replace(total, finish=(*total.finish, rounded))

    def _level_value(self, name: str, answer: Lifted) -> Lifted:
        value_of = partial(self._scope[VALUE_OF], name)
        if isinstance(answer, dict):
            return {key: self._level_value(key, part) for key, part in answer.items()}
        if isinstance(answer, Selection):
            shares = [
                self._store.choose(is_chosen, self._store.apply(value_of, self._store.leaf([key])), FALSE)
                for key, is_chosen in answer.chosen.items()
            ]
            if (total := self._sum([self._unless_abstaining(answer, FALSE), *shares])) is not None:
                return total
        return self._store.apply(value_of, self.whole(answer))

    def _selection_test(self, left: Lifted, sign: str, right: Lifted) -> Diagram | None:
        store = self._store
        selection, other = (right, left) if isinstance(right, Selection) else (left, right)
        if not (isinstance(selection, Selection) and self._is_constant(other)):
            return None
        if type(key := store.contents[self.whole(other)]) not in (int, str):
            return None
        if sign in ("==", "!="):
            return store.apply(lambda word: (word == key) == (sign == "=="), selection.abstention)
        if sign in ("in", "not in") and selection is right:
            is_chosen = self._unless_abstaining(selection, selection.chosen.get(key, FALSE))
            return store.apply(lambda is_in: is_in == (sign == "in"), is_chosen)
        return None

    def _unless_abstaining(self, selection: Selection, value: Diagram) -> Diagram:
        return self._store.choose(self._store.apply(lambda word: word is None, selection.abstention), value, FAILED)

    def _is_constant(self, value: Lifted) -> bool:
        return isinstance(value, int) and self._store.is_leaf(value)

    def _is_sound(self, value: Lifted) -> bool:
        """No part of it can fail."""
        if isinstance(value, dict | list):
            return all(map(self._is_sound, value.values() if isinstance(value, dict) else value))
        return isinstance(value, Selection) or not self._store.can_fail(self.whole(value))


def _on_values(node: Node) -> Callable[[Sequence[Any]], Any]:
    """The node's evaluator, which takes its children's values in place of a scope."""
    places = {id(child): place for place, child in enumerate(children(node))}
    return evaluator_from_parts(node, lambda child: lambda values: required(values[places[id(child)]]))


def _listed(keys: list[int | str], abstention: Any, *are_chosen: bool) -> Any:
    chosen = [key for key, is_chosen in zip(keys, are_chosen, strict=True) if is_chosen]
    return chosen if abstention is None else abstention


def _weighted_share(key: str, value: Any, weights: Any) -> Any:
    return FUNCTIONS["weighted"]({key: value}, weights)
