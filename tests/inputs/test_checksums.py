"""A row's checksum tells a person's edits from what a spreadsheet does to a cell on its own."""

import pytest

from engine.inputs.ratings.checksums import changed_cells, row_checksum
from tests.helpers import FIXTURES, read_sheet

ROW = {"id": "a", "score": "1.5", "reason": "Checked."}


def is_changed(exported, returned):
    """Return whether a cell counts as changed, in a row whose other cells are left alone."""
    changed = changed_cells(ROW | {"score": returned}, row_checksum(ROW | {"score": exported}))
    assert changed in (set(), {"score"})
    return bool(changed)


@pytest.mark.parametrize(
    ("exported", "returned"),
    [
        ("1.5", "1,5"),
        ("1.5", "1,50"),
        ("1.5", " 1,5 "),
        ("1.5", "+1,5"),
        ("-1.5", "-1,5"),
        ("-1.5", "'-1,5"),
        ("0.25", "0,25"),
        ("1.125", "1,125"),
        ("1234.5", "1234,5"),
        ("2", "2,0"),
        ("2", "2,000"),
        ("1.5e-07", "1,5E-07"),
        ("0.3333333333333333", "0,333333333333333"),
        ("1,5", "1.5"),
    ],
)
def test_a_decimal_comma_is_no_change(exported, returned):
    assert not is_changed(exported, returned)


@pytest.mark.parametrize(
    ("exported", "returned"),
    [
        ("1.5", "1,6"),
        ("1.5", "2,5"),
        ("1.5", "1,05"),
        ("1.5", "-1,5"),
        ("1.5", "1,5000001"),
        ("1.5", "15"),
        ("15", "1,5"),
        ("1", "1,5"),
        ("2", "1,5"),
        ("1125", "1,125"),
        ("", "0,5"),
    ],
)
def test_another_number_is_a_change_whatever_its_decimal_mark(exported, returned):
    assert is_changed(exported, returned)


@pytest.mark.parametrize(
    ("exported", "returned"), [("No. Never.", "No, Never."), ("Up by 1.5", "Up by 1,5"), ("1.5.2", "1,5,2")]
)
def test_a_comma_in_text_is_not_a_decimal_mark(exported, returned):
    assert is_changed(exported, returned)


@pytest.mark.parametrize(
    ("exported", "returned"),
    [
        ("2.0", "2"),
        ("1500", "1.5E+03"),
        ("true", "TRUE"),
        ("'=A1", "=A1"),
        ("Two\nlines", " Two\r\nlines "),
        ("", "NA"),
        ("2026-02-01", "01/02/2026"),
        ("2026-02-01", "2/1/26"),
        ("2026-02-01", "46054"),
    ],
)
def test_what_else_a_spreadsheet_reformats_is_no_change(exported, returned):
    assert not is_changed(exported, returned)


@pytest.mark.parametrize(
    ("exported", "returned"),
    [("1", ""), ("1", "NA"), ("", "0"), ("true", "FALSE"), ("Word", "word"), ("2026-02-01", "03/02/2026")],
)
def test_an_edit_is_a_change(exported, returned):
    assert is_changed(exported, returned)


def test_columns_may_be_moved_respelt_or_deleted():
    assert changed_cells({"Reason ": "Checked.", "ID": "a"}, row_checksum(ROW)) == set()


def test_cells_that_swap_columns_have_both_changed():
    assert changed_cells(ROW | {"score": "Checked.", "reason": "1.5"}, row_checksum(ROW)) == {"score", "reason"}


@pytest.mark.parametrize("checksum", ["", "x", "v1:", "v1:A", "v1:é", "v2:AAAA", row_checksum({"id": "b"})])
def test_a_checksum_that_is_not_this_rows_tells_nothing(checksum):
    assert changed_cells(ROW, checksum) is None


def test_a_stored_sheet_has_the_same_checksums():
    rows = read_sheet(FIXTURES / "index" / "sheet.csv")
    stored = [row.pop("checksum") for row in rows]
    assert list(map(row_checksum, rows)) == stored != []
