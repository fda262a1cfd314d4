"""An index in a folder: `run --index`, the review, and `publish`."""

import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import feedparser
import pytest

from tests import commands
from tests.helpers import (
    EXAMPLES,
    FIXTURES,
    ROOT,
    RUBRICATE,
    by_id,
    needs,
    read,
    write,
    write_sheet,
    write_stories,
)
from tests.news import FERRY, INSULIN, OUTLETS, news
from tests.operations.index.desk import SIGNED, calls
from tests.report.markup import read_page
from tests.review.conftest import review  # noqa: F401

ADDRESS = "https://example.org/clock/"
OTHERS = [
    news(name, 1, title, title)
    for name, title in {
        "exam": "Essay marker rewards length",
        "grid": "Untested patch reaches power stations",
        "court": "Judge fines firm for invented citations",
        "drone": "Delivery drones swarm airport",
        "voice": "Cloned voice empties pension",
        "mine": "Haul truck ignores blast warning",
    }.items()
]


@pytest.fixture
def week(desk):
    def invoke(stories, *flags, status=0):
        given = ["--input", write_stories(stories)] if stories else []
        return desk.command("run", "--index", "index", *given, *flags, status=status).output

    return invoke


def publish(*flags, status=0, site="site"):
    return commands.invoke("publish", "index", "--site", site, "--base-url", ADDRESS, *flags, status=status).output


def files():
    return sorted(path.stem for path in Path("index").glob("0*.json"))


def decisions(**by_item):
    return write_sheet("fixes.csv", [{"id": name, "decision": each} | SIGNED for name, each in by_item.items()])


def site_bytes(folder="site"):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_eight_weeks_with_the_same_two_commands(desk, week, review):  # noqa: F811
    def in_review(item_id, **act):
        editor = review("index", "--no-open").as_("desk")
        editor.act(item_id, **act)
        editor.post("save")
        editor.stop()

    def day(number):
        return f"2026-{3 + number // 5:02}-{1 + 7 * ((number - 1) % 4):02}"

    weeks = [
        [FERRY, INSULIN],
        OTHERS[:1],
        [OUTLETS[0], OTHERS[1]],
        OTHERS[2:4],
        [],
        OTHERS[4:5],
        OTHERS[5:],
        [OUTLETS[1]],
    ]
    so_far, links = [], set()
    for number, stories in enumerate(weeks, 1):
        so_far += stories
        if number == 2:
            desk.failing = {("exam", "scorer")}
            week(so_far, "--date", day(number), status=1)
            assert "1 failed (exam)" in publish(status=3)
            desk.failing = set()
        if number == 5:
            in_review("court", decision="retract", reason="The source withdrew it.")
        week(so_far, "--date", day(number))
        assert {name for name, _ in desk.bought} == {each["id"] for each in stories}
        if number in (3, 8):
            assert "1 flagged for review" in publish(status=3)
            in_review(
                stories[0]["id"],
                **(
                    {"decision": "merge", "into": "insulin", "reason": "Same."}
                    if number == 3
                    else {"decision": "keep_both"}
                ),
            )
        if number == 4:
            was = by_id(read(f"index/{files()[-1]}.json"))["drone"]["assessment"]["trifecta"]["t1"]["score"]
            in_review("drone", t1=1 - was, reason="Checked.")
            week(so_far, "--date", day(number))
            assert desk.bought == calls("drone", stages=["writer"])
        assert f"published as edition {number}, of {day(number)}" in publish()
        entry = feedparser.parse("site/feed.xml").entries[0]
        links |= set(re.findall(r'href="([^"]*#item-[^"]*)"', entry.content[0].value))
        links |= {f"{ADDRESS}#item-{each['id']}" for each in stories}
        changes = read(f"index/{files()[-1]}.json")["provenance"].get("changes")
        if number > 1:
            assert {each["id"] for each in changes["items"] if not each["before"]} == {each["id"] for each in stories}
            assert (changes["before"]["date"], changes["points"]["corrected"]) == (day(number - 1), 0)
        assert ("The source withdrew it." in entry.content[0].value) is (number == 5)

    assert len(files()) > 8 and sorted(path.name for path in Path("site/editions").iterdir()) == list("12345678")
    assert len(links) > 15
    titles = {each["id"]: each["title"] for each in so_far}
    for link in links:
        folder, anchor = link.removeprefix(ADDRESS).split("#")
        assert titles[anchor.removeprefix("item-")] in read_page(f"site/{folder}index.html").one(f"#{anchor}").text
    assert titles["court"] in read_page("site/editions/4/index.html").one("#superseded").text
    card = read_page("site/editions/4/index.html").one("#item-court")
    assert card.one(".alarm").text == "Withdrawn since this edition. Retracted by desk: The source withdrew it."
    publish(site="afresh")
    assert site_bytes("afresh") == site_bytes()


@pytest.mark.slow
def test_running_twice_adds_nothing(desk, week):
    config = write("settings.toml", f'base_url = "{desk.server.url}"\nmodel = "small"\nclock.half_scale_points = 800')
    for _ in range(2):
        printed = week([FERRY], "--config", config, "--date", "2026-03-09")
    assert (files(), desk.bought) == (["0001"], {}) and "Nothing is new, so index/0001.json" in printed
    publish()
    week([FERRY], "--config", config, "--date", "2026-03-16")
    assert files() == ["0001"]


def test_a_story_that_still_fails_adds_nothing_and_exits_1(week):
    week([FERRY], "--offline", status=1)
    assert "still failed: ferry" in week([FERRY], "--offline", status=1) and files() == ["0001"]


@pytest.mark.slow
def test_two_runs_at_once_cannot_fork_it(desk, week):
    week([FERRY])
    reply, is_asked, may_reply = desk.server.script, threading.Event(), threading.Event()
    desk.server.script = lambda call: (is_asked.set(), may_reply.wait(30), reply(call))[-1]
    command = [*RUBRICATE, "run", "--index", "index", "--input", write_stories([INSULIN], "first.json")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        assert is_asked.wait(30)
        try:
            assert "another command is writing" in week(OTHERS[:1], status=1) and not desk.bought
            assert "another command is writing" in publish(status=1)
        finally:
            may_reply.set()
    week(OTHERS[:1])
    assert first.returncode == 0 and by_id(read("index/0003.json")).keys() == {"ferry", "insulin", "exam"}


@pytest.mark.slow
def test_a_correction_before_publishing_keeps_the_weeks_stories_and_date(desk, week):
    week([FERRY], "--date", "2026-03-02")
    publish()
    week([INSULIN, *OTHERS[:2]], "--date", "2026-03-09")
    week(None, "--ratings", decisions(grid="exclude"))
    desk.command("report", "index", "--output", "digest.md")
    digest = Path("digest.md").read_text("utf-8")
    assert digest.count("\n### ") == 2
    assert re.findall(r"^\| (\d) \| (2026\S+)", digest, re.MULTILINE) == [("2", "2026-03-09"), ("1", "2026-03-02")]
    assert "| Added | 2 |" in digest and "| New, but not counted | 1 |" in digest
    changes = json.loads(desk.command("changes", "index", "--json").stdout)
    assert changes == json.loads(desk.command("changes", "index/0001.json", "index", "--json").stdout)
    assert "Give that day or a later one" in week(OTHERS[2:3], "--date", "2026-03-01", status=1) and not desk.bought


def test_commands_take_the_folder(desk, week):
    week([FERRY])
    week([INSULIN])
    assert json.loads(desk.command("table", "index", "--json").stdout)["all"]["count"] == 2
    assert "2 stories" in desk.command("trial", "index", "--model", "other", "--estimate").stdout
    assert "no published one" in desk.command("changes", "index", status=1).output
    Path("empty").mkdir()
    assert "empty: has no edition" in desk.command("table", "empty", status=1).output


@pytest.mark.parametrize(
    ("flags", "status", "complaint"),
    [
        (["--index", "index", "--output", "a.json"], 2, "cannot go with --from or --output"),
        (["--index", "index", "--from", "a.json"], 2, "copy that into the folder"),
        (["--input", "a.csv", "--output", "a.json", "--date", "2026-01-01"], 2, "only with --index"),
        (["--index", "index", "--date", "9 March"], 2, "--date"),
        (["--index", "index", "--input", EXAMPLES / "stories.json", "--date", "2926-03-09"], 1, "in the future"),
        (["--index", "index"], 1, "has no edition yet"),
        (["--index", ROOT / "README.md"], 1, "an index is a folder"),
    ],
)
def test_run_refuses(cli, flags, status, complaint):
    assert complaint in cli("run", *flags, status=status).output and not files()


@pytest.mark.slow
def test_a_review_saves_on_top_of_a_run_that_came_meanwhile(week, review):  # noqa: F811
    week([FERRY])
    editor = review("index", "--no-open").as_("desk")
    assert "nothing to save" in editor.post("save", 422)["problem"]
    editor.act("ferry", decision="retract", reason="A hoax.")
    assert "0001.review.jsonl: has 1 act that the latest edition lacks" in week([INSULIN])
    assert "--ratings index/0001.review.jsonl" in publish("--allow-unfinished", status=3)
    editor.post("save")
    assert {name: each["status"] for name, each in by_id(read("index/0003.json")).items()} == {
        "ferry": "excluded",
        "insulin": "written",
    }
    assert "saved in the index, so it cannot be undone" in editor.undo("ferry", 1, 422)["problem"]
    editor.act("ferry", decision="restore", reason="It was true.")
    editor.post("save")
    assert [each["status"] for each in read("index/0004.json")["stories"]] == ["written", "written"]
    publish()


@pytest.mark.slow
def test_an_unfinished_edition_says_so_on_its_page(desk, week):
    desk.failing = {("ferry", "scorer")}
    week([FERRY, INSULIN, OUTLETS[0]], status=1)
    assert "1 failed (ferry), and 1 flagged for review (glut)" in publish(status=3)
    assert not Path("index/publications.json").exists() and not site_bytes()
    publish("--allow-unfinished")
    said = "This edition was published with 1 story that had failed, and 1 story still flagged for review."
    assert read_page("site/index.html").one("#unfinished").text == said
    assert (
        read_page("site/index.html")
        .one("#item-ferry p.alarm")
        .text.endswith("answer could not be used, so it does not count.")
    )
    first = site_bytes()
    assert "was already published" in publish() and site_bytes() == first


@pytest.mark.slow
def test_a_published_file_cannot_be_lost_or_replaced(week):
    week([FERRY])
    publish()
    week([INSULIN])
    Path("index/0001.json").rename("kept.json")
    assert "lacks '0001.json', which has been published" in week(OTHERS[:1], status=1)
    shutil.copy("index/0002.json", "index/0001.json")
    assert "is not the file that was published" in publish(status=1)
    assert len(read("index/publications.json")["editions"]) == 1


@pytest.mark.slow
def test_a_file_that_was_copied_in_cannot_skip_a_published_edition(week):
    week([FERRY])
    week([INSULIN])
    publish()
    shutil.copy("index/0001.json", "index/0003.json")
    assert "do not run from the last published edition" in publish(status=1)


@pytest.mark.slow
def test_an_index_goes_on_from_plain_files(desk, week):
    desk.run([FERRY])
    desk.run([INSULIN])
    Path("index").mkdir()
    shutil.copy(desk.path, "index/0001.json")
    assert "edition 2" in publish()
    week(OTHERS[:1])
    assert "edition 3" in publish()


@pytest.mark.slow
def test_a_stored_folder_still_publishes(cli):
    shutil.copytree(FIXTURES / "index-folder", "index")
    assert "index/0003.json was already published as edition 2, of 2026-03-16" in publish()
    assert [row["status"] for row in read("site/ratings.json")] == ["counted"] * 3


@pytest.mark.slow
def test_the_digest_has_the_weeks_new_stories_beside_a_later_retraction(desk, cli):
    cli("run", "--index", "index", "--input", EXAMPLES / "index/week1.csv", "--date", "2026-03-09")
    publish()
    cli("run", "--index", "index", "--input", EXAMPLES / "index/week2.csv", "--date", "2026-03-16")
    rows = "insulin-glut,merge into pharmacy-orders,desk,One event.\nexam-marker,retract,desk,The board denies it."
    cli("run", "--index", "index", "--ratings", write("fixes.csv", f"id,decision,author,reason\n{rows}\n"))
    publish()
    cli("report", "index", "--output", "digest.md")
    digest = Path("digest.md").read_text("utf-8")
    assert "The board denies it." in digest and digest.count("\n### ") == 2


@needs("ACTIONLINT")
@pytest.mark.parametrize("folder", ["index", "fleet"])
def test_the_workflows_pass_actionlint(folder):
    done = subprocess.run([os.environ["ACTIONLINT"], EXAMPLES / folder / "weekly.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.slow
def test_the_workflow_keeps_the_replies_if_an_editor_pushes_meanwhile():
    step = (EXAMPLES / "index/weekly.yml").read_text("utf-8").partition("if: always()\n        run: |\n")[2]
    write("keep.sh", step.partition("      - if:")[0])
    script = """
        git init -q --bare -b main origin && git clone -q origin editor && cd editor && git checkout -qB main
        git config user.name Editor && git config user.email editor@example.org
        add() { mkdir -p index && echo "$2" > "index/$1.json"; }
        share() { git add . && git commit -qm Edition && git push -qu origin main; }
        add 0001 first && share && git clone -q ../origin ../runner && add 0002 reviewed && share
        cd ../runner && add 0002 rated && echo paid > replies.sqlite
        bash -e ../keep.sh >/dev/null || echo failed
        cd ../editor && git pull -q && cat replies.sqlite index/0002.json
    """
    assert subprocess.check_output(["bash", "-e"], input=script, text=True).split() == ["failed", "paid", "reviewed"]
