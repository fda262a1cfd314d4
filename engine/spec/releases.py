"""A release file, `published.json`, which pins a version of a spec."""

from pathlib import Path

from msgspec import Struct, ValidationError, convert

from engine.errors import RubricateError
from engine.files.reading import read_json
from engine.trees import Tree

RELEASE_FORMAT = 1


class Release(Struct, frozen=True, omit_defaults=True):
    """A spec's files as they were released. This is also the layout of `published.json`."""

    format: int
    templates: dict[str, str]
    """The SHA-256 of each template, by its name."""
    documents: dict[str, Tree]
    """The TOML and JSON Schema files, parsed, by their path within the spec."""
    unproved: list[str] = []
    """The claims that `check` could neither prove nor refute at the time."""


def read_release(path: Path) -> Release:
    record = read_json(path)
    if isinstance(record, dict) and record.get("format", RELEASE_FORMAT) != RELEASE_FORMAT:
        raise RubricateError(f"{path}: has format {record['format']}, not {RELEASE_FORMAT}. Upgrade Rubricate.")
    try:
        return convert(record, Release)
    except ValidationError:
        raise RubricateError(f"{path}: is not a record of a release. Restore it from version control.") from None
