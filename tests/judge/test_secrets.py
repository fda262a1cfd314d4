"""A key goes to its own provider, and from there to no file and no message."""

import json
from pathlib import Path

import pytest

from engine import RubricateError, load_config
from engine.judge.backends.endpoint import find_endpoint
from tests.helpers import stories, story, write
from tools.scripted_server import Raw, ScriptedServer, api_error

KEY = "sk-test/0123456789+abcdef"
ESCAPED = {
    "plain": KEY,
    "slash": KEY.replace("/", "\\/"),
    "some": KEY.replace("+", "\\u002B").replace("-", "\\u002d"),
    "all": "".join(f"\\u{ord(character):04x}" for character in KEY),
}


@pytest.mark.parametrize("spelling", ESCAPED)
def test_an_echoed_key_reaches_no_file_and_no_message(run, server, monkeypatch, spelling):
    def echo(call):
        key = ESCAPED[spelling]
        if call.item == "page":
            return Raw(f"<p>{key}</p>")
        if call.item == "error":
            return Raw(json.dumps(api_error(400, "bad", "ECHO").body).replace("ECHO", key), 400)
        if call.item == "envelope":
            return Raw(json.dumps(call.reply(id="ECHO")).replace("ECHO", key))
        return call.reply(json.dumps(call.output()).replace("Scripted.", key))

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = echo
    result = run([story(name) for name in ("answer", "envelope", "error", "page")], status=1)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert all("[key]" in json.dumps(record) for record in result["stories"])
    written = run.printed.encode() + b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"0123456789" not in written and b"u0039" not in written


def test_each_provider_gets_only_its_own_credentials(run, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: for-openai\nauthorization: Bearer for-openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-anthropic")
    with ScriptedServer() as second, ScriptedServer() as third:
        settings = f"""
            scorer = {{ provider = "anthropic", model = "m", base_url = "{second.url}" }}
            writer.provider = "mine"
            providers.mine.base_url = "{third.url}"
        """
        assert run(stories(1), config=settings)["complete"]
    [first_call], [second_call], [third_call] = server.calls, second.calls, third.calls
    assert (first_call.stage, second_call.stage, third_call.stage) == ("relevance", "scorer", "writer")
    assert (first_call.headers["x-gateway"], "for-anthropic" in str(first_call.headers)) == ("for-openai", False)
    assert second_call.headers["authorization"] == "Bearer for-anthropic"
    assert "for-openai" not in str(second_call.headers) and "for-" not in str(third_call.headers)


def test_the_flag_does_not_send_its_key_to_the_address_of_the_configs_provider(run, server):
    with ScriptedServer() as configured:
        settings = f"provider = 'ollama'\nbase_url = '{configured.url}'"
        run(stories(1), "--provider", "groq", "--model", "m", config=settings)
        assert (len(server.calls), configured.calls) == (3, [])
        run(stories(1), "--provider", "ollama", config=settings)
        run(stories(1), "--provider", "groq", "--model", "m", config=f"base_url = '{configured.url}'")
        assert (len(server.calls), len(configured.calls)) == (3, 6)


def test_a_key_in_its_own_header_follows_no_redirect(run, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    with ScriptedServer() as elsewhere:
        server.script = lambda call: Raw("", 307, {"location": f"{elsewhere.url}/chat/completions"})
        run(stories(1), "--provider", "azure", status=1)
    assert elsewhere.calls == []


def endpoint(settings):
    """Worked out with no request, since these addresses are real."""
    return find_endpoint(load_config(write("c.toml", settings)).servers["scorer"], None, print)


def test_another_providers_address_is_refused(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://openrouter.ai/api/v1")
    with pytest.raises(RubricateError, match="OPENAI_BASE_URL is an address of openrouter"):
        endpoint("provider = 'anthropic'")
    assert endpoint("").url == endpoint("provider = 'openrouter'").url == "https://openrouter.ai/api/v1"
    assert endpoint("scorer.provider = 'anthropic'").url == "https://api.anthropic.com/v1"


def test_a_missing_key_is_named_and_no_other_stands_in(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(RubricateError, match="GROQ_API_KEY is not set"):
        endpoint("provider = 'groq'").key()
    assert endpoint("provider = 'ollama'").key() == ""


@pytest.mark.parametrize(
    "line",
    [
        f"providers.mine.key_variable = '{KEY}'",
        f"providers.mine.base_url = 'http://127.0.0.1/v1?api-version=1&api-key={KEY}'",
        f"scorer.base_url = 'http://me:{KEY}@127.0.0.1/v1'",
        f"scorer.extra_body.fallbacks = [{{ api_key = '{KEY}' }}]",
        f"scorer.extra_body.auth.api_key = '{KEY}'",
    ],
)
def test_a_key_in_the_config_is_refused_without_being_repeated(run, line):
    assert run(stories(1), "--offline", config=line, status=1) is None
    assert ("settings.toml" in run.printed, "0123456789" in run.printed) == (True, False)
