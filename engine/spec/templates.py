"""Render a spec's text templates in a sandbox, failing on any missing variable."""

from functools import lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError

from engine.errors import RubricateError
from engine.expressions.limits import require_short
from engine.spec.base import Spec
from engine.spec.sandbox import Sandbox
from engine.spec.template_steps import counting_steps, spend


def render(spec: Spec, name: str, /, **variables: Any) -> str:
    """Render one of a spec's templates, and strip the text. Any fault becomes a RubricateError that names the file."""
    environment = _environment(tuple(spec.templates.items()))
    try:
        text = ""
        with counting_steps():
            for piece in environment.get_template(name).generate(methodology=spec.for_templates, **variables):
                text += piece
                require_short(len(text))
                if type(text) is not str:  # under `autoescape` it is markup, which each addition copies
                    spend(len(text) // 1_000)
        return text.strip()
    except TemplateSyntaxError as error:
        place, cause = f"{error.name}: line {error.lineno}", error.message
    except OverflowError as error:
        place, cause = name, str(error)
    except Exception as error:  # a filter can raise anything
        place, cause = name, f"{type(error).__name__}: {error}"
    raise RubricateError(f"{spec.template_folder or spec.label}/{place}: {cause}. Correct the template.")


@lru_cache(maxsize=8)
def _environment(templates: tuple[tuple[str, str], ...]) -> Sandbox:
    return Sandbox(dict(templates))
