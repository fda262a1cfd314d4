import pytest

from engine import RubricateError
from tests.files.test_text import BEYOND, WORDS, table
from tests.helpers import KEYS, write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_usual_encodings_need_no_flag(items, encoding):
    title = " ".join(WORDS if encoding == "cp1252" else WORDS + BEYOND)
    assert items("s.csv", table(title, 40).encode(encoding))[-1]["title"] == title
    assert ("Windows-1252" in items.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("encoding", "title"), [("cp1251", "Робот полил ковёр в холле и ушёл"), ("GBK", "机器人给地毯浇水了")]
)
def test_another_encoding_is_refused_until_it_is_named(items, run, encoding, title):
    content = table(title).encode(encoding)
    with pytest.raises(RubricateError, match=r"line 2: .* --encoding"):
        items("s.csv", content)
    ratings = write("r.csv", f"id,{','.join(KEYS)},author\na,{'0,' * 8}Größe")
    result = run("s.csv", "--encoding", encoding, "--ratings", ratings, "--offline")
    assert result["stories"][0]["story"]["title"] == title
    assert result["provenance"]["items"]["a"]["rated_by"]["author"] == "Größe"


def test_an_unknown_encoding(items):
    with pytest.raises(RubricateError, match="'ansi-ish' is unknown"):
        items("s.csv", table("x"), encoding="ansi-ish")
