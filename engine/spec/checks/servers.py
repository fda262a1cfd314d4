"""Faults in a config's providers and servers. No message quotes an address or a key setting, as it may be secret."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlsplit

from engine.errors import quote, suggest
from engine.options import Option
from engine.spec.configs.parts import ProviderAccess, ProviderHabits, RubricConfig, StageModel
from engine.spec.configs.providers import row_name, shipped_providers
from engine.spec.configs.schema import PANEL
from engine.trees import Tree

_CARRY_THE_QUESTION = ("model", "messages", "input", "instructions")
# The budget rests on these, or the reply could not be read without them.
_BOUND_THE_REPLY = ("max_completion_tokens", "max_output_tokens", "max_tool_calls")
_NOT_FOR_EXTRA_BODY = (*_CARRY_THE_QUESTION, *_BOUND_THE_REPLY, "max_tokens", "n", "service_tier", "stream", "tools")
_SECRET_FIELD = re.compile(r'(api.?key|authorization|secret|password)[\w-]*":', re.IGNORECASE)


def server_problems(config: RubricConfig) -> Iterator[str]:
    """Yield the faults in a config's panel, providers, addresses and request fields. Stop at an unknown provider."""
    stages, connection = config.models.stages, config.connection
    if connection.api == "chat" and any(own.web_search and not (own.panel or own.provider) for own in stages.values()):
        yield 'web_search needs api = "responses". Change one of them.'
    for stage, own in stages.items():
        names = Counter(member.member_name for member in own.panel or [])
        for name in (name for name, uses in names.items() if uses > 1):
            yield f"{stage}.{PANEL} has {quote(name)} twice. Give each its own name, or use {Option.REPEATS}."

    rows = connection.providers or {}
    known = dict.fromkeys([*shipped_providers(), *map(row_name, rows)])
    for place, model, base_url in _places_with_a_model(config):
        if model.provider and row_name(model.provider) not in known:
            yield f"the provider {quote(model.provider)} is unknown. {suggest(model.provider, known)}"
            return
        faults = _request_faults(ProviderAccess(base_url), ProviderHabits(extra_body=model.extra_body))
        yield from (place + fault for fault in faults)
    for name, habits in rows.items():
        faults = _request_faults(connection.servers.providers[name], habits)
        yield from (f"providers.{name}.{fault}" for fault in faults)


def address_fault(url: str) -> str:
    """Return why a server's address cannot be used, or an empty string."""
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


def _places_with_a_model(config: RubricConfig) -> Iterator[tuple[str, StageModel, str | None]]:
    """Yield (key prefix for errors, model settings, base URL) for the top level, each stage and each panel member."""
    stages, servers = config.models.stages, config.connection.servers
    yield "", StageModel(provider=config.models.provider), servers.base_url
    for name, stage in stages.items():
        yield f"{name}.", stage, servers.stages.get(name)
    for name, stage in stages.items():
        for position, member in enumerate(stage.panel or []):
            yield f"{name}.{PANEL}[{position}].", member, servers.members.get(position)


def _request_faults(access: ProviderAccess, habits: ProviderHabits) -> Iterator[str]:
    """Yield the faults in an address, API key settings and request fields. Each message starts with its config key."""
    if access.base_url and (fault := address_fault(access.base_url)):
        yield f"base_url {fault}"
    if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", access.key_variable or ""):
        yield "key_variable must be the name of an environment variable, such as MY_API_KEY, and not the key itself."
    if not re.fullmatch(r"[A-Za-z0-9-]*", access.key_header or ""):
        yield "key_header must be a header's name, such as api-key."
    for field in set(habits.omit or []) & {*_CARRY_THE_QUESTION, *_BOUND_THE_REPLY}:
        yield f"omit cannot hold {field}, which every request needs. Remove it, or use rename."
    for old, new in (habits.rename or {}).items():
        if old in _CARRY_THE_QUESTION or new in _CARRY_THE_QUESTION:
            yield f"rename cannot make {old} into {new}. Remove it."
    added = {"extra_body": habits.extra_body, "cache_options": habits.cache_options, "cache_mark": habits.cache_mark}
    for key, fields in added.items():
        yield from _added_field_faults(key, fields or {})


def _added_field_faults(key: str, fields: Tree) -> Iterator[str]:
    """Yield the faults in a config key whose fields are added to each request."""
    for field in fields.keys() & (("type", "text") if key == "cache_mark" else _NOT_FOR_EXTRA_BODY):
        yield f"{key} cannot set {field}, which the engine manages. Remove it."
    try:
        if _SECRET_FIELD.search(json.dumps(fields, allow_nan=False)):
            yield f"{key} is saved in the result, so it must hold no key. Use a provider's key_variable."
    except (TypeError, ValueError):
        yield f"{key} holds a date, inf or nan, which JSON cannot carry. Put it in quotes."
