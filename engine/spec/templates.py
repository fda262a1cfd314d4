"""Render a spec's text templates in a sandbox, failing on any missing variable."""

from functools import lru_cache
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from engine.errors import RubricateError
from engine.spec.base import Spec


def render(spec: Spec, name: str, /, **variables: Any) -> str:
    environment = _environment(tuple(spec.templates.items()))
    try:
        return environment.get_template(name).render(methodology=spec.data, **variables).strip()
    except TemplateSyntaxError as error:
        place, cause = f"{error.name}: line {error.lineno}", error.message
    except (TemplateError, ArithmeticError, RecursionError, TypeError, ValueError) as error:
        place, cause = name, f"{type(error).__name__}: {error}"
    raise RubricateError(f"{spec.template_folder}/{place}: {cause}. Correct the template.")


@lru_cache(maxsize=8)
def _environment(templates: tuple[tuple[str, str], ...]) -> ImmutableSandboxedEnvironment:
    return ImmutableSandboxedEnvironment(
        loader=DictLoader(dict(templates)), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
