"""Time `monitor` beside the published bridge, as whole processes on the same made-up ledgers.

uv run --extra swarm python -m tools.benchmark_monitor
"""

import json
import math
import random
import sys
import tempfile
from pathlib import Path

from tools.measuring import RUBRICATE, measure, median

RECORDS = 200_000
ROUNDS = 5
BRIDGE = """
import asyncio, json
from swarm.bridges.aeon import AeonConfig, AeonRunner
runner = AeonRunner(AeonConfig(ledger_dir="ledgers", history_max_size=10**9))
print(json.dumps(asyncio.run(runner.run_oneshot()).to_dict()))
"""


def write_ledgers(folder: Path, records: int) -> None:
    """Two fifths each of tasks and proofs and one of reviews, over 20 repos and 50 agents."""
    chance, when = random.Random(0), "2026-01-01T00:00:00Z"
    folder.mkdir(exist_ok=True)
    with (
        (folder / "tasks.jsonl").open("w") as tasks,
        (folder / "proofs.jsonl").open("w") as proofs,
        (folder / "reviews.jsonl").open("w") as reviews,
    ):
        for index in range(records * 2 // 5):
            name, agent, commit = f"task-{index}", f"agent-{chance.randrange(50)}", f"{chance.getrandbits(160):040x}"
            task = {
                "id": name,
                "repo": f"example/{chance.randrange(20)}",
                "title": f"Task {index}",
                "assignedTo": agent,
            }
            status = chance.choice(["completed", "claimed", "open", "cancelled", "failed"])
            print(json.dumps(task | {"requiredAbilities": ["write"], "status": status, "createdAt": when}), file=tasks)
            proof = {
                "taskId": name,
                "agent": agent,
                "baseCommit": commit[::-1],
                "headCommit": commit,
                "createdAt": when,
            }
            decision = chance.choice(["merged", "ready_for_review", "needs_work", "failed"])
            print(json.dumps(proof | {"commands": ["make"], "decision": decision, "summary": "Done."}), file=proofs)
            if index % 2:
                review = {"reviewer": f"agent-{chance.randrange(50)}", "target": name, "expiresAt": when}
                verdict = chance.choice(["approve", "comment", "request_changes"])
                scope = {"proposalHash": commit, "paths": ["src"]}
                print(json.dumps(review | {"verdict": verdict, "scope": scope}), file=reviews)


def main(folder: Path) -> None:
    ours = [*RUBRICATE, "monitor", "--ledger-dir", "ledgers", "--dry-run", "--json"]
    theirs = [sys.executable, "-c", BRIDGE]
    for command in (ours, theirs):
        measure(command, folder)  # a warm-up, with no ledgers yet
    write_ledgers(folder / "ledgers", RECORDS)
    rounds = [(measure(ours, folder), measure(theirs, folder)) for _ in range(ROUNDS)]
    mine, bridge = (median(side) for side in zip(*rounds, strict=True))
    for key in ("interaction_count", "toxicity_rate", "quality_gap"):
        if not math.isclose(json.loads(mine.printed)[key], json.loads(bridge.printed)[key]):
            sys.exit(f"The two disagree on {key}.")
    print(f"{RECORDS:,} records: Rubricate {mine}; bridge {bridge}")
    print(f"  {bridge.seconds / mine.seconds:.1f}x the speed in {mine.megabytes / bridge.megabytes:.0%} of the memory")
    write_ledgers(folder / "ledgers", 10 * RECORDS)
    large = median([measure(ours, folder) for _ in range(ROUNDS)])
    print(f"{10 * RECORDS:,} records: Rubricate {large}")
    print(f"  {large.seconds / mine.seconds:.1f}x the time and {large.megabytes / mine.megabytes:.1f}x the memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
