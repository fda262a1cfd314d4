import json
import shlex

from tests.helpers import KEYS, example_run, read_sheet, write_sheet
from tests.studies import fill


def test_a_blind_review_works_through_what_the_sheet_leaves_blank(run, cli, review, tab):
    example_run(run)
    cli("audit", run.output, "--sample", 3, "--seed", 4, "--output", "sheet.csv")
    first, *rest = read_sheet("sheet.csv")
    fill("sheet.csv", {first["id"]: dict.fromkeys(KEYS, 0)})
    running = review(run.output, "--blind", "--audit", "sheet.csv")
    rater = tab(running).type("Ann\n").lists(*(row["title"] for row in rest)).press("n")
    for row in rest:
        assert rater.is_at(row["title"])[":is(input:checked, .opinions, mark)"].count() == 0
        rater.type("11100000\n")
    command = rater.is_at("All done").press("w").shows("#comparison", "audit")["#comparison"].inner_text()
    found = json.loads(cli(*shlex.split(command)[1:], "--json").stdout)
    assert (found["seed"], found["sample"], found["criteria"]["t1"]["pairs"]) == (4, 3, 3)


def test_a_part_of_a_sheet_offers_only_its_own_rows(run, cli, review):
    example_run(run)
    cli("audit", run.output, "--sample", 4, "--output", "sheet.csv")
    rows = read_sheet("sheet.csv")
    queue = review(run.output, "--audit", write_sheet("half.csv", rows[2:])).as_("Bo").get()
    assert [f"id={row['id']}" in queue for row in rows] == [False, False, True, True]


def test_the_log_names_its_draw_and_serves_no_other(run, cli, review):
    example_run(run)
    for seed in (1, 2):
        cli("audit", run.output, "--sample", 1, "--seed", seed, "--output", f"{seed}.csv")
    running = review(run.output, "--audit", "1.csv").as_("Ann")
    running.act(read_sheet("1.csv")[0]["id"], **dict.fromkeys(KEYS, 0))
    running.stop()
    assert json.loads(cli("audit", run.output, "--ratings", "1.blind-ann.jsonl", "--json").stdout)["seed"] == 1
    refusal = cli("review", run.output, "--audit", "2.csv", "--log", "1.blind-ann.jsonl", "--no-open", status=1)
    assert "same audit's draw" in refusal.output
