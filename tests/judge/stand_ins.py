"""Each provider's quirks, as its documentation and its users' reports give them. Every reply is scripted."""

import json
import re

from tools.scripted_server import Raw, api_error


def _unasked(call, *fields):
    return next((field for field in fields if field in call.body), None)


def _format(call):
    return call.body.get("response_format", {}).get("type")


def _unconstrained(call):
    """With no schema to hold it, a model knows the shape only from the prompt, and chats."""
    if '"additionalProperties"' not in call.instructions:
        return call.reply("Here are my thoughts, in no particular shape.")
    return call.reply(f"Certainly.\n```json\n{json.dumps(call.output())}\n```")


def _with_message(call, **fields):
    return call.reply(choices=[{"finish_reason": "stop", "message": fields}])


def _chat_only(call):
    return None if call.chat else api_error(404, "not_found")


def _needs_max_tokens(call):
    """Without it, the reply has no limit and the budget none either."""
    assert "max_tokens" in call.body


def openai(call):
    if field := _unasked(call, "max_tokens", "seed"):
        return api_error(400, "unknown_parameter", f"Unknown parameter: '{field}'.")
    return None


def azure(call):
    if "api-key" not in call.headers:
        return api_error(401, "401", "Access denied.")
    if field := _unasked(call, "store", "service_tier"):
        return api_error(400, None, f"Unrecognized request argument supplied: {field}")
    schema = json.dumps(call.body.get("response_format"))
    if re.search(r'"(minLength|pattern|minimum|maximum|minItems)":', schema) or schema.count('"rationale": {') > 50:
        return api_error(400, None, "Invalid schema for response_format.")
    return None


def anthropic(call):
    if _format(call) == "json_object":
        return api_error(400, None, "response_format.type: Input should be 'json_schema'")
    return _chat_only(call) or _unconstrained(call)


def gemini(call):
    if field := _unasked(call, "store", "seed", "service_tier"):
        return Raw(
            [{"error": {"code": 400, "message": f'Invalid JSON payload received. Unknown name "{field}".'}}], 400
        )
    return _chat_only(call)


def openrouter(call):
    assert {"id": "context-compression", "enabled": False} in call.body["plugins"]
    return _unconstrained(call)


def groq(call):
    if _format(call) == "json_schema":
        return api_error(400, None, "This model does not support response format `json_schema`.")
    if field := _unasked(call, "store", "service_tier", "reasoning_effort"):
        return api_error(400, None, f"property '{field}' is unsupported")
    return _unconstrained(call)


def deepseek(call):
    if _format(call) == "json_schema":
        return api_error(400, "invalid_request_error", "This response_format type is unavailable now")
    return _chat_only(call) or _needs_max_tokens(call) or _unconstrained(call)


def mistral(call):
    if field := _unasked(call, "max_completion_tokens", "store", "seed", "service_tier"):
        detail = [{"type": "extra_forbidden", "loc": ["body", field], "msg": "Extra inputs are not permitted"}]
        return Raw({"object": "error", "message": {"detail": detail}, "code": None}, 422)
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    return _chat_only(call) or _with_message(
        call, content=[thought, {"type": "text", "text": json.dumps(call.output())}]
    )


def litellm(call):
    if field := _unasked(call, "reasoning_effort", "store"):
        return api_error(400, "400", f"UnsupportedParamsError: the model does not support parameters: ['{field}']")
    return _unconstrained(call)


def vllm(call):
    return call.reply(f"A draft: {{}}.\n</think>\n\n{json.dumps(call.output())}")


def ollama(call):
    if _unasked(call, "reasoning", "reasoning_effort"):
        return api_error(400, None, f'"{call.body["model"]}" does not support thinking')
    return _needs_max_tokens(call)


def lmstudio(call):
    if _format(call) == "json_object":
        return Raw({"error": "'response_format.type' must be 'json_schema' or 'text'"}, 400)
    if not call.chat:
        return _unconstrained(call)
    return _needs_max_tokens(call) or _with_message(call, content="", reasoning_content=json.dumps(call.output()))


def llamacpp(call):
    return None if _format(call) == "json_schema" else _unconstrained(call)
