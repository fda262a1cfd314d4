"""The limits, defaults and descriptions of a rubric's config keys, as JSON Schema.

`parts.py` has the same keys as types, and a test checks that the two agree.
"""

from typing import get_args

from msgspec import to_builtins
from msgspec.structs import replace

from engine.domain.settings import SEARCH_PRICE, StructuredOutput, Tier
from engine.scoring.clock import MAX_POINTS
from engine.spec.keys.rubric import RubricKeys, SettingKeys
from engine.spec.schemas import record, schema_for
from engine.trees import Tree


def setting(kind: str, default: object, description: str, **limits: object) -> Tree:
    """Return the schema of a key that has a default."""
    return {"type": kind, "default": default, "description": description, **limits}


def optional(kind: str, description: str, **limits: object) -> Tree:
    """Return the schema of a key with no default. Unset, it is in no request and no result."""
    return {"type": kind, "description": description, **limits}


_RATE = {"type": "number", "minimum": 0}

CONNECTION = {
    "request_timeout_seconds": setting(
        "number", 180.0, "The longest that one request may take. With flex the default is 900.", exclusiveMinimum=0
    ),
    "api_max_retries": setting("integer", 2, "Further tries after a network or server fault.", minimum=0),
    "base_url": setting("string", "", "The server's address. Empty: OPENAI_BASE_URL, or else the provider's own."),
    "api": setting("string", "responses", "Unless you set it, the provider chooses.", enum=["responses", "chat"]),
    "service_tier": setting(
        "string", "auto", "flex is slower, at half price.", enum=["auto", "default", "flex", "priority"]
    ),
    "prices": setting(
        "object",
        {},
        'USD a million tokens, as in: prices."my-model" = { input = 1.0, cached_input = 0.1, output = 4.0 }',
        additionalProperties={
            "type": "object",
            "properties": dict.fromkeys(["input", "cached_input", "cache_write", "output"], _RATE)
            | {"search": _RATE | {"default": SEARCH_PRICE}},
            "required": ["input", "output"],
            "additionalProperties": False,
        },
    ),
}

MODEL: Tree = {
    "model": {"type": "string", "minLength": 1, "description": "The server's name for the model."},
    "reasoning_effort": {
        "type": "string",
        "enum": ["omit", "none", "minimal", "low", "medium", "high", "xhigh", "max"],
        "description": "omit leaves the parameter out.",
    },
    "max_iterations": {
        "type": "integer",
        "minimum": 1,
        "description": "Attempts at a valid reply, the first included.",
    },
    "max_output_tokens": {"type": "integer", "minimum": 1, "description": "Reasoning counts towards it."},
}

_NAME = {"type": "string", "minLength": 1}

PROVIDER = {
    "base_url": optional("string", "The server's URL."),
    "key_variable": optional("string", "The environment variable that holds the API key. Without it, no key is sent."),
    "key_header": optional("string", "A header that carries the key, besides `Authorization`."),
    "api": optional(
        "string", "The API to use, `responses` or `chat`. The default is `chat`.", enum=["responses", "chat"]
    ),
    "structured_output": optional(
        "string",
        "How to ask for JSON. Every value except `json_schema` puts the schema in the prompt.",
        enum=list(get_args(StructuredOutput)),
    ),
    "omit": optional("array", "Request fields to leave out.", items=_NAME),
    "rename": optional("object", "Request fields to send under another name.", additionalProperties=_NAME),
    "extra_body": optional("object", "Fields to add to every request."),
    "reasoning_effort": MODEL["reasoning_effort"] | {"description": "The effort for stages that set none."},
    "concurrency": optional(
        "integer", "The most requests to send at once. The default is 16.", minimum=1, maximum=1000
    ),
    "request_timeout_seconds": optional(
        "number", "The timeout, unless the config sets one. The default is 180.", exclusiveMinimum=0
    ),
    "price_list": optional("string", "The provider's id in `genai-prices`. Without it, its models have no list price."),
    "cuts_prompts": optional(
        "string", "Set this if the server cuts long prompts. Its text is the advice that the error gives."
    ),
    "tiers": optional(
        "array",
        "The service tiers that the server takes, with `batch` for the Batch API. The default is all of them.",
        items={"type": "string", "enum": list(get_args(Tier))},
    ),
    "lacks_models": optional(
        "array",
        "Patterns for models that the server lacks. If the spec's default model matches one, you must name a model.",
        items=_NAME,
    ),
    "cache_from_tokens": optional(
        "integer", "The fewest tokens of fixed text that the server caches. 0 means that it has no cache.", minimum=0
    ),
    "cache_models": optional("array", "The models that cache only up to a mark, as in `gpt-6*`.", items=_NAME),
    "cache_mark": optional("object", "The fields that mark the end of the fixed text, for the `cache_models`."),
    "cache_options": optional("object", "Fields to add to each request, for the `cache_models`."),
    "schema_omit": optional("array", "The JSON Schema keywords that the server refuses.", items=_NAME),
    "schema_max_properties": optional(
        "integer", "A schema with more properties than this goes in the prompt. 0 means no limit.", minimum=0
    ),
    "schema_max_depth": optional(
        "integer", "A schema nested deeper than this goes in the prompt. 0 means no limit.", minimum=0
    ),
}

COLUMNS = "columns"
ITEMS = "items"
SAME_EVENTS = "same_events"

# A spec may have taken one of these names for a setting or a stage, and then keeps it.
OPTIONAL_KEYS = {
    "provider": optional("string", 'The kind of server, as in: provider = "ollama"', minLength=1),
    "model": optional("string", 'For stages that name none, as in: model = "qwen3:8b"', minLength=1),
    "providers": optional(
        "object",
        'Add or change a provider, as in: providers.mine = { base_url = "http://127.0.0.1:9000/v1" }',
        additionalProperties={"type": "object", "properties": PROVIDER, "additionalProperties": False},
    ),
    COLUMNS: optional(
        "object",
        'Fill a field from an input\'s other columns, as in: columns.summary = "{description}"',
        additionalProperties=_NAME,
    ),
    ITEMS: optional(
        "object",
        'Choose the fields that the model sees, with show or hide, as in: items.hide = ["metadata"]',
        properties={
            "show": {"type": "array", "items": _NAME, "minItems": 1},
            "hide": {"type": "array", "items": _NAME},
        },
        additionalProperties=False,
    ),
    SAME_EVENTS: optional("boolean", "Whether to flag items that may report one event, as in: same_events = false"),
}

ONE_STAGE = {
    "provider": optional("string", 'For this stage alone, as in: provider = "anthropic"', minLength=1),
    "base_url": optional("string", 'For this stage alone, as in: base_url = "http://127.0.0.1:9000/v1"'),
    "temperature": optional("number", "Sent only if set, as in: temperature = 0.2", minimum=0),
    "seed": optional("integer", "Each repeat adds 1 to it, as in: seed = 7", minimum=-(2**53), maximum=2**53),
    "extra_body": optional("object", "More request fields, as in: extra_body = { top_p = 0.9 }"),
}

SEARCH = {
    "web_search": setting("boolean", False, "Let the model check the evidence with hosted search."),
    "web_search_context_size": setting(
        "string", "medium", "How much a search brings back.", enum=["low", "medium", "high"]
    ),
    "max_tool_calls": setting("integer", 5, "Searches allowed in each request.", minimum=1),
}

PANEL = "panel"
MOST_MEMBERS = 20


def _panel_schema(stage_keys: Tree) -> Tree:
    """Return the schema of the `panel` key. A member may set any of its stage's keys for itself."""
    own = {key: {k: v for k, v in part.items() if k != "default"} for key, part in stage_keys.items()}
    member = record({"model": own.pop("model")}, own | ONE_STAGE | {"name": _NAME})
    description = 'Several models rate, as in: panel = [{ model = "a" }, { model = "b", provider = "anthropic" }]'
    return {PANEL: optional("array", description, items=member, maxItems=MOST_MEMBERS)}


RATING = {"quote_evidence": setting("boolean", False, "Each rating above 0 must quote the item, and is checked.")}

CLOCK = {
    "initial_seconds": {"type": "number", "exclusiveMinimum": 0, "description": "The time at zero points."},
    "half_scale_points": {"type": "number", "exclusiveMinimum": 0, "description": "Points that halve the gap."},
    "initial_evidence_points": setting(
        "integer", 0, "Points carried over from earlier runs.", minimum=0, maximum=MAX_POINTS
    ),
    "floor_seconds": setting("number", 0.0, "The time that the clock nears but never passes.", minimum=0),
}

# Keys that a strict reader of a result's `config` does not know. They are left out while at their defaults.
_ADDED_KEYS = ("base_url", "api", "service_tier", "quote_evidence", "floor_seconds")
ADDITIONS = [(key, (CONNECTION | RATING | CLOCK)[key]["default"]) for key in _ADDED_KEYS]


def required_schemas(keys: RubricKeys) -> Tree:
    """Return the schemas of a config's settings, connection, stages, `scoring` and clock, with a rubric's defaults."""
    schemas = {name: _setting_schema(each) for name, each in keys.settings.items()} | CONNECTION
    model = _with_defaults(MODEL, to_builtins(keys.model_defaults))
    for name, stage in keys.stages.items():
        own = model | (SEARCH if stage.search else {})
        rating, panel = (RATING, _panel_schema(own)) if stage.rates else ({}, {})
        schemas[name] = record(own | rating, ONE_STAGE | panel)
    schemas["scoring"] = schema_for(keys.scoring)
    if keys.clock:
        schemas["clock"] = record(_with_defaults(CLOCK, to_builtins(keys.clock)))
    return schemas


def _setting_schema(keys: SettingKeys) -> Tree:
    """Return the schema of the config key that a `[settings.NAME]` table declares, with its default and limits."""
    limits: Tree = to_builtins(replace(keys, profile=True))  # at its default, `profile` is left out
    return schema_for(keys.default) | limits


def _with_defaults(schemas: Tree, defaults: Tree) -> Tree:
    return {key: part | ({"default": defaults[key]} if key in defaults else {}) for key, part in schemas.items()}
