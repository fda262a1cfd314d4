import io
from pathlib import Path

import pytest

from engine import RubricateError
from engine.files.delimited import delimited_rows


def parse(text):
    """Return the rows and the notices, for a table whose known headings are `id` and `title`."""
    notes = []
    rows = delimited_rows(
        Path("t"), io.StringIO(text, newline=""), lambda row: len({"id", "title"} & {*row}), notes.append
    )
    return list(rows), notes


@pytest.mark.parametrize("separator", ",;\t|")
def test_the_header_decides_the_separator_even_under_a_title(separator):
    rows, notes = parse(f"One, two, three; four; five\nid{separator}title\na{separator}b")
    assert (rows[1:], notes) == ([["id", "title"], ["a", "b"]], [])


def test_with_no_known_heading_the_widest_first_line_decides():
    assert parse("a;b;c,d")[0] == [["a", "b", "c,d"]]


@pytest.mark.parametrize(
    ("text", "title", "is_noted"),
    [
        ('id,title\na,"x ""y"" z"', 'x "y" z', False),
        ('id,title\na,"x \\"y\\" z"', 'x "y" z', True),
        ('id,title\na,"C:\\"', "C:\\", False),
        ('id\ttitle\na\t"x" y', '"x" y', False),
    ],
)
def test_each_style_of_quoting(text, title, is_noted):
    rows, notes = parse(text)
    assert (rows[1], bool(notes)) == (["a", title], is_noted)


def test_an_open_quotation_mark_names_its_row():
    with pytest.raises(RubricateError, match="t: row 3: a quotation mark is not closed"):
        parse('id,title\na,b\nc,"d\ne,f')
