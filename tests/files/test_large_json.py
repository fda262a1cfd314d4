import json

import pytest

from engine.files.json_arrays import arrays_of_objects, parse_without_array, unparsed_members
from engine.files.json_pieces import json_pieces


def test_arrays_of_objects_are_found_and_split_without_parsing_their_members():
    data = b'{"n": [1], "none": [], "page": {"rows": [{"a": 1, "a": 2}, {}]}}'
    arrays = arrays_of_objects(data)
    assert list(arrays) == [("none",), ("page", "rows")]
    assert list(unparsed_members(arrays["page", "rows"])) == [b'{"a": 1, "a": 2}', b"{}"]
    assert parse_without_array(data, arrays["page", "rows"]) == {"n": [1], "none": [], "page": {"rows": []}}


@pytest.mark.parametrize("length", [0, 1, 100, 101, 250])
def test_a_document_in_pieces_is_the_same_as_one_written_whole(length):
    document = {"title": "Café", "rows": [{"n": [number]} for number in range(length)], "last": {"a": None}}
    pieces = json_pieces(document | {"rows": iter(document["rows"])})
    assert b"".join(pieces).decode() == json.dumps(document, indent=2, ensure_ascii=False) + "\n"
