import pytest

from engine import evaluate, load_config, load_dataset
from engine.inputs.answer_fields import find_answer_fields
from tests.helpers import write
from tests.spec.language.rubrics import SMALLEST, write_spec

SPEC = f"""{SMALLEST}
[criteria.answer]
levels = ["Wrong.", "Right."]
[criteria.fault]
scale = "nominal"
levels = {{ user = "The user's.", assistant = "The assistant's." }}
[calculation]
score = "tone + answer"
"""
SENTENCES = ["It is in Paris, on the Seine.", "Nobody knows for certain yet."]
HIDDEN, CAUTION, NEITHER = (1, 0), (0, 1), (0, 0)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("tone", ["0", "2", "NA", "NA", "NA"], HIDDEN),
        ("Tone", ["Curt.", "polite.", "frendly"], HIDDEN),
        ("humanTone", [1, 2], HIDDEN),
        ("tone_rationale", SENTENCES, HIDDEN),
        ("tone", ["warm", "cold"] * 2, CAUTION),
        ("tone_of_caller", [0, 1], CAUTION),
        ("coder 2", ["Curt.", "Friendly."], CAUTION),
        ("gold", SENTENCES, CAUTION),
        ("reward", [number / 50 for number in range(50)], CAUTION),
        ("score", [3, 1], CAUTION),
        ("expected_output", SENTENCES, CAUTION),
        ("is_correct", [True, False], CAUTION),
        ("gold_member", ["yes", "no"], NEITHER),
        ("credit_score", [640, 710], NEITHER),
        ("answer", SENTENCES, NEITHER),
        ("answer", ["Paris", "42", "Blue", "1"], NEITHER),
        ("answer_explanation", SENTENCES, NEITHER),
        ("review", SENTENCES, NEITHER),
        ("author", ["Bo", "Bo"], NEITHER),
        ("stars", [0, 1, 2], NEITHER),
        ("upvote_score", list(range(50)), NEITHER),
        ("messages", [[{"role": "user", "content": "Hi there."}, {"role": "assistant", "content": "Hello."}]], NEITHER),
    ],
)
def test_a_field_is_told_by_its_name_and_its_values(name, values, expected):
    items = [{"id": str(number), name: value} for number, value in enumerate(values)]
    found = find_answer_fields(load_config(spec=write_spec(SPEC)), items)
    assert (found.certain, found.suspected) == ([name] * expected[0], [name] * expected[1])


def test_answers_are_found_at_any_depth_and_in_any_row():
    late = {
        "id": "b",
        "old": {"tone": {"score": 1, "rationale": "Fine."}},
        "coders": [{"tone": 2, "tone_reason": "Warm."}],
    }
    found = find_answer_fields(load_config(spec=write_spec(SPEC)), [{"id": "a", "cell": '{"tone": 0}'}] * 500 + [late])
    assert found.certain == ["cell.tone", "old.tone.score", "old.tone.rationale", "coders.tone", "coders.tone_reason"]


@pytest.mark.parametrize("key", ["show", "evidence"])
def test_a_field_that_is_listed_is_not_taken_for_answers(key):
    found = find_answer_fields(
        load_config(spec=write_spec(f'{SPEC}[items]\n{key} = ["tone"]')), [{"id": "a", "tone": 1}]
    )
    assert (found.certain, found.suspected) == ([], [])


def test_the_python_api_hides_them_too(server):
    config, notes = load_config(spec=write_spec(SMALLEST)), []
    dataset = load_dataset(write("in.csv", "id,reply,tone\na,Hello there.,2"), config, notice=notes.append)
    result = evaluate(dataset, config)
    assert server.calls[0].turns[0]["content"] == '{"item": {"id": "a", "reply": "Hello there."}}'
    assert result.config["items"] == {"hide": ["tone"]} and "tone: hidden" in notes[0]
