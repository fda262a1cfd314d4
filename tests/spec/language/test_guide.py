import pytest

from tests.helpers import ROOT, read
from tests.manual import Reader, blocks_of
from tests.spec.language.rubrics import SMALLEST


def test_the_manual_starts_from_the_rubric_that_is_tested():
    assert blocks_of(ROOT / "docs/spec.md")[0].text == SMALLEST


@pytest.mark.slow
def test_the_manuals_config_changes_a_level_and_a_row_of_a_table():
    Reader().follow(ROOT / "docs/formulas.md")
    assert read("strict.json")["items"][0]["calculation"] == {
        "score": 5,
        "is_unsafe": False,
        "quality": "FAIR",
        "action": "rewrite",
    }
