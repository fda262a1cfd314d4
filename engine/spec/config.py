"""A spec with a config laid over its defaults. Each kind of spec has a subclass that parses the values."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from engine.errors import Notice, RubricateError, ignore
from engine.files.reading import read_toml
from engine.spec.base import Spec
from engine.spec.loading import restore_spec
from engine.trees import Tree, dotted, flatten, overlay, unflatten

if TYPE_CHECKING:  # a ledger needs none of the rubrics' arithmetic
    from engine.scoring.clock import Clock
    from engine.scoring.formulas import Scoring

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Config:
    spec: Spec
    values: Tree
    overrides: Tree
    """The values that were set on purpose."""

    kind: ClassVar[str]

    @classmethod
    def of(cls, spec: Spec, overrides: Tree | None = None, source: str = "") -> Self:
        """`source` says where the overrides came from, for errors."""
        if spec.kind != cls.kind:
            raise _wrong_kind(spec, cls.kind)
        values = overlay(spec.defaults, overrides or {})
        source = source if overrides else spec.label
        if overrides or not spec.is_as_released:
            values = _validated(spec, values, source)
        if problems := list(spec.config_problems(values)):
            raise RubricateError(*(f"{source}: {problem}" for problem in problems))
        return cls(spec, values, overrides or {})

    @classmethod
    def from_file(cls, spec: Spec, path: StrPath | None, notice: Notice = ignore) -> Self:
        if path is None:
            return cls.of(spec)
        overrides = read_toml(Path(path))
        config = cls.of(spec, overrides, str(path))
        if config.published:
            released, current = flatten(config.published.values), flatten(spec.defaults)
            for key, value in flatten(overrides).items():
                if key in current and value != current[key] != released.get(key):
                    notice(f"{path} sets {dotted(key)} to {value}, which hides the spec's edit to {current[key]}.")
        return config

    @classmethod
    def require(cls, config: Config) -> Self:
        """For where a caller may hand over a config of either kind."""
        if not isinstance(config, cls):
            raise _wrong_kind(config.spec, cls.kind)
        return config

    @property
    def scoring(self) -> Scoring:
        raise _wrong_kind(self.spec, "rubric")

    @property
    def clock(self) -> Clock | None:
        return None

    @cached_property
    def rules(self) -> Tree:
        return self.spec.rules(self.values)

    @cached_property
    def published(self) -> Self | None:
        """The released method with its defaults, if there has been a release."""
        spec = self.spec
        if spec.released is None:
            return None
        if spec.is_as_released:
            return self.of(replace(spec, template_folder=None, templates={}))
        label = spec.file_label(spec.source.release_file().name if spec.source else "published.json")
        return self.of(restore_spec(spec.released["documents"], label, spec.released))

    @property
    def profile(self) -> str:
        if self.spec.is_draft:
            return self.spec.draft_profile
        if self.spec.is_as_released and not self.overrides:  # spares working out both sets of rules
            return "published"
        return "published" if self.published and self.published.rules == self.rules else "custom"

    @property
    def shown_profile(self) -> str:
        return "draft" if self.spec.is_draft else self.profile

    def ruling(self, values: Tree) -> Tree:
        """Those of some config values that decide the profile."""
        ruled = self.spec.rule_keys(self.values)
        return unflatten({key: value for key, value in flatten(values).items() if key in ruled})

    @property
    def other_values(self) -> Tree:
        """Its values that leave the profile alone."""
        ruled = self.spec.rule_keys(self.values)
        return unflatten({key: value for key, value in flatten(self.values).items() if key not in ruled})


def _wrong_kind(spec: Spec, kind: str) -> RubricateError:
    return RubricateError(f"{spec.label}: is a {spec.kind} spec, and this needs a {kind}. Choose another --spec.")


def _validated(spec: Spec, values: Tree, source: str) -> Tree:
    from engine.spec.models import SchemaMismatchError, Validator  # a monitor at its defaults needs no pydantic

    try:
        return Validator(spec.config_schema()).validate(values)
    except SchemaMismatchError as error:
        raise RubricateError(*(f"{source}: {fault}" for fault in error.faults)) from None
