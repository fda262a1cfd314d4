"""A Jinja sandbox that counts a template's steps, and changes nothing in the text that it renders."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import partial
from types import CodeType, GeneratorType
from typing import Any

from jinja2 import DictLoader, StrictUndefined, nodes, pass_context
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter
from jinja2.utils import Namespace

from engine.expressions import Expression
from engine.expressions.limits import MAX_NUMBER, NUMBER_TOO_LARGE, bounded, require_short
from engine.spec.template_steps import (
    CHARACTERS_PER_STEP,
    counted,
    counting_steps,
    require_room,
    require_room_for_percent,
    spend,
    spend_on_call,
)

_STEPS_PER_CALL = 10
_STEPS_TO_LOAD = 100
_STEPS_TO_COMPILE_A_TOKEN = 50
_INSTANT = {"count", "d", "default", "defined", "first", "last", "length", "mapping", "none", "undefined"}
"""These filters and tests take the same time whatever they are given."""
_REPEATABLE = (nodes.Template, nodes.For, nodes.Macro, nodes.CallBlock, nodes.Block)
_OPERANDS = {
    nodes.Output: "nodes",
    nodes.Concat: "nodes",
    nodes.Compare: "expr",
    nodes.Operand: "expr",
    nodes.Pair: "key",
    nodes.Getitem: "arg",
    nodes.Assign: "node",
    nodes.Include: "template",
    nodes.Import: "template",
    nodes.FromImport: "template",
    nodes.Extends: "template",
}
"""These fields hold values that Jinja goes through without calling a method of the sandbox."""


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one spec's templates. Load and render them inside `counting_steps`."""

    intercepted_binops = frozenset({"+", "-", "*", "**", "%"})

    def __init__(self, templates: Mapping[str, str]) -> None:
        # Jinja's own cache would replay an included template's output uncounted, so only the code is cached.
        super().__init__(
            loader=DictLoader(templates), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, cache_size=0
        )
        self._code: dict[str, CodeType] = {}
        for table in (self.filters, self.tests):
            table.update({name: _counting(name, function) for name, function in table.items() if name not in _INSTANT})
        self.filters |= {"_counted": counted, "_spend": _spend}
        self.globals["namespace"] = _Namespace
        del self.globals["lipsum"]  # random filler text, of any length

    def compile(self, source: str, name: str, filename: str | None = None) -> CodeType:  # type: ignore[override]
        """Return a template's code, with the counting added. Compiling has its own allowance, as it is done once."""
        spend(_STEPS_TO_LOAD)
        if name not in self._code:
            with counting_steps():
                for _ in self.lex(source, name, filename):
                    spend(_STEPS_TO_COMPILE_A_TOKEN)
                tree = self.parse(source, name, filename)
                _add_counting(tree)
                self._code[name] = super().compile(tree.set_environment(self), name, filename)  # type: ignore[call-overload]
        return self._code[name]

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Call a macro, function or method, and count the call."""
        call = partial(super().call, context, function)
        if isinstance(function, (Macro, LoopContext)):  # its body does its own counting
            spend(_STEPS_PER_CALL + len(args) + len(kwargs))
            return call(*args, **kwargs)
        owner = getattr(function, "__self__", None)
        subject = owner if isinstance(owner, (str, bytes, list, tuple, set, range)) else None
        return context.call(partial(_counted_call, call, getattr(function, "__name__", ""), subject), *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Apply an operator and count its operands, unless the result would be huge."""
        counted(left), counted(right)
        if operator == "**" and abs(left) > 1 and right > math.log(MAX_NUMBER, abs(left)):
            raise OverflowError(NUMBER_TOO_LARGE)
        if operator == "%" and isinstance(left, (str, bytes)):
            require_room_for_percent(left, right)
        if operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, Sized) and isinstance(times, int):
                    require_short(len(repeated) * times)
        result = super().call_binop(context, operator, left, right)
        return counted(result) if operator in ("*", "**", "%") else result

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Look up an item, and count that, since a filter's `attribute` can be a path of any length."""
        spend(1)
        return super().getitem(obj, argument)

    def is_safe_callable(self, obj: Any) -> bool:
        """Tell whether a template may call this. It may not run an expression of the spec, which counts no steps."""
        return not isinstance(getattr(obj, "__self__", obj), Expression) and super().is_safe_callable(obj)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        """Return a text's `format` or `format_map` as a function that counts each field first, or else None."""
        if (format_text := super().wrap_str_format(value)) is None:
            return None

        def checked(*args: Any, **kwargs: Any) -> str:
            names = args[0] if value.__name__ == "format_map" and args else kwargs
            spend(len(value.__self__))
            _CountingFormatter(self).vformat(value.__self__, args, names)
            return format_text(*args, **kwargs)

        return checked


class _CountingFormatter(SandboxedFormatter):
    """A formatter that refuses a huge width, and counts each field's text."""

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(counted(value), conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        require_room(sum(map(int, re.findall(r"\d+", format_spec))))
        return counted(format(value, format_spec))


class _Namespace(Namespace):
    """A namespace that counts its own text, since its members can change after it is counted."""

    def __repr__(self) -> str:
        spend(len(text := super().__repr__()))
        return text


@pass_context  # so that Jinja does not call it while compiling
def _spend(_: Context, steps: int) -> bool:
    """Spend these steps, and return True."""
    spend(steps)
    return True


def _counting(name: str, function: Any) -> Callable[..., Any]:
    """Return a filter or test that counts its steps. Many go through a text in Python, so each character is one."""

    @pass_context
    def counting(context: Context, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name in ("join", "sum") and isinstance(subject, Iterator):
            subject = list(subject)
        spend(len(subject) if isinstance(subject, str) else 0)
        if name == "format":
            require_room_for_percent(counted(subject), kwargs or args)
        result = _counted_call(partial(context.call, function, subject), name, subject, *args, **kwargs)
        spend(len(result) if isinstance(result, str) else 0)
        return result

    return counting


def _counted_call(call: Callable[..., Any], name: str, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Make a call, and count what goes in and what comes out. `subject` is the value that it filters or belongs to."""
    if name == "join":
        args = tuple(list(each) if isinstance(each, Iterator) else each for each in args)
    spend(_STEPS_PER_CALL)
    named = [kwargs[key] for key in sorted(kwargs, reverse=True)]  # so that `old` comes before `new`
    spend_on_call(name, subject, [*args, *named])
    result = call(*args, **kwargs)
    return (counted(each) for each in result) if isinstance(result, GeneratorType) else counted(result)


def _add_counting(node: nodes.Node) -> int:
    """Make a parsed template count its steps, and return the steps for one pass through this node.

    A body that can be repeated first spends a step for each of its nodes, and each of `_OPERANDS` is counted.
    """
    steps = 1 + sum(map(_add_counting, node.iter_child_nodes()))
    if isinstance(node, nodes.TemplateData):
        steps += len(node.data) // CHARACTERS_PER_STEP
    elif isinstance(node, nodes.Const):
        steps += len(str(bounded(node.value))) // CHARACTERS_PER_STEP
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice):
        node.node = _counted_node(node.node)
    elif field := _OPERANDS.get(type(node)):
        held = getattr(node, field)
        setattr(node, field, list(map(_counted_node, held)) if isinstance(held, Sequence) else _counted_node(held))
    if isinstance(node, _REPEATABLE):
        spending = _filtered(nodes.Const(steps), "_spend")
        node.body.insert(0, nodes.ExprStmt(spending, lineno=node.lineno))
        if isinstance(node, nodes.For) and node.test:
            node.test = nodes.And(spending, node.test, lineno=node.lineno)
    return steps


def _counted_node(node: nodes.Expr) -> nodes.Expr:
    """Return an expression that counts this one's value. A literal is left alone, since its body pays for it."""
    return node if isinstance(node, (nodes.Const, nodes.TemplateData)) else _filtered(node, "_counted")


def _filtered(node: nodes.Expr, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno or 1)
