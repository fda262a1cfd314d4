"""A spec with a config laid over its defaults: all that a command needs to know of the method."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from engine.errors import Notice, RubricateError, ignore
from engine.files.reading import read_toml
from engine.scoring.clock import Clock
from engine.scoring.scheme import Scheme
from engine.spec.base import Spec
from engine.spec.loading import RELEASE_FILE, default_name, load_spec, restore_spec
from engine.spec.templates import render
from engine.trees import Tree, dotted, flatten, overlay

if TYPE_CHECKING:
    from engine.spec.rubric import Rubric, Stage

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Config:
    spec: Spec
    values: Tree

    @property
    def rubric(self) -> Rubric:
        require_kind(self.spec, "rubric")
        return cast("Rubric", self.spec)

    @cached_property
    def scoring(self) -> Scheme:
        return self.rubric.scheme(self.values)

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
        if not spec.is_as_released:
            spec = restore_spec(spec.released["documents"], f"{spec.label}/{RELEASE_FILE}", spec.released)
        return configure(spec, {})

    @property
    def profile(self) -> str:
        return "published" if self.published and self.published.rules == self.rules else "custom"

    def prompt(self, stage: Stage) -> str:
        """A stage's instructions. They hold nothing of any item, so providers can cache them."""
        rubric = self.rubric
        return render(rubric, stage.prompt, groups=rubric.groups, stage=stage, settings=self.values[stage.name])


def load_config(path: StrPath | None = None, *, spec: StrPath | None = None, notice: Notice = ignore) -> Config:
    """A methodology (a shipped name or a folder) with the config file at `path`, if any."""
    loaded = load_spec(default_name("rubric") if spec is None else spec)
    if path is None:
        return configure(loaded, {})
    overrides = read_toml(Path(path))
    config = configure(loaded, overrides, str(path))
    if config.published:
        released, current = flatten(config.published.values), flatten(loaded.defaults)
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
    return Config(spec, values)


def require_kind(spec: Spec, kind: str) -> None:
    if spec.kind != kind:
        raise RubricateError(f"{spec.label}: is a {spec.kind} spec, and this needs a {kind}. Choose another --spec.")


def _validated(spec: Spec, values: Any, source: str) -> Tree:
    from engine.spec.models import Shape, ShapeError

    try:
        return Shape(spec.config_schema(), "config").validate(values)
    except ShapeError as error:
        raise RubricateError(*(f"{source}: {key} {cause}" for key, cause in error.faults)) from None
