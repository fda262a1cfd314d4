"""The config keys that the engine itself understands, as JSON Schema."""

from engine.scoring.clock import MAX_POINTS
from engine.trees import Tree


def setting(kind: str, default: object, description: str, **limits: object) -> Tree:
    return {"type": kind, "default": default, "description": description, **limits}


_RATE = {"type": "number", "minimum": 0}

CONNECTION = {
    "request_timeout_seconds": setting(
        "number", 180.0, "The longest that one request may take. With flex the default is 900.", exclusiveMinimum=0
    ),
    "api_max_retries": setting("integer", 2, "Further tries after a network or server fault.", minimum=0),
    "base_url": setting("string", "", "An OpenAI-compatible server. Empty: OPENAI_BASE_URL, or else OpenAI itself."),
    "api": setting("string", "responses", "llama.cpp and LM Studio need chat.", enum=["responses", "chat"]),
    "service_tier": setting(
        "string", "auto", "flex is slower, at half price.", enum=["auto", "default", "flex", "priority"]
    ),
    "prices": setting(
        "object",
        {},
        'USD a million tokens, as in: prices."my-model" = { input = 1.0, cached_input = 0.1, output = 4.0 }',
        additionalProperties={
            "type": "object",
            "properties": {"input": _RATE, "cached_input": _RATE, "output": _RATE, "search": _RATE | {"default": 0.01}},
            "required": ["input", "output"],
            "additionalProperties": False,
        },
    ),
}

MODEL = {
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

SEARCH = {
    "web_search": setting("boolean", False, "Let the model check the evidence with hosted search."),
    "web_search_context_size": setting(
        "string", "medium", "How much a search brings back.", enum=["low", "medium", "high"]
    ),
    "max_tool_calls": setting("integer", 5, "Searches allowed in each request.", minimum=1),
}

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


def with_defaults(schemas: Tree, defaults: Tree) -> Tree:
    return {key: part | ({"default": defaults[key]} if key in defaults else {}) for key, part in schemas.items()}
