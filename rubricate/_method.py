"""Load a spec and a config from a name, a path or a dict."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from engine.errors import RubricateError, quote
from engine.files.reading import check_toml_limits
from engine.inputs.formats.frames import json_value
from engine.spec.base import Spec
from engine.spec.config import ConfigFile, StrPath, read_config_file
from engine.spec.loading import load_spec, spec_from_table
from engine.trees import Tree, scalars

Settings: TypeAlias = StrPath | Mapping[str, Any]
"""This is the path of a TOML file, or a dict with the same keys."""

_FORMAT_OF_A_DICT = 2  # this must stay, even when there is a later format


@dataclass(frozen=True)
class Method:
    """A spec with the config that was given for it, if any."""

    given: StrPath | Tree
    spec: Spec
    config_file: ConfigFile | None


def method_of(spec: Settings, config: Settings | None) -> Method:
    """Load a spec, and read its config."""
    given = {"format": _FORMAT_OF_A_DICT} | _table(spec, "spec") if isinstance(spec, Mapping) else spec
    return Method(given, spec_of(given), config_file_of(config))


def spec_of(given: StrPath | Tree, *, thorough: bool = False) -> Spec:
    if isinstance(given, dict):
        return spec_from_table(given, "spec", thorough=thorough)
    if not isinstance(given, str | os.PathLike):
        raise RubricateError(f"`spec` must be a shipped name, a path or a dict. It is {quote(given)}.")
    return load_spec(given, thorough=thorough)


def config_file_of(config: Settings | None, name: str = "config") -> ConfigFile | None:
    if config is None:
        return None
    return (
        ConfigFile(_table(config, name), name)
        if isinstance(config, Mapping)
        else read_config_file(path_of(config, name))
    )


def path_of(given: object, name: str) -> Path:
    """Return the argument of this name as a path, or raise if it is none."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given) or not str(given):
        raise RubricateError(f"`{name}` must be a path. It is {quote(given)}.")
    return Path(given)


def _table(given: Mapping[str, Any], name: str) -> Tree:
    """Return a copy of a dict as a TOML file would hold it, with text for a key such as 0. Raise if none could."""
    try:
        table: Tree = json_value(given)
    except (TypeError, RecursionError) as error:
        cause = error if isinstance(error, TypeError) else "a dict or a list inside itself"
        raise RubricateError(f"{name}: holds {cause}. Use only text, numbers, lists and dicts.") from None
    check_toml_limits(table, Path(name))
    if any(value is None for value in scalars(table)):
        raise RubricateError(f"{name}: holds None or NaN, which a TOML file cannot. Leave that key out.")
    return table
