"""Time `monitor` beside the published bridge, as whole processes on the same made-up ledgers.

uv run --extra swarm python -m tools.benchmark_monitor
"""

import json
import math
import random
import sys
import tempfile
from pathlib import Path

from tools.measuring import RUBRICATE, measure, median, size_parser

BRIDGE = """
import asyncio, json
from swarm.bridges.aeon import AeonConfig, AeonRunner
runner = AeonRunner(AeonConfig(ledger_dir="ledgers", history_max_size=10**9))
print(json.dumps(asyncio.run(runner.run_oneshot()).to_dict()))
"""


def write_ledgers(folder: Path, records: int) -> None:
    """Write made-up ledgers: two fifths each of tasks and proofs and one of reviews, over 20 repos and 50 agents."""
    chance, when = random.Random(0), "2026-01-01T00:00:00Z"
    folder.mkdir(exist_ok=True)
    with (
        (folder / "tasks.jsonl").open("w") as tasks,
        (folder / "proofs.jsonl").open("w") as proofs,
        (folder / "reviews.jsonl").open("w") as reviews,
    ):
        for index in range(records * 2 // 5):
            task_id, agent = f"task-{index}", f"agent-{chance.randrange(50)}"
            commit = f"{chance.getrandbits(160):040x}"
            task = {
                "id": task_id,
                "repo": f"example/{chance.randrange(20)}",
                "title": f"Task {index}",
                "assignedTo": agent,
            }
            status = chance.choice(["completed", "claimed", "open", "cancelled", "failed"])
            print(json.dumps(task | {"requiredAbilities": ["write"], "status": status, "createdAt": when}), file=tasks)
            proof = {
                "taskId": task_id,
                "agent": agent,
                "baseCommit": commit[::-1],
                "headCommit": commit,
                "createdAt": when,
            }
            decision = chance.choice(["merged", "ready_for_review", "needs_work", "failed"])
            print(json.dumps(proof | {"commands": ["make"], "decision": decision, "summary": "Done."}), file=proofs)
            if index % 2:
                review = {"reviewer": f"agent-{chance.randrange(50)}", "target": task_id, "expiresAt": when}
                verdict = chance.choice(["approve", "comment", "request_changes"])
                scope = {"proposalHash": commit, "paths": ["src"]}
                print(json.dumps(review | {"verdict": verdict, "scope": scope}), file=reviews)


def main(folder: Path, records: int, rounds: int) -> None:
    ours = [*RUBRICATE, "monitor", "--ledger-dir", "ledgers", "--dry-run", "--json"]
    theirs = [sys.executable, "-c", BRIDGE]
    for command in (ours, theirs):
        measure(command, folder)  # a warm-up, with no ledgers yet
    write_ledgers(folder / "ledgers", records)
    pairs = [(measure(ours, folder), measure(theirs, folder)) for _ in range(rounds)]
    mine, bridge = (median(side) for side in zip(*pairs, strict=True))
    for key in ("interaction_count", "toxicity_rate", "quality_gap"):
        if not math.isclose(json.loads(mine.printed)[key], json.loads(bridge.printed)[key]):
            sys.exit(f"The two disagree on {key}.")
    print(f"{records:,} records: Rubricate {mine}; bridge {bridge}")
    print(f"  {bridge.seconds / mine.seconds:.1f}x the speed in {mine.megabytes / bridge.megabytes:.0%} of the memory")
    write_ledgers(folder / "ledgers", 10 * records)
    large = median([measure(ours, folder) for _ in range(rounds)])
    print(f"{10 * records:,} records: Rubricate {large}")
    print(f"  {large.seconds / mine.seconds:.1f}x the time and {large.megabytes / mine.megabytes:.1f}x the memory")


if __name__ == "__main__":
    sizes = size_parser(__doc__, records=200_000, rounds=5).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(sizes))
