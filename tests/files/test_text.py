from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import RubricateError
from engine.files.reading import read_text
from engine.files.text import AUTO_DETECT
from tests.helpers import write

HEADER = "id,title,url,date,summary\r\n"
WORDS = ["Größe", "€5", "it’s", "™", "…", "ÉTÉ", "señor", "3°", "½"]
BEYOND = ["Привет", "人工智能", "🔥🔥🔥", "█████", "→", "\u200b.", "\x1b[0m", "coding: cp1252"]


def table(title, plain_rows=0):
    rows = [f"p{index},Plain,https://example.com/p{index},2026-01-01,x\r\n" for index in range(plain_rows)]
    return "".join([HEADER, *rows, f"a,{title},https://example.com/a,2026-01-01,x\r\n"])


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]), st.sampled_from([0, 1, 40]))
@pytest.mark.slow
def test_the_usual_encodings_are_detected(data, encoding, plain_rows):
    words = st.sampled_from(WORDS if encoding == "cp1252" else WORDS + BEYOND)
    title = " ".join(data.draw(st.lists(words, min_size=1, max_size=2 if encoding == "cp1252" else 200)))
    text, notes = table(title, plain_rows), []
    assert read_text(write("s.csv", text.encode(encoding)), AUTO_DETECT, notes.append) == text.replace("\r\n", "\n")
    assert ("Windows-1252" in "".join(notes)) == (encoding == "cp1252")


@pytest.mark.parametrize("rows", [1, 2000])
def test_damage_is_not_taken_for_another_encoding(rows):
    write("s.csv", table("x", rows).replace("Plain", "Café").encode().replace(b"a,x", b"a,\xe9"))
    with pytest.raises(RubricateError, match=f"line {rows + 2}: is damaged"):
        read_text(Path("s.csv"), AUTO_DETECT)


def test_by_default_only_unicode_is_read():
    with pytest.raises(RubricateError, match=r"line 2: is damaged, or in another encoding\. Save it as UTF-8\.$"):
        read_text(write("s.csv", table("Größe").encode("cp1252")))
