import json

import pytest

from engine.spec.configs.parts import FieldChoice
from engine.spec.field_names import missing_from, only_named, without_named
from engine.spec.shown_fields import layered

FIELDS = {
    "id": "a",
    "user.name": "Bo",
    "info": {"gold": 1, "desk": "science"},
    "turns": [{"text": "Hi.", "reward": 0}, "A remark.", {"text": "Bye.", "reward": 1}],
    "cell": '{"gold": 2, "page": 7}',
}


@pytest.mark.parametrize(
    ("name", "kept", "hidden"),
    [
        ("user.name", {"user.name": "Bo"}, "Bo"),
        ("info.gold", {"info": {"gold": 1}}, 1),
        ("turns.reward", {"turns": [{"reward": 0}, None, {"reward": 1}]}, [0, 1]),
        ("cell.gold", {"cell": '{"gold": 2}'}, 2),
    ],
)
def test_a_name_leads_through_objects_lists_and_json(name, kept, hidden):
    assert only_named(FIELDS, [name]) == kept
    assert missing_from(without_named(FIELDS, [name]), FIELDS) == {name: hidden}


def test_what_is_not_hidden_keeps_its_order_and_its_spelling():
    fields = {"z": '{ "a":1 }', "note": "[sic] gold", "id": "a"}
    assert json.dumps(without_named(fields, ["z.gold", "note.other"])) == json.dumps(fields)
    assert list(only_named(fields, ["id", "z"])) == ["z", "id"]


def test_broken_json_that_mentions_a_hidden_key_is_withheld_whole():
    assert without_named({"cell": '{"gold": 2, "pa'}, ["cell.gold"]) == {"cell": None}


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        (((), ("a",)), ((), ("b",)), ((), ("a", "b"))),
        (((), ("a", "b")), (("a",), ()), (("a",), ("b",))),
        (((), ("a.x",)), (("a",), ()), (("a",), ("a.x",))),
        (((), ("a",)), (("a.x",), ()), (("a.x",), ())),
        ((("a", "b"), ()), ((), ("b",)), (("a", "b"), ("b",))),
        ((("a",), ()), (("b",), ()), (("b",), ())),
    ],
)
def test_a_later_choice_uncovers_only_what_it_names(earlier, later, expected):
    first, second, both = (FieldChoice(*map(list, each)) for each in (earlier, later, expected))
    assert layered(first, second) == both
