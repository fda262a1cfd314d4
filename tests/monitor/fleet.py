"""Ledgers to write, and what a run leaves behind."""

import json
from pathlib import Path

from tests.helpers import EXAMPLES, write

FLEET = EXAMPLES / "fleet"
ALERTS = FLEET / "alerts.toml"
KEYS = [
    "timestamp",
    "interaction_count",
    "toxicity_rate",
    "toxicity_rate_all",
    "quality_gap",
    "spread",
    "conditional_loss_initiator",
    "average_quality",
    "welfare",
    "per_interaction_type",
    "source",
    "net_social_welfare",
]


def tasks(**statuses):
    return [{"id": f"{status}-{i}", "status": status} for status, number in statuses.items() for i in range(number)]


def write_activity(*lines):
    """Write the activity log. Each line is a finished try, with these fields changed."""
    usual = {"ts": 1772000000, "type": "task", "agent": "a", "kind": "fix", "taskId": "t"}
    Path("memory").mkdir(exist_ok=True)
    write("memory/gitlawb-metrics.jsonl", "".join(f"{json.dumps(usual | line)}\n" for line in lines))


def activity_article():
    return Path("articles/fleet-activity-2026-03-01.md").read_text("utf-8")


def approvals(number):
    return [{"reviewer": f"r{index}", "verdict": "approve"} for index in range(number)]


def notices():
    path = Path("notices.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def article(day="2026-03-01"):
    return Path(f"articles/swarm-safety-eval-{day}.md").read_text("utf-8")


def log(day="2026-03-01"):
    return Path(f"memory/logs/{day}.md").read_text("utf-8")


def original_article(day, **values):
    block = dict.fromkeys(KEYS, 0.0) | {"interaction_count": 4, "welfare": {}, "source": "aeon"} | values
    Path("articles").mkdir(exist_ok=True)
    write(f"articles/swarm-safety-eval-{day}.md", f"A lede.\r\n\r\n```json\r\n{json.dumps(block, indent=2)}\r\n```\r\n")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
