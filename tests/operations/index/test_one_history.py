"""No editor's work is lost or misattributed, and nobody vouches for what they did not see."""

import json
import re
import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engine.editions import derivation
from engine.operations.review.composing import ProposedChange
from tests.helpers import (
    KEYS,
    NO_SAME_EVENTS,
    by_id,
    copy_spec,
    edit,
    read,
    read_sheet,
    stories,
    story,
    substance,
    write,
    write_ratings,
    write_sheet,
    write_stories,
)
from tests.operations.index.desk import calls
from tests.operations.review.reviews import correction, opened, record

KEY = "governance_vacuum"
SIGN_OFF = ProposedChange(decision="sign_off")


def by(author, **cells):
    return cells | {"author": author, "reason": f"{author} checked."}


def answer(desk, name="a", key=KEY):
    return desk.rating(name, key)["score"]


def other_answers(desk, name="a"):
    return [level for level in range(3) if level != answer(desk, name)]


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def log_of(desk, author, *acts, **options):
    record(desk.path, *acts, author=author, log=(log := Path(f"{author}.jsonl")), **options)
    return log


@pytest.fixture
def desk(desk):
    desk.run([story("a"), story("b")], config=NO_SAME_EVENTS)
    return desk


def test_every_ratings_file_is_read_in_every_command(desk, run, rescore):
    first = write_ratings({"a": "1" * 8, "b": "0" * 8})
    flags = ["--ratings", write_sheet("r.csv", [by("Ann", id="a", decision="retract")])]
    flags += ["--ratings", write_sheet("c.csv", [by("Bo", id="b", **{KEY: 1})])]
    fresh = run([story("a"), story("b")], "--offline", "--ratings", first, *flags)
    for result in (fresh, rescore(desk.path, *flags), desk.run(None, *flags)):
        a, b = result["stories"]
        assert (a["status"], b["assessment"]["amplifiers"][KEY]["score"]) == ("excluded", 1)
    assert "r.csv: decided: a retract." in desk.printed and "To review: editors" not in run.printed


def test_first_ratings_may_be_split_by_criterion_but_must_be_whole(run):
    halves = [
        write_sheet(f"{n}.csv", [{"id": "a"} | dict.fromkeys(keys, 1)]) for n, keys in enumerate((KEYS[:3], KEYS[3:]))
    ]
    assert run([story("a")], "--offline", "--ratings", halves[0], "--ratings", halves[1])["cumulative_points"] == 12
    assert run([story("a")], "--offline", "--ratings", halves[0], "--ratings", halves[0], status=1) is None
    assert "Rate every criterion, or none." in run.printed


@pytest.mark.slow
def test_every_input_is_read_and_every_report_written(desk, cli, rescore):
    inputs = [
        "--input",
        write_stories([story("c"), story("d")], "c.json"),
        "--input",
        write_stories([story("d"), story("e")], "d.json"),
    ]
    assert list(by_id(desk.run(None, *inputs, "--report", "a.html", "--report", "a.csv"))) == list("abcde")
    assert "d.json: d: an earlier input has the same" in desk.printed and desk.bought == calls(*"cde")
    rescore(desk.path, "--report", "b.md", "--report", "b.csv")
    cli("report", *inputs, "--output", "blank.csv")
    assert [len(read_sheet(name)) for name in ("a.csv", "b.csv", "blank.csv")] == [5, 5, 3]
    assert Path("a.html").exists() and Path("b.md").exists()
    write_stories([story("d", title="Other")], "d.json")
    for command in (["run", "--validate-only"], ["review", "--no-open"]):
        assert "d.json: 'd': c.json has other fields under the same id" in cli(*command, *inputs, status=1).output


def test_an_option_that_takes_one_value_says_so_if_it_is_repeated(desk):
    desk.run(None, "--model", "one", "--model=two")
    assert "--model takes one value, so only the last one is used." in desk.printed


@pytest.mark.parametrize(
    ("dropped", "later_author"),
    [((), "Bo"), ((), "Ann"), (("checksum",), "Bo"), (("checksum", "version_mark", "rated_by"), "Ann")],
)
@pytest.mark.slow
def test_a_sheet_that_is_sorted_and_renamed_is_not_applied_again(desk, dropped, later_author):
    model, (first, _) = answer(desk), other_answers(desk)
    rows = without(
        desk.sheet(a=by("Ann", our_take="Ann's.", **{KEY: first}), b=by("Ann", decision="retract")), *dropped
    )
    desk.run(rows=rows)
    desk.run(
        rows=desk.sheet(a=by(later_author, our_take="Later.", **{KEY: model}), b=by(later_author, decision="restore"))
    )
    before = desk.result
    after = desk.run(None, "--ratings", write_sheet("renamed.csv", rows[::-1]))
    assert (substance(after), after["provenance"]["items"]) == (substance(before), before["provenance"]["items"])


def test_the_same_change_from_a_newer_sheet_counts_again(desk):
    model, (first, _) = answer(desk), other_answers(desk)
    for author, level, decision in (("Ann", first, "retract"), ("Bo", model, "restore"), ("Ann", first, "retract")):
        desk.run(rows=desk.sheet(a=by(author, **{KEY: level}), b=by(author, decision=decision)))
    assert (answer(desk), desk.record("b")["status"], "conflicts" in desk.notes("a")) == (first, "excluded", False)


@pytest.mark.parametrize("is_handed_in_first", [True, False])
@pytest.mark.parametrize("retractor", ["Bo", "Ann"])
@pytest.mark.slow
def test_an_old_log_restores_nothing_that_was_retracted_since(desk, is_handed_in_first, retractor):
    log = log_of(desk, "Ann", *(("a", ProposedChange(decision=act, reason="Why.")) for act in ("retract", "restore")))
    if is_handed_in_first:
        desk.run(None, "--ratings", log)
    desk.run(rows=[by(retractor, id="a", decision="retract")])
    desk.run(None, "--ratings", shutil.copy(log, "renamed.jsonl"))
    assert desk.record("a")["status"] == "excluded"
    assert desk.notes("a")["decisions"][-1]["by"]["reason"] == f"{retractor} checked."


@pytest.mark.parametrize("signature", [{}, {"author": "Ann"}])
@pytest.mark.parametrize("kept", [None, "all but the checksum", ["id", *KEYS, "our_take"], ["id", *KEYS]])
@pytest.mark.slow
def test_an_untouched_row_of_an_older_sheet_changes_nothing(desk, kept, signature):
    older = desk.sheet()
    before = desk.run(rows=desk.sheet(a=by("Bo", our_take="Bo's.", **{KEY: other_answers(desk)[0]})))
    if kept:
        older = (
            [{name: row[name] for name in kept} for row in older]
            if isinstance(kept, list)
            else without(older, "checksum")
        )
    after = desk.run(rows=[row | signature for row in older])
    assert (substance(after), after["provenance"]["items"]) == (substance(before), before["provenance"]["items"])
    assert f"older than the ratings that stand: a {KEY}" in desk.printed


@pytest.mark.parametrize(
    ("ways", "is_at_once"),
    [(("sheet", "sheet"), False), (("sheet", "log"), True), (("log", "sheet"), True), (("log", "log"), False)],
)
@pytest.mark.slow
def test_two_editors_answers_are_flagged_until_someone_has_seen_both(desk, ways, is_at_once):
    def work(author, way, level):
        if way == "log":
            return log_of(desk, author, ("a", correction(**{KEY: level})))
        return write_sheet(f"{author}.csv", desk.sheet(a=by(author, **{KEY: level})))

    levels, before_either = other_answers(desk), desk.sheet(a=by("Cy", decision="sign off"))
    flags = [["--ratings", work(*each)] for each in zip(("Ann", "Bo"), ways, levels, strict=True)]
    for each in [flags[0] + flags[1]] if is_at_once else flags:
        desk.run(None, *each, "--report", f"page{len(desk.editions)}.html")
    note = f"Editors disagree on {KEY}: Ann gave {levels[0]}, and Bo gave {levels[1]}, which stands."
    assert answer(desk) == levels[1] and f"a: {note}" in desk.printed
    page = Path(f"page{len(desk.editions) - 1}.html").read_text("utf-8")
    assert note.replace(KEY, "Governance vacuum") in page and desk.sheet()[0]["review"] == note
    desk.run(rows=before_either)
    assert [each["by"]["author"] for each in desk.notes("a")["conflicts"][KEY]] == ["Ann", "Bo"]
    with opened(desk.path) as review:
        assert next(iter(review.state.queue.by_id.values())).flags[0] == "disputed"
    desk.run(None, "--ratings", log_of(desk, "Cy", ("a", SIGN_OFF)))
    assert (answer(desk), "conflicts" in desk.notes("a"), desk.sheet()[0]["review"]) == (levels[1], False, "")


@pytest.mark.parametrize("columns", [[KEY, "t1"], ["total_score", KEY]])
def test_a_sheet_that_is_cut_down_to_a_few_columns_undoes_nothing(desk, columns):
    older, level = [{name: row[name] for name in ("id", *columns)} for row in desk.sheet()], other_answers(desk)[0]
    desk.run(rows=[by("Ann", id="a", **{KEY: level})])
    desk.run(rows=[row | by("Bo") for row in older])
    assert answer(desk) == level


def test_a_lone_earlier_answer_with_no_reason_stands_but_is_flagged(desk):
    model = answer(desk)
    desk.run(rows=[by("Ann", id="a", **{KEY: other_answers(desk)[0]})])
    desk.run(rows=[{"id": "a", KEY: model}])
    assert answer(desk) == model and KEY in desk.notes("a")["conflicts"]


@pytest.mark.slow
def test_filling_another_name_down_a_sheet_that_was_handed_in_changes_nothing(desk):
    first, second = other_answers(desk)
    rows = desk.sheet(a=by("Ann", **{KEY: first}), b=by("Ann", decision="retract"))
    desk.run(rows=rows)
    before = desk.run(rows=desk.sheet(a=by("Bo", **{KEY: second}), b=by("Bo", decision="restore")))
    after = desk.run(rows=[row | {"author": "Cy"} for row in rows])
    assert after["provenance"]["items"] == before["provenance"]["items"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_plain_run_reads_only_the_changed_cells_of_a_second_sheet(desk, run, step):
    level = other_answers(desk)[0]
    sheets = [write_sheet("ann.csv", desk.sheet(a=by("Ann", **{KEY: level}))), write_sheet("bare.csv", desk.sheet())]
    result = run(
        [story("a"), story("b")], "--offline", *(word for each in sheets[::step] for word in ("--ratings", each))
    )
    assert result["stories"][0]["assessment"]["amplifiers"][KEY]["score"] == level and "disagree" not in run.printed


@pytest.mark.parametrize("dropped", ["", "version_mark", "checksum"])
@pytest.mark.slow
def test_an_old_sheet_restores_nothing_that_was_retracted_anew(desk, dropped):
    desk.run(rows=[by("Ann", id="a", decision="retract")])
    older = without(desk.sheet(a=by("Ann", decision="restore")), dropped)
    for author, decision in (("Bo", "restore"), ("Cy", "retract")):
        desk.run(rows=[by(author, id="a", decision=decision)])
    desk.run(rows=older)
    assert desk.record("a")["status"] == "excluded" and "a `restore` does not count" in desk.printed


def test_a_log_with_no_marks_is_not_taken_for_a_later_result_of_the_same_name(desk, rescore):
    acts = (("a", ProposedChange(decision=act, reason="Why.")) for act in ("retract", "restore"))
    log = log_of(desk, "Ann", *acts)
    write(log, re.sub(r', "mark": "[^"]*"', "", log.read_text()))
    later = desk.run(rows=[by("Bo", id="a", decision="retract")]) | {"generated_at": "2999-01-01T00:00:00Z"}
    Path("later").mkdir()
    result = rescore(write("later/edition1.json", json.dumps(later)), "--ratings", log)
    assert by_id(result)["a"]["status"] == "excluded"


def test_an_editor_can_restore_in_the_sheet_in_which_they_retracted(desk):
    rows = desk.sheet(a=by("Ann", decision="retract"))
    desk.run(rows=rows)
    desk.run(rows=[rows[0] | {"decision": "restore"}])
    assert desk.record("a")["status"] == "written"


def test_a_correction_that_a_model_reached_first_still_stands_over_the_next_answer(desk):
    older, first = desk.sheet(), answer(desk)
    next(name for name in "uvwxyz" if desk.run(None, "--rerate", "a", "--model", name) and answer(desk) != first)
    level = answer(desk)
    desk.run(rows=[older[0] | by("Ann", **{KEY: level})])
    desk.run(None, "--rerate", "a", "--model", "gpt-5.4")
    assert answer(desk) == level and "of gpt-5.4" in desk.rating("a", "t1")["rationale"]


def test_work_that_a_colleague_has_overtaken_is_held_or_named(desk):
    rows = desk.sheet(a=by("Ann", our_take="Ann's.", decision="merge into b"), b=by("Ann", t1_rationale="Ann's."))
    desk.run(rows=[by("Bo", id="a", decision="retract"), desk.flipped("b")])
    desk.run(rows=rows)
    assert "a decision replaces an earlier one, which its author had not seen: a." in desk.printed
    assert "the answer that they are for has been changed: b t1_rationale." in desk.printed
    desk.run(rows=[by("Bo", id="a", decision="restore")])
    assert desk.record("a")["report"]["our_take"] == "Ann's."


def test_a_name_alone_on_a_row_that_is_not_flagged_signs_nothing_off(desk):
    desk.run(rows=[by("Ann", id="a", decision="sign off")])
    before = desk.result["provenance"]["items"]
    assert desk.run(rows=desk.sheet(a=by("Bo"), b=by("Bo")))["provenance"]["items"] == before
    assert "have an author or a reason, but change nothing: a, b. To sign an item off" in desk.printed


def test_two_first_ratings_that_differ_are_flagged_too(run):
    files = [
        write_sheet(f"{name}.csv", [by(name, id="a", **dict.fromkeys(KEYS, 1) | {KEY: level})])
        for name, level in (("Ann", 0), ("Bo", 2))
    ]
    run([story("a")], "--offline", "--ratings", files[0], "--ratings", files[1])
    assert f"Editors disagree on {KEY}: Ann gave 0, and Bo gave 2, which stands." in run.printed


def test_rerating_all_passes_over_what_is_signed_off_and_naming_it_voids_the_sign_off(desk):
    signed = by_id(desk.run(rows=[by("Ann", id="a", decision="sign off")]))["a"]
    desk.run(None, "--rerate", "all", "--model", "other")
    assert {name for name, _ in desk.bought} == {"b"} and desk.record("a")["assessment"] == signed["assessment"]
    assert "passes over 1 story that is signed off: a." in desk.printed and "reviewed_by" in desk.notes("a")
    desk.run(None, "--rerate", "a")
    assert ("a", "scorer") in desk.bought and "reviewed_by" not in desk.notes("a")
    assert "the sign-off is void on a." in desk.printed


@pytest.mark.parametrize("way", ["sheet", "sheet without checksum", "sheet without version_mark", "log"])
@pytest.mark.parametrize("change", ["evidence", "a rating", "a new round"])
@pytest.mark.slow
def test_a_sign_off_counts_only_for_what_its_author_saw(desk, way, change):
    desk.run([story("a", title="Flagged")])
    rows = without(desk.sheet(a=by("Ann", decision="sign off")), way.removeprefix("sheet without "))
    given = log_of(desk, "Ann", ("a", SIGN_OFF)) if way == "log" else write_sheet("ann.csv", rows)
    if change == "evidence":
        desk.run([story("a", title="Changed again")])
    elif change == "a rating":
        desk.run(rows=[by("Bo", id="a", **{KEY: other_answers(desk)[0]})])
    else:
        desk.run(None, "--rerate", "a", "--model", "other")
    before = desk.notes("a")
    desk.run(None, "--ratings", given)
    assert desk.notes("a") == before and "a sign-off does not count" in desk.printed


@pytest.mark.parametrize(
    ("way", "part"), [("sheet", "Software alone"), ("sheet", "This covers armed"), ("log", "This covers armed")]
)
@pytest.mark.slow
def test_rewording_is_flagged_until_a_rating_is_given_on_the_new_words(desk, way, part):
    def rate(author):
        level = (answer(desk, key=key) + 1) % 3
        if way == "log":
            return log_of(desk, author, ("a", correction(**{key: level})))
        return write_sheet(f"{author}.csv", desk.sheet(a=by(author, **{key: level})))

    key = "physical_weaponisation"
    older = rate("Ann")
    edit((spec := copy_spec()) / "criteria.toml", part, f"{part} or not")
    desk.run(None, "--spec", spec)
    desk.run(None, "--ratings", older)
    assert [list(desk.notes(name)["reworded"]) for name in "ab"] == [[key], [key]]
    desk.run(None, "--ratings", rate("Bo"))
    assert ["reworded" in desk.notes(name) for name in "ab"] == [False, True]


@pytest.mark.slow
def test_one_criterion_can_be_rated_again(desk):
    def rationales(name):
        return {key: desk.rating(name, key)["rationale"] for key in KEYS}

    desk.run([story("off-topic")])
    for flags in (["--rerate", "a"], ["--rerate", "a"], []):
        before = rationales("a")
        desk.run(None, *flags, "--rerate-criterion", KEY, store=True)
        assert [key for key in KEYS if rationales("a")[key] != before[key]] == [KEY]
        assert desk.bought == calls(*("a" if flags else "ab"), stages=["scorer"])
    assert all(
        list(call.output()["amplifiers"]) == [KEY] and "trifecta" not in call.output() for call in desk.server.calls
    )
    assert desk.run(None, "--rerate-criterion", "governance", status=1) is None
    assert f"--rerate-criterion: 'governance' is no criterion. Did you mean '{KEY}'?" in desk.printed
    desk.command("run", "--input", "stories.json", "--rerate-criterion", KEY, "--validate-only", status=2)


def test_a_config_that_only_names_a_model_keeps_the_rules_in_run_and_puts_them_back_in_rescore(desk, cli):
    custom = desk.run(config="scoring.trifecta_points = [0, 2, 4, 8]")["config"]["scoring"]
    summary = cli("rescore", desk.path, "--config", write("m.toml", "model = 'other'"), "--output", "r.json").stdout
    assert read("r.json")["methodology_profile"] == "published"
    assert "m.toml does not set scoring.trifecta_points, so the spec's values are put back:\n" in summary
    assert "  scoring.trifecta_points was [0, 2, 4, 8], and is now [0, 1, 3, 7]\n" in summary
    assert desk.run(config="model = 'other'")["config"]["scoring"] == custom and "put back" not in desk.printed


def test_every_event_has_its_time_and_keeps_it(desk):
    start = datetime.now(UTC).replace(microsecond=0)
    first = desk.result["provenance"]["events"]["items"]["a"]
    log = log_of(desk, "Ann", ("a", SIGN_OFF))
    edit(log, read(write("act.json", log.read_text().splitlines()[1]))["at"], "2026-01-02T03:04:05Z")
    desk.run([story("a", title="Other")], "--ratings", log, "--rerate", "a", rows=[desk.flipped("a")])
    events = desk.result["provenance"]["events"]["items"]["a"]
    assert [each["at"] for each in events[: len(first)]] == [each["at"] for each in first]
    times = [datetime.fromisoformat(each["at"]) for each in events[len(first) :]]
    assert len(times) == 6 and [each for each in times if each < start] == [datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)]


@pytest.mark.parametrize("command", [["rescore"], ["run", "--offline", "--from"]])
def test_an_item_is_derived_once_unless_it_changes(run, cli, monkeypatch, command):
    items = stories(9)
    run(items, "--ratings", write_ratings({each["id"]: "0" * 8 for each in items}), "--offline", "--report", "s.csv")
    rows = [row | by("Ann", t1=1) if number < 3 else row for number, row in enumerate(read_sheet("s.csv"))]
    derived, usual = Counter(), derivation.current_ratings
    monkeypatch.setattr(
        derivation, "current_ratings", lambda item, scoring: derived.update([item.id]) or usual(item, scoring)
    )
    cli(*command, run.output, "--ratings", write_sheet("s.csv", rows), "--output", "next.json")
    assert list(derived.values()) == ([1] * 9 if command == ["rescore"] else [2] * 3 + [1] * 6)
