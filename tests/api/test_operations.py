"""Each method gives what its command gives for the same result."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import tomli_w
from msgspec import to_builtins
from openai import OpenAI

import rubricate
from rubricate import RubricateError
from tests.api.conftest import SPEC, by_text, seen, texts, tone_of
from tests.helpers import edit, read, write
from tools.scripted_server import ScriptedServer


@pytest.fixture
def frame():
    """Give rows with no ids, in another order than that of their index as numbers or as text."""
    rows = pd.DataFrame(texts(24)).assign(
        topic=list("ab") * 12, system=["old"] * 12 + ["new"] * 12, case=[*range(12)] * 2
    )
    return rows.sample(frac=1, random_state=0)


@pytest.fixture
def rated(rubric, server, frame):
    result = rubric.rate(frame, show="text")
    result.save("rated.json")
    return result


@pytest.fixture
def people(frame):
    """Give codes that differ from the stand-in's on every fourth row."""
    tones = [(tone_of(text) + (label % 4 == 0)) % 3 for label, text in frame["text"].items()]
    codes = pd.DataFrame({"tone": tones}, frame.index).sort_index()
    codes.to_csv("people.csv", index_label="id")
    return codes


def same_as(printed, found, *keys):
    """Assert that an object has the values of a command's JSON, under these keys or else all."""
    document = json.loads(printed.stdout)
    keys = keys or document
    assert {key: json.loads(json.dumps(to_builtins(getattr(found, key)))) for key in keys} == {
        key: document[key] for key in keys
    }


@pytest.mark.slow
def test_table(rated, frame, cli):
    flags = ["--by", "topic", "--between", "system", "--pair-by", "case", "--list", "2", "--sort", "difference"]
    table = rated.table("topic", between="system", pair_by="case", worst=2, sort="difference")
    same_as(cli("table", "rated.json", *flags, "--json"), table)
    means = frame.join(rated.to_pandas()).groupby("topic")["score"].mean()
    assert rated.table(by=["topic"]).to_pandas().set_index("topic")["mean"].to_dict() == pytest.approx(means.to_dict())
    assert repr(rated.table(by="topic")).split() == cli("table", "rated.json", "--by", "topic").stdout.split()
    assert rated.table(against="rated.json").to_polars()["difference.mean"].to_list() == [0]


def test_a_failed_row_fails_a_requirement(rubric, server):
    table = rubric.rate([*texts(2), {"text": "unanswerable"}]).table(require="mean >= 0")
    assert not table.passed and "since 1 item failed" in str(table)


def test_compare_with_a_reference(rated, people, cli):
    found = rated.compare(reference=people)
    same_as(cli("compare", "rated.json", "--reference", "people.csv", "--json"), found, "criteria", "among_people")
    assert found.criteria["tone"].agreement == 0.75 == found.to_polars()["agreement"][0]
    assert list(found.disputed.to_pandas()["id"]) == ["0", "4", "8", "12", "16", "20"]
    assert found.by_level.to_pandas()["support"].sum() == 24 and "Precision" in repr(found)


def test_ratings_with_no_ids_are_matched_by_index_or_else_by_position(rated, frame, people, notes):
    in_order = people.loc[frame.index]
    long = pd.concat([people.assign(coder=name) for name in ("Ann", "Bo")])
    forms = [people["tone"], frame.join(people), long, long.reset_index(names="item"), [people, "people.csv"]]
    for reference in forms:
        assert rated.compare(reference=reference).criteria["tone"].agreement == 0.75
    assert rated.compare(reference=people.iloc[:8:4]).criteria["tone"].agreement == 0 and "by position" not in notes()
    for reference in (pl.from_pandas(in_order), in_order.to_dict("records")):
        assert rated.compare(reference=reference).criteria["tone"].agreement == 0.75 and "by position" in notes()


def test_ratings_that_cannot_be_matched_are_refused(rubric, rated, frame, people):
    renumbered = frame.join(people).reset_index(drop=True)
    for reference, cause in [
        (renumbered, "do not line up with the rated ones, since they differ in 'text'"),
        (rubric.rate(renumbered, show="text"), "do not line up"),
        (people.set_axis(people.index + 1), "labels that the rated rows lack: '24'"),
        (pl.from_pandas(people[:5]), "has 5 rows and no id"),
    ]:
        with pytest.raises(RubricateError, match=cause):
            rated.compare(reference=reference)
    with pytest.raises(RubricateError, match="repeats labels"):
        rubric.rate(frame.set_axis([0, 1] * 12)).compare(reference=people[:2])
    with pytest.raises(RubricateError, match="no column is named id"):
        rubric.rate(write("rows.csv", "id,text\n1,a\n2,b\n")).compare(reference=people[:2])


def test_compare_two_or_more(rated, people, cli):
    pair, group = rated.compare(people), rated.compare(people, rated)
    same_as(cli("compare", "rated.json", "people.csv", "--json"), pair, "criteria", "scores", "coverage")
    same_as(cli("compare", "rated.json", "people.csv", "rated.json", "--json"), group, "criteria")
    assert tuple(pair.to_polars()["kappa_low", "kappa_high"].row(0)) == pair.criteria["tone"].kappa_interval
    assert list(group.to_pandas()["alpha"]) == [group.criteria["tone"].alpha] and "--" not in repr(group)


def test_an_edited_frame_corrects_only_what_was_changed(rated, notes):
    edited, was = rated.to_pandas(), tone_of("text 7")
    edited.loc[7, "tone"] = (was + 1) % 3
    corrected = rated.rescore(ratings=edited)
    assert notes() == f"Note: 1 rating changed: 7 tone {was} → {(was + 1) % 3}."
    assert corrected.to_pandas()["score"].equals(edited["tone"].rename("score"))
    assert pd.isna(corrected.to_pandas().loc[7, "tone_rationale"]) and rated.to_pandas().loc[7, "tone"] == was


def test_rescore_with_another_spec_or_config(rated):
    weighted = SPEC | {"scoring": {"weight": 2}, "calculation": {"score": "scoring.weight * tone"}}
    doubled = rated.rescore(spec=weighted)
    tripled = [doubled.rescore(config={"scoring": {"weight": 3}})]
    tripled.append(rated.rescore(spec=rubricate.load(weighted, config={"scoring": {"weight": 3}})))
    assert [[row.score for row in each] for each in (doubled, *tripled)] == [
        [times * row.score for row in rated] for times in (2, 3, 3)
    ]


def test_trial(rated, people, server, cli):
    def better_when_small(call):
        level = people["tone"][int(seen(call)["text"].split()[1])]
        small = call.reply({"tone": {"score": int(level), "rationale": "Scripted."}})
        return small if call.body["model"] == "gpt-5.4-mini" else by_text(call)

    server.script = better_when_small
    assert rated.trial(model="gpt-5.4-mini", reference=people, estimate=True).calls == 48
    found = rated.trial(model="gpt-5.4-mini", reference=people)
    printed = cli("trial", "rated.json", "--model", "gpt-5.4-mini", "--reference", "people.csv", "--json")
    same_as(printed, found, "verdict", "criteria", "judgement")
    found.report("trial.html")
    assert (found.criteria["tone"].candidate, len(server.calls), len(found.to_polars()["fixed"][0])) == (1, 72, 6)
    assert "Verdict" in repr(found) and "text 20" in Path("trial.html").read_text("utf-8")


@pytest.mark.parametrize("through", ["config", "client"])
def test_a_trial_goes_to_the_callers_own_server_but_never_to_one_that_a_file_names(
    frame, people, server, through, monkeypatch
):
    with ScriptedServer(by_text) as own:
        rubric = rubricate.load(SPEC, config={"base_url": own.url} if through == "config" else None)
        rated = rubric.rate(frame[:4], client=OpenAI(base_url=own.url, api_key="sk") if through == "client" else None)
        rated.trial(model="gpt-5.4-mini", reference=people.loc[frame.index[:4]])
        assert (len(own.calls), len(server.calls)) == (12, 0)
        rated.save("rated.json")
        if through == "config":
            monkeypatch.delenv("OPENAI_BASE_URL")
            with pytest.raises(RubricateError, match="Give yours with `config`"):
                rubricate.open("rated.json").trial(model="gpt-5.4-mini", estimate=True)


def test_audit(rated, people, cli, notes):
    sample = rated.audit(sample=10, seed=3)
    sheet = sample.to_pandas()
    assert "topic" not in sheet and sheet["tone"].isna().all() and list(sheet["id"]) == list(map(str, sheet.index))
    sheet["tone"] = people["tone"]
    sheet.to_csv("sheet.csv", index=False)
    found = rated.audit(ratings=sheet, by="topic")
    assert notes() == ""
    same_as(cli("audit", "rated.json", "--ratings", "sheet.csv", "--by", "topic", "--json"), found, "total", "groups")
    assert list(found.to_pandas()["group.topic"].fillna("")) == ["", "", "a", "a", "b", "b"]
    larger = rated.audit(sample=12, ratings=sheet)
    assert larger.ids[:10] == sample.ids and larger.to_polars()["tone"].null_count() == 2
    sample.save("ours.csv")
    cli("audit", "rated.json", "--sample", 10, "--seed", 3, "--output", "theirs.csv")
    assert Path("ours.csv").read_bytes() == Path("theirs.csv").read_bytes()
    assert rated.audit(ratings=people.sample(8, random_state=0), declared_random=True).is_declared
    rated.report("digest.md", audit=found)
    assert "People rated a random 10" in Path("digest.md").read_text("utf-8")


def test_estimate(rubric, rated, frame, server):
    more = pd.concat([frame, pd.DataFrame([{"text": "new"}] * 2)])
    estimate = rubric.estimate(more, show="text")
    assert (estimate.calls, estimate.most_calls, len(server.calls)) == (1, 2, 24) and 0 < estimate.low < estimate.high
    assert rubric.estimate(more, model="unlisted").high is None and "No request was made" in repr(estimate)


def test_check(cli):
    write("spec.toml", tomli_w.dumps(SPEC | {"calculation": {"score": "2 - tone"}}))
    found = (rubric := rubricate.load(Path("spec.toml"))).check()
    assert not found.passed and str(found) == cli("check", "--spec", "spec.toml", status=1).stdout.rstrip()
    edit("spec.toml", "2 - tone", "tone")
    with pytest.raises(RubricateError, match="has changed since it was loaded"):
        rubric.check()


@pytest.mark.slow
def test_reports_are_the_commands(rated, cli):
    for name in ("page.html", "sheet.csv", "digest.md"):
        rated.report(name)
        cli("report", "rated.json", "--output", f"their-{name}")
        assert Path(name).read_bytes() == Path(f"their-{name}").read_bytes()
    rated.report("page.html", by="topic", overwrite=True)
    assert read("rated.json")["complete"] and Path("page.html").read_bytes() != Path("their-page.html").read_bytes()


def test_one_column_that_lines_up_does_not_excuse_the_text(rubric, server):
    rows = pd.DataFrame(texts(6)).assign(source=list("aaabbb"))
    resorted = rows.iloc[[2, 1, 0, 5, 4, 3]].reset_index(drop=True).assign(tone=1)
    with pytest.raises(RubricateError, match="differ in 'text'"):
        rubric.rate(rows, ratings=resorted, offline=True)
    retyped = rows.assign(tone=1, source=list("baabbb"))
    assert rubric.rate(rows, ratings=retyped, offline=True).complete


def test_real_ids_are_not_taken_for_made_up_ones_against_the_text(rubric, server, notes):
    rated, codes = rubric.rate(pd.DataFrame(texts(4))), pd.DataFrame(texts(4)).assign(id=[1, 2, 3, 4], tone=0)
    codes.to_csv("codes.csv", index=False)
    codes.drop(columns="id")[::-1].reset_index(drop=True).to_csv("renumbered.csv")
    for reference in (codes, "codes.csv", "renumbered.csv"):
        with pytest.raises(RubricateError, match="do not line up"):
            rated.compare(reference=reference)
    rated.compare(reference=codes[["id", "tone"]])
    assert "are taken for their index labels or positions" in notes()


def test_ids_from_a_mapped_column_are_taken_from_it_in_the_ratings_too(rubric, server):
    rubric.rate(pd.DataFrame(texts(3)).assign(doc=[3, 1, 2]), columns={"id": "{doc}"}).save("rated.json")
    codes = pd.DataFrame({"doc": [1, 2, 3], "tone": [0, 1, 2]})
    assert [row.score for row in rubricate.open("rated.json").rescore(ratings=codes)] == [2, 0, 1]


def test_a_table_pairs_other_answers_but_not_other_questions(rubric, server, notes):
    asked = pl.DataFrame({"question": list("abcd"), "text": list("wxyz")})
    old, new = rubric.rate(asked), asked.with_columns(text=pl.col("text") + "!")
    assert rubric.rate(new).table(against=old).all.difference.pairs == 4 and "paired by" not in notes()
    with pytest.raises(RubricateError, match="differ in 'question'"):
        rubric.rate(new.reverse()).table(against=old)


def test_a_results_own_frame_is_refused_once_it_is_sorted(rated):
    with pytest.raises(RubricateError, match="differ in 'tone_rationale'"):
        rated.rescore(ratings=rated.to_polars().sort("score"))


def test_a_new_frame_takes_a_correction_back_and_an_old_one_does_not(rated):
    old, was = rated.to_pandas(), tone_of("text 7")
    corrected = rated.rescore(ratings=pd.DataFrame({"tone": [(was + 1) % 3], "author": "Ann"}, index=[7]))
    new = corrected.to_pandas()
    new.loc[7, "tone"] = was
    assert corrected.rescore(ratings=old).to_pandas().loc[7, "tone"] == (was + 1) % 3
    assert corrected.rescore(ratings=new).to_pandas().loc[7, ["tone", "needs_review"]].tolist() == [was, False]


@pytest.mark.parametrize("ids", [{}, {"id": list("abcd")}])
def test_edits_that_have_no_effect_get_a_note_and_rows_left_out_do_no_harm(rubric, server, notes, ids):
    rated = rubric.rate(pd.DataFrame({"text": ["w", None, "y", "z"]} | ids), skip_invalid=True, limit=3)
    edited = rated.to_pandas(fields=True)
    edited.loc[0, "tone"], edited.loc[2, "score"] = None, 9
    notes()
    assert rated.rescore(ratings=edited).to_pandas().equals(rated.to_pandas())
    first, third = rated[0].id, rated[2].id
    assert f"are not read: 'tone' ({first}), 'score' ({third})." in (told := notes()) and "columns" not in told
