"""What every kind of methodology has in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, convert

from engine.domain.dialect import Dialect
from engine.expressions import Expression
from engine.expressions.parsing import canonical
from engine.spec.files import MAIN_FILE, SpecFiles
from engine.spec.formats import dialect_of
from engine.spec.schemas import defaults_of, record
from engine.trees import KeyPath, Tree, flatten, sha256

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


class About(Struct, frozen=True):
    """How a methodology presents itself."""

    title: str
    version: str
    effective_date: str
    description: str
    caveat: str = ""
    revision: int = 1

    @property
    def full_version(self) -> str:
        return self.version if self.revision == 1 else f"{self.version} (revision {self.revision})"


@dataclass(frozen=True)
class Rule:
    check: Expression
    message: str


@dataclass(frozen=True)
class Invariant:
    name: str
    when: Expression
    check: Expression


@dataclass
class Spec(ABC):
    documents: dict[str, Tree]
    """The TOML and JSON Schema files, parsed, by their path within the spec."""
    label: str
    """How errors name the spec."""
    source: SpecFiles | None = None
    """None for the copy in a release or a result."""
    template_folder: Path | None = None
    templates: dict[str, str] = field(default_factory=dict)
    released: Tree | None = None
    """The pinned record of the published version."""
    shipped: bool = False
    is_draft: bool = False
    """It has never been released."""
    examples: list[Tree] = field(default_factory=list)
    """The worked examples, which only a thorough load reads."""
    homes: dict[str, str] = field(default_factory=dict)
    """The file of each top-level key that format 2 has merged into the main one."""
    row_files: list[str] = field(default_factory=list)

    kind: ClassVar[str]
    files: ClassVar[tuple[str, ...]]
    template_folder_name: ClassVar[str]

    @abstractmethod
    def config_schema(self) -> Tree:
        """The keys of a config file, with their defaults."""

    @abstractmethod
    def rules(self, values: Tree) -> Tree:
        """All that decides an outcome under these config values. It alone decides the profile."""

    @abstractmethod
    def problems(self) -> Iterator[str]:
        """Faults that the files' schemas cannot see, such as a misspelt name in a formula."""

    @abstractmethod
    def config_problems(self, values: Tree) -> Iterator[str]:
        """Faults in config values that are each of the right type."""

    @cached_property
    def data(self) -> Tree:
        """The TOML files as one table, with what they leave out filled in."""
        return self.written

    @property
    def written(self) -> Tree:
        return {key: value for file in self.files for key, value in self.documents.get(file, {}).items()}

    @cached_property
    def is_format_1(self) -> bool:
        return bool(self.documents[MAIN_FILE].get("format") != 2)

    @cached_property
    def dialect(self) -> Dialect:
        return dialect_of(self.documents[MAIN_FILE])

    @property
    def draft_profile(self) -> str:
        """Its profile until it is first released. A result of format 1 has no word but `custom` for that."""
        return "custom"

    def rule_keys(self, values: Tree) -> set[KeyPath]:
        """The keys of a config, among others, that decide the profile."""
        return set(flatten(self.rules(values)))

    @cached_property
    def defaults(self) -> Tree:
        return defaults_of(self.config_schema())

    @property
    def name(self) -> str:
        return str(self.data["name"])

    @cached_property
    def about(self) -> About:
        return convert(self.data, About)

    @property
    def template_hashes(self) -> dict[str, str]:
        if self.template_folder is None and self.released:  # a restored release keeps only the hashes
            return dict(self.released["templates"])
        return {name: sha256(text) for name, text in self.templates.items()}

    @cached_property
    def is_as_released(self) -> bool:
        """The files hold just what was checked at release. `repr` tells 1 from 1.0 and true."""
        return self.released is not None and repr(self.released["documents"]) == repr(self.documents)

    def place(self, key: str) -> str:
        """The file and key, for an error."""
        top = re.split(r"[.\[:]", key)[0]
        file = next((name for name in self.files if top in self.documents.get(name, {})), MAIN_FILE)
        return f"{self.file_label(self.homes.get(top, file))}: {key}"

    def file_label(self, name: str) -> str:
        """How errors name one of its files."""
        if self.source is None:
            return f"{self.label}/{name}"
        if name in self.source.inner:
            return f"{self.file_label(MAIN_FILE)}: files.{name}"
        if not self.source.is_one_file:
            return f"{self.label}/{name}"
        return self.label if name.endswith(".toml") else str(self.source.folder / name)

    def expression(self, source: str, key: str) -> Expression:
        return Expression(source, self.place(key))

    def expressions(self, table: Tree, key: str) -> dict[str, Expression]:
        return {name: self.expression(source, f"{key}.{name}") for name, source in table.items()}

    def rule_list(self, rules: list[Tree], key: str) -> list[Rule]:
        return [
            Rule(self.expression(rule["check"], f"{key}[{index}].check"), rule["message"])
            for index, rule in enumerate(rules)
        ]

    @cached_property
    def constraints(self) -> list[Rule]:
        return self.rule_list(self.data.get("constraints", []), "constraints")

    @cached_property
    def invariants(self) -> list[Invariant]:
        return [
            Invariant(
                entry["name"],
                self.expression(entry.get("when", "true"), f"invariants[{index}].when"),
                self.expression(entry["check"], f"invariants[{index}].check"),
            )
            for index, entry in enumerate(self.data.get("invariants", []))
        ]

    def setting_schemas(self) -> Tree:
        """The top-level config keys that the spec declares."""
        return {
            name: schema_for(setting["default"]) | {k: v for k, v in setting.items() if k != "profile"}
            for name, setting in self.data.get("settings", {}).items()
        }

    def common_rules(self, values: Tree) -> Tree:
        settings = self.data.get("settings", {})
        return {
            "version": self.data["version"],
            "revision": self.data.get("revision", 1),
            "effective_date": self.data["effective_date"],
            **{name: values[name] for name, setting in settings.items() if setting.get("profile", True)},
            "scoring": values["scoring"],
        }


def schema_for(default: Any) -> Tree:
    """A config value has the type of its default."""
    if isinstance(default, dict):
        return record({key: schema_for(value) for key, value in default.items()})
    if isinstance(default, list):
        return {"type": "array", "items": _member_schema(default), "default": default}
    return {"type": _JSON_TYPES[type(default)], "default": default}


def _member_schema(members: list[Any], *, is_nested: bool = False) -> Tree:
    if members and all(isinstance(member, list) for member in members):
        return {"type": "array", "items": _member_schema([each for row in members for each in row], is_nested=True)}
    kinds = {float if type(member) is int else type(member) for member in members}
    if list in kinds or (is_nested and len(kinds) > 1):
        return {}
    sample = 0.0 if any(isinstance(member, float) for member in members) else next(iter(members), "")
    return {"type": _JSON_TYPES[type(sample)]}


def canonical_table(formulas: Tree) -> Tree:
    return {name: canonical(source) for name, source in formulas.items()}


def reflowed(text: str) -> str:
    return " ".join(text.split())
