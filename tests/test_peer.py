"""The countdown's own scorer, run as a black box against the same scripted server."""

import json
import os
import subprocess

import pytest

from tests.helpers import needs, read, stories, story
from tools.scripted_server import api_error, message

pytestmark = [needs("PEER_PYTHON"), pytest.mark.slow]

CUSTOM = """
minimum_relevance_score = 5
minimum_report_score = 7
[scorer]
model = "other"
web_search = true
max_iterations = 3
[scoring]
trifecta_points = [0, 2, 4, 9]
[scoring.severity_thresholds]
EXISTENTIAL = 11
[clock]
initial_seconds = 600
half_scale_points = 37.5
initial_evidence_points = 191
"""


def eventful(call):
    match call.item, call.stage:
        case "s001", "scorer":
            return call.reply(output=[message("") | {"content": [{"type": "refusal", "refusal": "No."}]}])
        case "s002", "writer":
            return call.reply(status="incomplete", incomplete_details={"reason": "max_output_tokens"})
        case "s003", "relevance" if len(call.turns) == 1:
            return call.reply(call.output() | {"relevance_score": 1})
        case "s004", "scorer":
            return call.reply("{}")
        case "s005", "relevance":
            return api_error(400, "context_length_exceeded")
    if "tools" in call.body:
        citation = {
            "type": "url_citation",
            "url": "https://example.com",
            "title": "T",
            "start_index": 0,
            "end_index": 1,
        }
        action = {"type": "search", "query": "q", "sources": [{"type": "url", "url": "https://example.com"}]}
        search = {"type": "web_search_call", "id": "ws", "status": "completed", "action": action}
        return call.reply(output=[search, message(json.dumps(call.output()), [citation])])
    return None


def comparable(result):
    """As text, so that order and number types count. An error's wording is each tool's own."""
    for record in result["stories"]:
        record["error"] = record["error"] and record["error"].partition(":")[0]
    result |= {"generated_at": None, "prompt_sha256": list(result["prompt_sha256"])}
    return json.dumps({key: value for key, value in result.items() if key != "provenance"}, indent=1)


@pytest.mark.parametrize("settings", ["", CUSTOM, "write_reports = false\n[clock]\ninitial_evidence_points = 1070000"])
@pytest.mark.usefixtures("over_http")
def test_equal_results(run, server, settings):
    server.script = eventful
    odd = story("odd", title=" Été ", source_url="HTTP://É.com", subreddit="x", metadata={"a": [1, " b"]})
    ours = run([*stories(40), story("off-topic"), odd], config=settings, status=1)
    command = [
        "-m",
        "skynet_countdown",
        "--input",
        "stories.json",
        "--config",
        "settings.toml",
        "--output",
        "peer.json",
    ]
    peer = subprocess.run([os.environ["PEER_PYTHON"], *command], env=os.environ | {"OPENAI_API_KEY": "none"})
    assert peer.returncode == 1
    assert comparable(ours) == comparable(read("peer.json"))
