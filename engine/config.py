"""A spec with a config laid over its defaults: all that a command needs to know of the method."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from engine.errors import Notice, RubricateError, ignore
from engine.files.reading import read_toml
from engine.scoring.clock import Clock
from engine.scoring.formulas import Scoring
from engine.spec.base import Spec
from engine.spec.loading import RELEASE_FILE, default_name, load_spec, restore_spec
from engine.spec.templates import render
from engine.trees import Tree, dotted, flatten, overlay, unflatten

if TYPE_CHECKING:
    from engine.spec.ledger import Ledger
    from engine.spec.rubric import Rubric, Stage

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Config:
    spec: Spec
    values: Tree
    overrides: Tree
    """The values that were set on purpose."""

    @property
    def rubric(self) -> Rubric:
        require_kind(self.spec, "rubric")
        return cast("Rubric", self.spec)

    @property
    def ledger(self) -> Ledger:
        require_kind(self.spec, "ledger")
        return cast("Ledger", self.spec)

    @cached_property
    def scoring(self) -> Scoring:
        return self.rubric.scoring(self.values)

    @cached_property
    def clock(self) -> Clock | None:
        return Clock(**self.values["clock"]) if "clock" in self.values else None

    @cached_property
    def rules(self) -> Tree:
        return self.spec.rules(self.values)

    @cached_property
    def published(self) -> Config | None:
        """The released method with its defaults, if there has been a release."""
        spec = self.spec
        if spec.released is None:
            return None
        if spec.is_as_released:
            return configure(replace(spec, template_folder=None, templates={}), {})
        return configure(restore_spec(spec.released["documents"], f"{spec.label}/{RELEASE_FILE}", spec.released), {})

    @property
    def profile(self) -> str:
        return "published" if self.published and self.published.rules == self.rules else "custom"

    def split_values(self, values: Tree) -> tuple[Tree, Tree]:
        """Config values in two parts: those that decide the profile, and those that leave it alone."""
        ruled, leaves = flatten(self.rules), flatten(values).items()
        return unflatten({k: v for k, v in leaves if k in ruled}), unflatten(
            {k: v for k, v in leaves if k not in ruled}
        )

    def prompt(self, stage: Stage) -> str:
        """A stage's instructions. They hold nothing of any item, so providers can cache them."""
        rubric = self.rubric
        return render(rubric, stage.prompt, groups=rubric.groups, stage=stage, settings=self.values[stage.name])


def load_config(path: StrPath | None = None, *, spec: StrPath | None = None, notice: Notice = ignore) -> Config:
    """A methodology (a shipped name or a folder) with the config file at `path`, if any."""
    return apply_config(load_spec(default_name("rubric") if spec is None else spec), path, notice)


def apply_config(spec: Spec, path: StrPath | None, notice: Notice = ignore) -> Config:
    if path is None:
        return configure(spec, {})
    overrides = read_toml(Path(path))
    config = configure(spec, overrides, str(path))
    if config.published:
        released, current = flatten(config.published.values), flatten(spec.defaults)
        for key, value in flatten(overrides).items():
            if key in current and value != current[key] != released.get(key):
                notice(f"{path} sets {dotted(key)} to {value}, which hides the spec's edit to {current[key]}.")
    return config


def configure(spec: Spec, overrides: Tree, source: str = "") -> Config:
    values = overlay(spec.defaults, overrides)
    source = source if overrides else spec.label
    if overrides or not spec.is_as_released:
        values = _validated(spec, values, source)
    if problems := list(spec.config_problems(values)):
        raise RubricateError(*(f"{source}: {problem}" for problem in problems))
    return Config(spec, values, overrides)


def require_kind(spec: Spec, kind: str) -> None:
    if spec.kind != kind:
        raise RubricateError(f"{spec.label}: is a {spec.kind} spec, and this needs a {kind}. Choose another --spec.")


def _validated(spec: Spec, values: Any, source: str) -> Tree:
    from engine.spec.models import SchemaMismatchError, Validator

    try:
        return Validator(spec.config_schema()).validate(values)
    except SchemaMismatchError as error:
        raise RubricateError(*(f"{source}: {fault}" for fault in error.faults)) from None
