"""Render a spec's text templates in a sandbox, failing on any missing variable."""

import math
from collections.abc import Sized
from functools import lru_cache
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from engine.errors import RubricateError
from engine.expressions.limits import MAX_NUMBER, NUMBER_TOO_LARGE, bounded, require_short
from engine.spec.base import Spec


class _Sandbox(ImmutableSandboxedEnvironment):
    """A Jinja sandbox that also bounds the two operators that can build a huge value in one step."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and abs(left) > 1 and right > math.log(MAX_NUMBER, abs(left)):
            raise OverflowError(NUMBER_TOO_LARGE)
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, Sized) and isinstance(times, int):
                require_short(len(repeated) * times)
        return bounded(super().call_binop(context, operator, left, right))


def render(spec: Spec, name: str, /, **variables: Any) -> str:
    """Render one of a spec's templates, and strip the text. Any fault becomes a RubricateError that names the file."""
    environment = _environment(tuple(spec.templates.items()))
    try:
        text = ""
        for piece in environment.get_template(name).generate(methodology=spec.for_templates, **variables):
            text += piece
            require_short(len(text))
        return text.strip()
    except TemplateSyntaxError as error:
        place, cause = f"{error.name}: line {error.lineno}", error.message
    except Exception as error:  # a filter can raise anything
        place, cause = name, f"{type(error).__name__}: {error}"
    raise RubricateError(f"{spec.template_folder or spec.label}/{place}: {cause}. Correct the template.")


@lru_cache(maxsize=8)
def _environment(templates: tuple[tuple[str, str], ...]) -> _Sandbox:
    return _Sandbox(loader=DictLoader(dict(templates)), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
