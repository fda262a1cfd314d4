"""A result holds an item's records: what is written is what is read."""

import json
from pathlib import Path

import pytest
from engine.editions.supplied import with_corrections
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.domain.items import Item
from engine.domain.ratings import ExtraFields, FileRater, ModelRater, Rating
from engine.editions.derivation import derive
from engine.editions.edition import History, assemble
from engine.inputs.ratings.rated_rows import RatedRow
from engine.results.reading import result_from
from engine.results.writing import result_document, write_result
from engine.scoring.consensus import current_ratings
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
def test_samples_and_corrections_come_back_as_they_stood(config, drawn, corrections):
    given_samples = [(number, sample) for number, sample in enumerate(drawn) if sample]
    ratings = [
        Rating(criterion.key, answer, why, ModelRater("m"), why if answer else "", number, criterion.group)
        for number, sample in given_samples
        for criterion, (answer, why) in zip(config.spec.criteria, sample, strict=True)
    ]
    remarks = [ExtraFields(config.spec.extra_field_defaults | {"scoring_notes": f"{n}"}, n) for n, _ in given_samples]
    fields = config.spec.item_validator.validate(story("a"))
    item = Item("a", fields, tuple(ratings), tuple(remarks), repeats=len(drawn))
    for row in corrections:
        item = with_corrections(item, current_ratings(item, config.scoring), row, was_excluded=False)

    def document(each):
        return result_document(assemble(config, [derive(each, config)], History({}))) | {"generated_at": ""}

    [again] = result_from(document(item), Path("r.json")).items
    assert document(again) == document(item)
    assert [
        (r.criterion, r.answer, r.rationale, r.sample, r.is_correction) for r in again.ratings if r.is_correction
    ] == [(r.criterion, r.answer, r.rationale, r.sample, r.is_correction) for r in item.ratings if r.is_correction]


@pytest.mark.parametrize("number", [0, 1, 100, 101])
def test_the_file_is_the_document_indented(config, number):
    rater = FileRater("r.csv", "row 2")
    ratings = tuple(Rating(key, 0, "Line one.\n  ]", rater) for key in KEYS)
    items = [Item(each["id"], config.spec.item_validator.validate(each), ratings) for each in stories(number)]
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
