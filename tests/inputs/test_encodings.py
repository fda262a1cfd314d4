import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import RubricateError, load_config
from tests.helpers import KEYS, write

HEADER = "id,title,url,date,summary\r\n"
WORDS = ["Größe", "€5", "it’s", "™", "…", "ÉTÉ", "señor", "3°", "½"]
BEYOND = ["Привет", "人工智能", "🔥🔥🔥", "█████", "→", "\u200b.", "\x1b[0m", "coding: cp1252"]


def table(title, plain_rows=0):
    rows = [f"p{index},Plain,https://example.com/p{index},2026-01-01,x\r\n" for index in range(plain_rows)]
    return "".join([HEADER, *rows, f"a,{title},https://example.com/a,2026-01-01,x\r\n"])


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]), st.sampled_from([0, 1, 40]))
def test_the_usual_encodings_need_no_flag(items, data, encoding, plain_rows):
    words = st.sampled_from(WORDS if encoding == "cp1252" else WORDS + BEYOND)
    title = " ".join(data.draw(st.lists(words, min_size=1, max_size=2 if encoding == "cp1252" else 200)))
    assert items("s.csv", table(title, plain_rows).encode(encoding))[-1]["title"] == title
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


@pytest.mark.parametrize("rows", [1, 2000])
def test_damage_is_not_taken_for_another_encoding(items, rows):
    with pytest.raises(RubricateError, match=f"line {rows + 2}: is damaged"):
        items("s.csv", table("x", rows).replace("Plain", "Café").encode().replace(b"a,x", b"a,\xe9"))


def test_a_config_from_powershell():
    assert load_config(write("c.toml", "write_reports = false\r\n".encode("utf-16"))).values["write_reports"] is False
