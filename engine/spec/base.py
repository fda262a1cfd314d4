"""What every kind of spec has in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from engine.domain.dialect import Dialect
from engine.errors import RubricateError
from engine.expressions import Expression
from engine.expressions.parsing import canonical
from engine.options import Option
from engine.spec.files import MAIN_FILE, SpecFiles
from engine.spec.formats import dialect_of
from engine.spec.keys.common import About, RuleKeys, SpecKeys
from engine.spec.releases import Release
from engine.spec.schemas import defaults_of
from engine.trees import KeyPath, Tree, flatten, sha256


@dataclass(frozen=True)
class Rule:
    """A condition that must hold, with what to say when it does not."""

    check: Expression
    message: str


@dataclass(frozen=True)
class Invariant:
    """A claim of the spec's that `check` proves: wherever `when` holds, `check` holds too."""

    name: str
    when: Expression
    check: Expression


@dataclass(frozen=True)
class Spec(ABC):
    """A methodology's files, loaded. `keys` has what they say, as types."""

    documents: dict[str, Tree]
    """The TOML and JSON Schema files, parsed, by their path within the spec. Releases and results store these."""
    label: str
    """The name that errors give the spec."""
    source: SpecFiles | None = None
    """Where it was read from. This is None for the copy in a release or a result."""
    template_folder: Path | None = None
    templates: dict[str, str] = field(default_factory=dict)
    released: Release | None = None
    """Its release (`published.json`), or else that of the spec that it extends."""
    shipped: bool = False
    is_draft: bool = False
    """It has never been released."""
    example_tables: list[Tree] = field(default_factory=list)
    """The worked examples as they are written. This is empty unless `load_spec` was `thorough`."""
    key_files: dict[str, str] = field(default_factory=dict)
    """The file in which each top-level key was written, for keys that are not under that file in `documents`."""
    named_files: list[str] = field(default_factory=list)
    """The files that its keys name, and that were read into `documents`: decision tables' rows, and precedents."""

    kind: ClassVar[str]
    files: ClassVar[tuple[str, ...]]
    template_folder_name: ClassVar[str]

    @classmethod
    def require(cls, spec: "Spec") -> Self:
        """Return the spec if it is of this kind, and refuse it otherwise."""
        if not isinstance(spec, cls):
            raise wrong_kind(spec, cls.kind)
        return spec

    @property
    @abstractmethod
    def keys(self) -> SpecKeys:
        """What its TOML files say, with what they leave out filled in."""

    @abstractmethod
    def config_schema(self) -> Tree:
        """Return the JSON Schema of a config file, with each key's default."""

    @abstractmethod
    def profile_rules(self, values: Tree) -> Tree:
        """Return the rules under these config values that decide the profile, as nested dicts that can be compared.

        The profile says whether a config gives the published method: see `Config.profile`. Templates and model
        settings are not among the rules.
        """

    @abstractmethod
    def problems(self) -> Iterator[str]:
        """Yield the faults that the files' schemas cannot see, such as a misspelt name in a formula."""

    @abstractmethod
    def config_problems(self, values: Tree) -> Iterator[str]:
        """Yield the faults that the config's schema cannot see. `values` must already fit that schema."""

    @property
    def written(self) -> Tree:
        """The top-level keys of all of its TOML documents in one dict, with no defaults filled in."""
        return {key: value for file in self.files for key, value in self.documents.get(file, {}).items()}

    @cached_property
    def for_templates(self) -> Tree:
        """The dict that its templates read as `methodology`."""
        return self.written

    @cached_property
    def dialect(self) -> Dialect:
        return dialect_of(self.documents[MAIN_FILE])

    @property
    def draft_profile(self) -> str:
        """The profile that a result records until the spec is first released."""
        return "custom"

    def rule_keys(self, values: Tree) -> set[KeyPath]:
        """Return the key path of each value in `profile_rules`. A config key with such a path decides the profile."""
        return set(flatten(self.profile_rules(values)))

    @cached_property
    def defaults(self) -> Tree:
        """The default of each config key that is not optional, in the layout of a config file."""
        schema = self.config_schema()
        return {key: default for key, default in defaults_of(schema).items() if key in schema["required"]}

    @property
    def name(self) -> str:
        return self.keys.name

    @property
    def about(self) -> About:
        return self.keys

    @property
    def template_hashes(self) -> dict[str, str]:
        """The SHA-256 of each template by name. A spec restored from a release takes them from that release."""
        if self.template_folder is None and self.released:  # a restored release keeps only the hashes
            return dict(self.released.templates)
        return {name: sha256(text) for name, text in self.templates.items()}

    @cached_property
    def is_as_released(self) -> bool:
        """Whether its TOML and JSON Schema documents equal those of its release. Templates are not compared."""
        # Unlike ==, repr tells 1 from 1.0 and from true.
        return self.released is not None and repr(self.released.documents) == repr(self.documents)

    def place(self, key: str) -> str:
        """Return a dotted key after the name of its file, to begin an error: `my-spec/scoring.toml: scoring.weight`."""
        top = re.split(r"[.\[:]", key)[0]
        file = next((name for name in self.files if top in self.documents.get(name, {})), MAIN_FILE)
        return f"{self.file_label(self.key_files.get(top, file))}: {key}"

    def file_label(self, name: str) -> str:
        """Return the name that errors give one of the spec's files."""
        if self.source is None:
            return f"{self.label}/{name}"
        if name in self.source.inner:
            return f"{self.file_label(MAIN_FILE)}: files.{name}"
        if not self.source.is_one_file:
            return f"{self.label}/{name}"
        is_in_main_file = name.endswith(".toml") and name not in self.named_files
        return self.label if is_in_main_file else str(self.source.folder / name)

    @property
    def examples_label(self) -> str:
        """The name that errors give the file with the worked examples."""
        return self.file_label(self.key_files.get("examples", MAIN_FILE))

    def expression(self, source: str, key: str) -> Expression:
        """Return `source` as an Expression whose errors point to the spec's dotted `key`."""
        return Expression(source, self.place(key))

    def expressions(self, sources: Mapping[str, str], key: str) -> dict[str, Expression]:
        """Return each source as an Expression, by name. Its errors point to `key.NAME` in the spec."""
        return {name: self.expression(source, f"{key}.{name}") for name, source in sources.items()}

    def rule_list(self, rules: list[RuleKeys], key: str) -> list[Rule]:
        """Return each rule with its `check` as an Expression. Its errors point to `key[INDEX].check` in the spec."""
        return [
            Rule(self.expression(rule.check, f"{key}[{index}].check"), rule.message) for index, rule in enumerate(rules)
        ]

    @cached_property
    def constraints(self) -> list[Rule]:
        """The spec's `constraints`: the conditions that a config must meet."""
        return self.rule_list(self.keys.constraints, "constraints")

    @cached_property
    def invariants(self) -> list[Invariant]:
        return [
            Invariant(
                entry.name,
                self.expression(entry.when, f"invariants[{index}].when"),
                self.expression(entry.check, f"invariants[{index}].check"),
            )
            for index, entry in enumerate(self.keys.invariants)
        ]

    @property
    def version_rules(self) -> dict[str, str | int]:
        """The part of `profile_rules` that says which version this is."""
        about = self.about
        return {"version": about.version, "revision": about.revision, "effective_date": about.effective_date}


def wrong_kind(spec: Spec, needed: str) -> RubricateError:
    """Return the error for a spec that is not of the kind that a command needs."""
    return RubricateError(
        f"{spec.label}: is a {spec.kind} spec, and this needs a {needed}. Choose another {Option.SPEC}."
    )


def canonical_table(formulas: Mapping[str, str]) -> dict[str, str]:
    """Return each formula's text normalised, by name, so that a change of spacing is not a change of rule."""
    return {name: canonical(source) for name, source in formulas.items()}


def reflowed(text: str) -> str:
    """Return the text on one line, with single spaces."""
    return " ".join(text.split())
