from pathlib import Path

import pytest

from engine import RubricateError
from engine.files.reading import MAX_SPEC_BYTES, read_json, read_text, read_toml
from tests.helpers import write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_toml_as_notepad_and_powershell_save_it(encoding):
    assert read_toml(write("c.toml", "write_reports = false\r\n".encode(encoding)))["write_reports"] is False


@pytest.mark.parametrize(
    ("read", "content", "complaint"),
    [
        (read_toml, "a = ", "is not valid TOML"),
        (read_toml, "a = " + "[" * 70 + "]" * 70, "more than 64 levels"),
        (read_toml, "a = " + "9" * 400, "beyond the limit"),
        (read_json, "{", "is not valid JSON"),
        (read_json, '{"a": 1, "a": 2}', "duplicate key"),
        (read_json, "[NaN]", "JSON has no NaN"),
        (read_json, "[-1e999]", "beyond the limit"),
        (read_json, '"\\ud800"', "lone surrogate"),
        (read_json, "[" * 70 + "]" * 70, "more than 64 levels"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_bad_file_is_refused_with_its_name_and_cause(read, content, complaint):
    with pytest.raises(RubricateError, match=f"^given: .*{complaint}"):
        read(write("given", content))


def test_a_file_may_reach_the_size_limit_but_not_pass_it():
    assert len(read_text(write("a.txt", "x" * MAX_SPEC_BYTES))) == MAX_SPEC_BYTES
    with pytest.raises(RubricateError, match="larger than the limit of 4 MB"):
        read_text(write("a.txt", "x" * (MAX_SPEC_BYTES + 1)))


def test_a_missing_file():
    with pytest.raises(RubricateError, match=r"absent\.txt: cannot be read"):
        read_text(Path("absent.txt"))
