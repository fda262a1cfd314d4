import json
import shlex

import pytest

from tests.helpers import KEYS, read_sheet, write_sheet
from tests.studies import fill


@pytest.mark.slow
def test_a_blind_review_works_through_what_the_sheet_leaves_blank(example, cli, review, tab):
    cli("audit", example, "--sample", 3, "--seed", 4, "--output", "sheet.csv")
    first, *rest = read_sheet("sheet.csv")
    fill("sheet.csv", {first["id"]: dict.fromkeys(KEYS, 0)})
    running = review(example, "--blind", "--audit", "sheet.csv")
    rater = tab(running).type("Ann\n").lists(*(row["title"] for row in rest)).press("n")
    for row in rest:
        assert rater.is_at(row["title"])[":is(input:checked, .opinions, mark)"].count() == 0
        rater.type("11100000\n")
    command = rater.is_at("All done").press("w").shows("#comparison", "audit")["#comparison"].inner_text()
    found = json.loads(cli(*shlex.split(command)[1:], "--json").stdout)
    assert (found["seed"], found["sample"], found["criteria"]["t1"]["pairs"]) == (4, 3, 3)


def test_a_part_of_a_sheet_offers_only_its_own_rows(example, cli, review):
    cli("audit", example, "--sample", 4, "--output", "sheet.csv")
    rows = read_sheet("sheet.csv")
    queue = review(example, "--audit", write_sheet("half.csv", rows[2:])).as_("Bo").get()
    assert [f"id={row['id']}" in queue for row in rows] == [False, False, True, True]
    assert 'id="blind"' in queue
