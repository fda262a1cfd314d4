"""A spec with a config laid over its defaults. Each kind of spec has a subclass that gives the config as types."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from msgspec import Struct

from engine.errors import Notice, RubricateError, ignore
from engine.files.reading import read_toml
from engine.spec.base import Spec, wrong_kind
from engine.spec.loading import restore_spec
from engine.trees import Tree, dotted, flatten, overlay, unflatten

if TYPE_CHECKING:  # a ledger needs none of the rubrics' arithmetic
    from engine.scoring.clock import Clock
    from engine.scoring.formulas import Scoring

StrPath = str | os.PathLike[str]


class ConfigFile(Struct, frozen=True):
    """A config as its user wrote it. It can be checked only once its spec is known."""

    table: Tree
    label: str
    """The name that errors and notes give it."""


def read_config_file(path: StrPath) -> ConfigFile:
    return ConfigFile(read_toml(Path(path)), str(path))


@dataclass(frozen=True, repr=False)
class Config:
    """A spec with a validated config. Its `profile` says whether the two give the published method."""

    spec: Spec
    values: Tree
    """Every key's value, in the layout of a config file. Results record this, and a spec's expressions read it."""
    overrides: Tree
    """The keys that were set on purpose, as they were written."""

    kind: ClassVar[str]

    @classmethod
    def of(cls, spec: Spec, overrides: Tree | None = None, source: str = "") -> Self:
        """Lay a config's keys over the spec's defaults, and check them. `source` names the config in errors."""
        if spec.kind != cls.kind:
            raise wrong_kind(spec, cls.kind)
        values = overlay(spec.defaults, overrides or {})
        source = source if overrides else spec.label
        if overrides or not spec.is_as_released:
            values = _validated(spec, values, source)
        if problems := list(spec.config_problems(values)):
            raise RubricateError(*(f"{source}: {problem}" for problem in problems))
        return cls(spec, values, overrides or {})

    @classmethod
    def from_file(cls, spec: Spec, path: StrPath | None, notice: Notice = ignore) -> Self:
        """Read the config file at `path`, if any, and return what `with_file` does."""
        return cls.with_file(spec, None if path is None else read_config_file(path), notice)

    @classmethod
    def with_file(cls, spec: Spec, file: ConfigFile | None, notice: Notice) -> Self:
        """Lay a config file, if any, over the spec's defaults, and check it.

        Tell `notice` of each key whose default was edited since the release, and which the file sets to another value.
        """
        if file is None:
            return cls.of(spec)
        config = cls.of(spec, file.table, file.label)
        if config.published:
            released, current = flatten(config.published.values), flatten(spec.defaults)
            for key, value in flatten(file.table).items():
                if key in current and value != current[key] != released.get(key):
                    effect = f"hides the spec's edit to {current[key]}"
                    notice(f"{file.label} sets {dotted(key)} to {value}, which {effect}.")
        return config

    @classmethod
    def require(cls, config: Config) -> Self:
        """Return the config if its spec is of this class's kind, and refuse it otherwise."""
        if not isinstance(config, cls):
            raise wrong_kind(config.spec, cls.kind)
        return config

    @property
    def scoring(self) -> Scoring:
        """The criteria and formulas under this config. Raises RubricateError unless the spec is a rubric."""
        raise wrong_kind(self.spec, "rubric")

    @property
    def clock(self) -> Clock | None:
        return None

    @cached_property
    def profile_rules(self) -> Tree:
        """The rules, from the spec and the config alike, that `profile` compares with those of the release."""
        return self.spec.profile_rules(self.values)

    @cached_property
    def published(self) -> Self | None:
        """The config that the released spec gives with no overrides, or None if there has been no release."""
        spec = self.spec
        if spec.released is None:
            return None
        if spec.is_as_released:
            return self.of(replace(spec, template_folder=None, templates={}))
        label = spec.file_label(spec.source.release_file().name if spec.source else "published.json")
        return self.of(restore_spec(spec.released.documents, label, spec.released))

    @property
    def profile(self) -> str:
        """The word that a result records: `published` if `profile_rules` equal the release's, or else `custom`.

        A spec that was never released gives its `draft_profile` instead.
        """
        if self.spec.is_draft:
            return self.spec.draft_profile
        if self.spec.is_as_released and not self.overrides:  # spares working out both sets of rules
            return "published"
        return "published" if self.published and self.published.profile_rules == self.profile_rules else "custom"

    @property
    def shown_profile(self) -> str:
        """The profile to print. A spec that was never released shows `draft`, even if its results record `custom`."""
        return "draft" if self.spec.is_draft else self.profile

    def profile_part(self, table: Tree) -> Tree:
        """Return only those keys of a config dict that decide the profile."""
        rule_keys = self.spec.rule_keys(self.values)
        return unflatten({key: value for key, value in flatten(table).items() if key in rule_keys})

    @property
    def other_values(self) -> Tree:
        """The keys of `values` that do not decide the profile."""
        rule_keys = self.spec.rule_keys(self.values)
        return unflatten({key: value for key, value in flatten(self.values).items() if key not in rule_keys})


def _validated(spec: Spec, values: Tree, source: str) -> Tree:
    """Return the values as the config's schema normalises them, or refuse those that break it."""
    from engine.spec.models import SchemaMismatchError, Validator  # a monitor at its defaults needs no pydantic

    try:
        return Validator(spec.config_schema()).validate(values)
    except SchemaMismatchError as error:
        raise RubricateError(*(f"{source}: {fault}" for fault in error.faults)) from None
