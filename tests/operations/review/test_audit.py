import json
from pathlib import Path

from engine.inputs.options import ReadOptions
from engine.operations.review.composing import ProposedChange
from engine.operations.review.subjects import AuditSubject
from tests.helpers import KEYS, read_sheet
from tests.operations.review.reviews import record


def test_the_log_names_its_draw_and_serves_no_other(example, cli):
    for seed in (1, 2):
        cli("audit", example, "--sample", 1, "--seed", seed, "--output", f"{seed}.csv")
    act = read_sheet("1.csv")[0]["id"], ProposedChange(dict.fromkeys(KEYS, 0))
    record(AuditSubject(example, Path("1.csv"), ReadOptions()), act, blind=True)
    assert json.loads(cli("audit", example, "--ratings", "1.blind-ann.jsonl", "--json").stdout)["seed"] == 1
    refusal = cli("review", example, "--audit", "2.csv", "--log", "1.blind-ann.jsonl", "--no-open", status=1)
    assert "same audit sample" in refusal.output
