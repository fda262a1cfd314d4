"""Which changes become acts, and which are refused."""

import pytest

from engine.errors import RubricateError
from engine.operations.review.composing import ProposedChange
from engine.operations.review.session import Session
from tests.operations.review.reviews import LOG, correction, opened, prose, record, unrated
from tests.review.results import unrated_stories
from tests.review.running import lines_of


@pytest.mark.parametrize("reason", ["", " \n"])
def test_overriding_a_colleague_needs_a_reason(reason):
    with opened(unrated(unrated_stories("a"))) as review:
        review.record("a", ProposedChange({"t1": 1}))
        review = Session(review.review, "Bo")
        with pytest.raises(RubricateError, match="Give a reason"):
            review.record("a", ProposedChange({"t1": 0}, reason=reason))
        review.record("a", ProposedChange({"t1": 0}, reason="It stayed inside."))
    acts = [(line["author"], line["ratings"], line.get("reason")) for line in lines_of("stories.review.jsonl")[1:]]
    assert acts == [("Ann", {"t1": 1}, None), ("Bo", {"t1": 0}, "It stayed inside.")]


def test_only_an_answer_that_another_has_given_needs_a_reason():
    with opened(unrated(unrated_stories("a"))) as review:
        review.record("a", ProposedChange({"t1": 1}))
        review.record("a", ProposedChange({"t1": 0}))
        review = Session(review.review, "Bo")
        review.record("a", ProposedChange({"t1": 0, "t2": 1}))
        assert [review.composer("a").needs_a_reason(key) for key in ("t1", "t2", "t3")] == [True, False, False]
        review = Session(review.review, "Ann")
        assert [review.composer("a").needs_a_reason(key) for key in ("t1", "t2", "t3")] == [False, True, False]
        review.undo("a", 3, "A slip.")
        assert not review.composer("a").needs_a_reason("t2")


@pytest.mark.parametrize(
    ("item_id", "change", "message"),
    [
        ("big", ProposedChange({"t1": 0}), "Give a reason"),
        ("big", ProposedChange(decision="exclude"), "Give a reason"),
        ("big", correction(t1=2), "'t1' cannot be 2"),
        ("big", correction(t1=1), "Nothing has changed"),
        ("big", ProposedChange(decision="merge", reason="Why."), "which one to merge it into"),
        ("big", ProposedChange(decision="merge", into="small", reason="Why."), "which is withdrawn"),
        ("big", ProposedChange(decision="restore", reason="Why."), "nothing to restore"),
        ("broken", ProposedChange(decision="sign_off"), "no score to sign off"),
        ("broken", prose("A take."), "Rate it first"),
        ("small", correction(t2=1), "Restore it first"),
    ],
)
def test_a_refused_change_leaves_the_log_and_the_items_alone(countdown, item_id, change, message):
    with opened(countdown) as review:
        review.record("small", ProposedChange(decision="retract", reason="Wrong."))
        before = LOG.read_bytes(), dict(review.state.entries)
        with pytest.raises(RubricateError, match=message):
            review.record(item_id, change)
        assert (LOG.read_bytes(), review.state.entries) == before


def test_a_blind_review_takes_ratings_with_no_reason_and_nothing_else(countdown):
    record(countdown, ("big", ProposedChange({"t1": 0})), blind=True)
    for change in (prose("A take."), ProposedChange(decision="exclude", reason="Why.")):
        with pytest.raises(RubricateError, match="takes only ratings"):
            record(countdown, ("big", change), blind=True)
