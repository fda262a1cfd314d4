"""A result holds an item's records: what is written is what is read."""

import dataclasses
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from engine.domain.items import Item
from engine.domain.ratings import FileRater, ModelRater, Rating, Round
from engine.editions.derivation import derive
from engine.editions.edition import EditionStamp, History, assemble
from engine.inputs.ratings.rated_rows import RatedRow
from engine.results.reading import result_from
from engine.results.writing import result_document, write_result
from tests.editions.builders import asked, submitted, with_ratings
from tests.helpers import KEYS, copy_spec, edit, example_run, read, stories, story, write, write_ratings
from tools.scripted_server import api_error

answers = st.integers(0, 1)
words = st.sampled_from(["One.", "Two."])
samples = st.lists(st.none() | st.lists(st.tuples(answers, words), min_size=8, max_size=8), min_size=2, max_size=4)
rows = st.builds(
    RatedRow,
    st.just("r.csv"),
    st.sampled_from(["row 2", "row 3"]),
    st.dictionaries(st.sampled_from(KEYS[:3]), answers),
    st.dictionaries(st.sampled_from(KEYS[:3]), words),
    st.none() | st.just("desk"),
    st.none() | words,
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(samples, st.lists(rows, max_size=4))
@pytest.mark.slow
def test_samples_and_corrections_come_back_as_they_stood(config, drawn, corrections):
    given_samples = [(number, sample) for number, sample in enumerate(drawn) if sample]
    ratings = [
        Rating(criterion.key, answer, why, ModelRater("m"), why if answer else "", number, criterion.group)
        for number, sample in given_samples
        for criterion, (answer, why) in zip(config.spec.criteria, sample, strict=True)
    ]
    fields = config.spec.item_validator.validate(story("a"))
    item = with_ratings(asked(Item("a", fields), Round(len(drawn)), first=True), ratings)
    remarks = (config.spec.extra_field_defaults | {"scoring_notes": f"{n}"} for n in range(len(item.events)))
    item = replace(
        item, events=tuple(replace(each, fields=next(remarks)) if each.ratings else each for each in item.events)
    )
    for row in corrections:
        rationales = {key: text for key, text in row.rationales.items() if key in row.scores}
        item = submitted(item, replace(row, rationales=rationales), methodology=config).entry.item

    def document(each):
        edition = assemble(config, [derive(each, config)], History({}))
        return result_document(dataclasses.replace(edition, stamp=EditionStamp("", "published")))

    def without_events(result):
        del result["provenance"]["events"]
        return result

    [again] = result_from(document(item), Path("r.json")).items
    assert (again.events, document(again)) == (item.events, document(item))
    [again] = result_from(without_events(document(item)), Path("r.json")).items
    assert document(again)["stories"] == document(item)["stories"]
    assert [
        (r.criterion, r.answer, r.rationale, r.sample, r.is_correction) for r in again.ratings if r.is_correction
    ] == [(r.criterion, r.answer, r.rationale, r.sample, r.is_correction) for r in item.ratings if r.is_correction]


@pytest.mark.parametrize("number", [0, 1, 100, 101])
def test_the_file_is_the_document_indented(config, number):
    rater = FileRater("r.csv", "row 2")
    ratings = tuple(Rating(key, 0, "Line one.\n  ]", rater) for key in KEYS)
    items = [
        with_ratings(Item(each["id"], config.spec.item_validator.validate(each)), ratings) for each in stories(number)
    ]
    edition = assemble(config, [derive(item, config) for item in items], History({}))
    write_result(edition, Path("r.json"))
    assert (
        Path("r.json").read_text("utf-8") == json.dumps(result_document(edition), indent=2, ensure_ascii=False) + "\n"
    )


def test_a_failure_keeps_its_fields(run, rescore, server):
    server.script = lambda call: call.stage == "writer" and api_error(400, "x", "a: b")
    result = run([story("a")], status=1)
    failure = {
        "stage": "writer",
        "kind": "provider",
        "cause": "the server rejected the request (HTTP 400: 'a: b').",
        "remedy": "Check the item and the model settings.",
    }
    assert result["stories"][0]["error"] == "{stage}: {cause} {remedy}".format_map(failure)
    assert rescore(run.output, status=1)["provenance"]["items"]["a"]["failure"] == failure


def test_a_rating_that_was_edited_in_the_file_stands(run, rescore, server):
    result = run([story("a")], "--repeats", 2)
    fixed = rescore(run.output, "--ratings", write_ratings({"a": "00000000"}))
    for saved in (result, fixed):
        for cell in saved["stories"][0]["assessment"]["amplifiers"].values():
            cell["score"] = 2
        again = rescore(write("edited.json", json.dumps(saved)))
        assert again["stories"][0]["calculation"]["amplifier_points"] == 10
        assert again["provenance"]["items"]["a"].get("corrections") == saved["provenance"]["items"]["a"].get(
            "corrections"
        )


def test_a_field_that_a_spec_drops_is_held_through_any_number_of_rescores(run, rescore, server):
    server.script = lambda call: call.stage == "scorer" and call.reply(call.output() | {"scoring_notes": "A doubt."})
    run([story("a")])
    edit((spec := copy_spec()) / "schemas/assessment.schema.json", "scoring_notes", "other_notes")
    rescore(run.output, "--spec", spec)
    rescore(rescore.output)
    assert rescore(rescore.output, "--spec", "countdown")["stories"][0]["assessment"]["scoring_notes"] == "A doubt."


def test_another_programs_notes_are_handed_on(run, rescore):
    provenance = (result := example_run(run))["provenance"]
    provenance["desk"] = provenance["items"]["refund-bot"]["desk"] = {"week": 3}
    again = rescore(write("noted.json", json.dumps(result)))["provenance"]
    assert again["desk"] == again["items"]["refund-bot"]["desk"] == {"week": 3}


@pytest.mark.parametrize(
    ("notes", "complaint"),
    [
        ({"rated_by": {"source": "oracle"}}, "Invalid value 'oracle'"),
        ({"corrections": [{"criterion": "t1"}]}, "missing required field `score`"),
        ({"samples": [None, {"trifecta": {"t1": {"score": 1.5, "rationale": ""}}}]}, "got `float`"),
        ({"stale": {"writer": {"score": []}}}, "got `array`"),
    ],
)
def test_unsound_notes_are_named(run, rescore, notes, complaint):
    (result := example_run(run))["provenance"]["items"]["refund-bot"] |= notes
    del result["provenance"]["events"]
    assert rescore(write("r.json", json.dumps(result)), status=1) is None
    assert "r.json: is not a valid result: the ratings or provenance of 'refund-bot'" in rescore.printed
    assert complaint in rescore.printed


def test_a_result_as_an_editor_saves_it(run, rescore):
    text = json.dumps(example_run(run), indent=1).replace("\n", "\r\n")
    assert rescore(write("r.json", text.encode("utf-8-sig")))["stories"] == read(run.output)["stories"]
    assert rescore(write("r.json", text.encode("utf-16")))["stories"] == read(run.output)["stories"]
    rescore(write("r.json", text.replace("Skynet", "Skynét").encode("cp1252")), status=1)
    assert "is damaged, or in another encoding. Save it as UTF-8." in rescore.printed
    rescore(write("r.json", text.replace('"complete"', '"complete": false, "complete"')), status=1)
    assert 'duplicate key "complete"' in rescore.printed


def test_events_that_an_earlier_release_only_handed_on_are_not_taken_for_the_history(run, rescore):
    first = example_run(run)
    retraction = write("r.csv", "id,decision,author,reason\nrefund-bot,retract,desk,Wrong.\n")
    second = rescore(run.output, "--ratings", retraction)
    second["provenance"]["events"] = first["provenance"]["events"]
    assert rescore(write("second.json", json.dumps(second)))["stories"] == second["stories"]


def test_events_of_a_later_format_are_refused(run, rescore):
    (result := example_run(run))["provenance"]["events"]["format"] = 2
    assert rescore(write("r.json", json.dumps(result)), status=1) is None
    assert "has events format 2; this release reads 1. Upgrade" in rescore.printed
