"""The operations work on objects that never were files, and name them by the labels that they are given."""

from pathlib import Path

import pytest

from engine.errors import RubricateError, ignore
from engine.inputs.items import Dataset
from engine.inputs.ratings.rated_rows import RatedRow, RatingsFile
from engine.operations.advance import EditionInputs, advance
from engine.operations.audit.draws import Population
from engine.operations.changes import explain_changes
from engine.operations.compare.comparison import RaterComparison
from engine.operations.compare.sources import NamedSource
from tests.helpers import KEYS, story


def ratings(**digits_by_id):
    rows = {
        item_id: RatedRow("frame", item_id, dict(zip(KEYS, map(int, digits), strict=True)), {}, None, None)
        for item_id, digits in digits_by_id.items()
    }
    return RatingsFile(Path("frame"), rows)


def edition(config, rated):
    dataset = Dataset([config.spec.item_validator.validate(story("a"))])
    return advance(None, config, EditionInputs(dataset, [rated] if rated else []), judge=None)


def test_ratings_are_compared_under_their_labels(config):
    sources = [NamedSource("ours", ratings(a="10000000")), NamedSource("theirs", ratings(a="11100000"))]
    found = RaterComparison(sources, config, ignore).agreement()
    assert (found.a, found.b, found.scores.mean_difference) == ("ours", "theirs", 6)


def test_two_runs_are_explained_with_no_file(config):
    before, after = (edition(config, ratings(a=digits)) for digits in ("10000000", "11100000"))
    changes = explain_changes(before, after, "before", "after", ignore)
    assert (changes.before.points, changes.after.points) == (1, 7)
    assert not list(Path().iterdir())


def test_an_audit_names_its_edition_by_the_label(config):
    with pytest.raises(RubricateError, match=r"^the frame: there is nothing to audit, since no story is rated"):
        Population(edition(config, None), "the frame")
