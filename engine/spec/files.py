"""Where a spec's files come from: a folder, or one TOML file that may hold the others under `[files]`."""

import os
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Self

from msgspec import to_builtins

from engine.errors import RubricateError
from engine.files.reading import parse_toml, read_json, read_text, read_toml
from engine.files.strict_json import JsonError, parse_json
from engine.files.text import AUTO_DETECT, UTF_8
from engine.trees import Tree

MAIN_FILE = "methodology.toml"
EXAMPLES_FILE = "examples.toml"


@dataclass(frozen=True)
class SpecFiles:
    """The files of one spec on disk."""

    main: Path
    is_one_file: bool
    inner: dict[str, str] = field(default_factory=dict)
    """The texts under `[files]`, by the path that each would have in a folder."""

    @classmethod
    def open(cls, path: Path) -> tuple[Self, Tree]:
        """Return the files of the spec at a path, and its parsed main file without the `[files]` table."""
        is_one_file = not os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)
        main = path if is_one_file else path / MAIN_FILE
        return cls.holding(read_toml(main), main, is_one_file=is_one_file)

    @classmethod
    def holding(cls, table: Tree, main: Path, *, is_one_file: bool = True) -> tuple[Self, Tree]:
        """Return what `open` does, for a main file that holds this table."""
        table = _with_dates_as_text(table)
        inner = table.pop("files", {})
        if not isinstance(inner, dict) or not all(isinstance(text, str) for text in inner.values()):
            raise RubricateError(f"{main}: files: needs a text for each path, as in \"prompts/rater.md.j2\" = '''…'''.")
        return cls(main, is_one_file, inner), table

    @property
    def folder(self) -> Path:
        return self.main.parent

    def release_file(self, suffix: str = "") -> Path:
        """Return the path of its present release, or with a suffix such as `-1.0` that of an earlier one."""
        return self.folder / f"{self._prefix}published{suffix}.json"

    @property
    def release_files(self) -> list[Path]:
        """The paths of its present and earlier releases, sorted by name."""
        return sorted(path for path in self.folder.glob("*published*.json") if self.release_suffix(path) is not None)

    def release_suffix(self, path: Path) -> str | None:
        """Return the suffix for which `release_file` gives this path, or None if it is another spec's file."""
        start = f"{self._prefix}published"
        return path.stem.removeprefix(start) if path.stem.startswith(start) else None

    @property
    def _prefix(self) -> str:
        """The start of a release's file name: `NAME.` for a one-file spec, as several may share a folder, else ""."""
        return f"{self.main.stem}." if self.is_one_file else ""

    def inner_names(self, pattern: str) -> list[str]:
        """Return the paths under `[files]` that match a glob pattern."""
        return [name for name in self.inner if fnmatch(name, pattern)]

    def text(self, name: str) -> str:
        """Return one file's text, from `[files]` or else from the folder."""
        if name in self.inner:
            return self.inner[name]
        path = self.folder / name
        is_spreadsheet = path.suffix not in (".toml", ".json", ".j2")
        return read_text(path, AUTO_DETECT if is_spreadsheet else UTF_8)

    def toml(self, name: str) -> Tree:
        """Return one TOML file, parsed, from `[files]` or else from the folder."""
        return _with_dates_as_text(parse_toml(self.text(name), self.folder / name))

    def document(self, name: str) -> Any:
        """Return one file, parsed: from `[files]`, where it must be JSON, or else from the folder, as JSON or TOML."""
        if name not in self.inner:
            path = self.folder / name
            return read_json(path) if path.suffix == ".json" else self.toml(name)
        try:
            return parse_json(self.inner[name])
        except JsonError as error:
            raise RubricateError(f"{self.main}: files.{name}: is not valid JSON: {error}. Correct it there.") from None


def _with_dates_as_text(table: Tree) -> Tree:
    """Return the dict with its TOML dates and times as ISO 8601 text, so that JSON can hold them."""
    converted: Tree = to_builtins(table)
    return converted
