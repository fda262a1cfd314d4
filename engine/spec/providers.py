"""Which provider and model each stage and each member of a panel has, from the table of providers and a config."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from urllib.parse import urlsplit

from msgspec import convert

from engine.domain.settings import ModelSlot, Provider, Server
from engine.errors import quote, suggest
from engine.files.reading import read_toml
from engine.spec.settings import PANEL
from engine.spec.shipped import SHIPPED
from engine.trees import Tree, overlay

DEFAULT_PROVIDER = "openai"

_CARRY_THE_QUESTION = ("model", "messages", "input", "instructions")
# The budget rests on these, or the reply could not be read without them.
_BOUND_THE_REPLY = ("max_completion_tokens", "max_output_tokens", "max_tool_calls")
_NOT_FOR_EXTRA_BODY = (*_CARRY_THE_QUESTION, *_BOUND_THE_REPLY, "max_tokens", "n", "service_tier", "stream", "tools")
_FOR_ONE_PROVIDER = ("base_url", "extra_body")
_SECRET_FIELD = re.compile(r'(api.?key|authorization|secret|password)[\w-]*":', re.IGNORECASE)


@cache
def shipped_rows() -> dict[str, Tree]:
    return read_toml(SHIPPED / "providers.toml")


def row_name(typed: str) -> str:
    """`LM Studio` and `llama.cpp` are the rows `lmstudio` and `llamacpp`."""
    plain = re.sub(r"[\W_]", "", typed).lower()
    return plain if plain in shipped_rows() else typed


class ProviderChoice:
    """`top_keys` are the top-level keys that mean what the engine means by them."""

    def __init__(self, values: Tree, top_keys: Collection[str], stages: list[str], model_defaults: Tree) -> None:
        self._values = values
        self._top = {key: values[key] for key in top_keys if key in values}
        self._stages = {stage: values[stage] for stage in stages}
        self._model_defaults = model_defaults

    def servers(self, overrides: Tree) -> dict[str, Server]:
        """By stage."""
        return {stage: self.server(own, overrides) for stage, own in self._stages.items()}

    def server(self, own: Tree, overrides: Tree) -> Server:
        """For a slot's table. The top-level address and API are those of the run's provider, and reach no other."""
        name = self._name_in(own)
        is_main = name == self._main
        keys = ["request_timeout_seconds", "api"] if is_main else ["request_timeout_seconds"]
        row = self._rows[name] | {key: self._values[key] for key in keys if key in overrides}
        return Server(
            provider=convert(row | {"name": name}, Provider),
            base_url=own.get("base_url") or (self._values["base_url"] if is_main else ""),
            is_main=is_main,
            is_named="provider" in own or "provider" in self._top,
        )

    def slots(self) -> dict[ModelSlot, Tree]:
        """Each with its table. A panel's members take the place of their stage."""
        slots: dict[ModelSlot, Tree] = {}
        for stage, own in self._stages.items():
            shared = {key: value for key, value in own.items() if key != PANEL}
            members = {ModelSlot(stage, _member_name(each)): self._member(each, shared) for each in own.get(PANEL, [])}
            slots |= members or {ModelSlot(stage): shared}
        return slots

    def _member(self, given: Tree, stage: Tree) -> Tree:
        """It is asked just as it would be alone, so that a panel reuses those replies."""
        if (name := self._name_in(stage | given)) != self._name_in(stage):
            effort = self._rows[name].get("reasoning_effort") or self._model_defaults["reasoning_effort"]
            stage = {key: value for key, value in stage.items() if key not in _FOR_ONE_PROVIDER}
            stage["reasoning_effort"] = effort
        return stage | {key: value for key, value in given.items() if key != "name"}

    def implied(self, overrides: Tree) -> Tree:
        """The values that follow from the choice, where the config does not set them."""
        implied: Tree = {}
        for stage, server in self.servers(overrides).items():
            provider = server.provider
            defaults = {"model": self._top.get("model"), "reasoning_effort": provider.reasoning_effort}
            implied[stage] = {k: value for k, value in defaults.items() if value and k not in overrides.get(stage, {})}
            if server.is_main:
                implied |= {"api": provider.api, "request_timeout_seconds": provider.request_timeout_seconds}
        return implied

    def problems(self) -> Iterator[str]:
        tables = {"": self._top | {"base_url": self._values["base_url"]}}
        tables |= {f"{stage}.": own for stage, own in self._stages.items()}
        for stage, own in self._stages.items():
            tables |= {f"{stage}.{PANEL}[{index}].": member for index, member in enumerate(own.get(PANEL, []))}
            names = Counter(map(_member_name, own.get(PANEL, [])))
            for name in (name for name, uses in names.items() if uses > 1):
                yield f"{stage}.{PANEL} has {quote(name)} twice. Give each its own name, or use --repeats."
        tables |= {f"providers.{name}.": row for name, row in self._top.get("providers", {}).items()}
        for place, table in tables.items():
            if "provider" in table and row_name(table["provider"]) not in self._rows:
                yield f"the provider {quote(table['provider'])} is unknown. {suggest(table['provider'], self._rows)}"
                return
            yield from (place + problem for problem in _table_problems(table))

    @property
    def named_main(self) -> str:
        """The run's provider, or empty where that is only the default."""
        is_named = "provider" in self._top or all("provider" in own for own in self._stages.values())
        return self._main if is_named else ""

    @cached_property
    def _rows(self) -> dict[str, Tree]:
        return overlay(shipped_rows(), {row_name(name): row for name, row in self._top.get("providers", {}).items()})

    @cached_property
    def _main(self) -> str:
        """The top-level provider; without one, the one that all stages have."""
        names = set(map(self._name_in, self._stages.values()))
        if "provider" not in self._top and len(names) == 1:
            return names.pop()
        return row_name(self._top.get("provider", DEFAULT_PROVIDER))

    def _name_in(self, table: Tree) -> str:
        return row_name(table.get("provider") or self._top.get("provider", DEFAULT_PROVIDER))


def _member_name(member: Tree) -> str:
    return str(member.get("name") or member["model"])


def _table_problems(table: Tree) -> Iterator[str]:
    """None of these repeats a value, which may be a key."""
    if table.get("base_url") and (fault := address_fault(table["base_url"])):
        yield f"base_url {fault}"
    if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", table.get("key_variable", "")):
        yield "key_variable must be the name of an environment variable, such as MY_API_KEY, and not the key itself."
    if not re.fullmatch(r"[A-Za-z0-9-]*", table.get("key_header", "")):
        yield "key_header must be a header's name, such as api-key."
    for field in set(table.get("omit", [])) & {*_CARRY_THE_QUESTION, *_BOUND_THE_REPLY}:
        yield f"omit cannot hold {field}, which every request needs. Remove it, or use rename."
    for field in table.get("rename", {}).items():
        if not set(field).isdisjoint(_CARRY_THE_QUESTION):
            yield f"rename cannot make {field[0]} into {field[1]}. Remove it."
    extra = table.get("extra_body", {})
    for field in extra.keys() & _NOT_FOR_EXTRA_BODY:
        yield f"extra_body cannot set {field}, which the engine manages. Remove it."
    try:
        if _SECRET_FIELD.search(json.dumps(extra, allow_nan=False)):
            yield "extra_body is saved in the result, so it must hold no key. Use a provider's key_variable."
    except (TypeError, ValueError):
        yield "extra_body holds a date, inf or nan, which JSON cannot carry. Put it in quotes."


def address_fault(url: str) -> str:
    """Why a server's address cannot be used. Never repeats it, since it may hold a key."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        return "must be an http(s) address, such as http://127.0.0.1:8080/v1."
    if "@" in parts.netloc or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
        cause = "must hold no password or query but api-version, since it would reach files"
        return f"{cause}. Put the key in the provider's variable, such as OPENAI_API_KEY."
    return ""
