from engine import load_config
from engine.domain.items import Item
from engine.domain.outcomes import Correction, CurrentRatings, Stability
from engine.domain.ratings import Act, Decision, FileRater, ModelRater, Rating, Round
from engine.editions.derivation import derive
from engine.editions.history import current_ratings
from engine.scoring import consensus, remaining_seconds
from engine.scoring.clock import MAX_POINTS, Clock
from engine.scoring.stability import CriterionReliability, reliability_of, split_answers
from tests.editions.builders import asked, decided, with_ratings
from tests.helpers import KEYS

DESK, CHIEF = FileRater("r.csv", "row 2", "desk"), FileRater("r.csv", "row 3", "chief")


SCORING = load_config().scoring


def current_of(item):
    return current_ratings(item, SCORING)


def sampled(*samples, item_id="a", ratings=(), decisions=()):
    """A sample is a string of digits, or None for one that failed."""
    given = [
        Rating(key, int(digit), f"sample {number}", ModelRater(f"m{number}"), sample=number)
        for number, digits in enumerate(samples)
        for key, digit in zip(KEYS, digits or "", strict=False)
    ]
    item = asked(Item(item_id, {}), Round(len(samples)), first=True)
    return decided(with_ratings(item, (*given, *ratings)), *decisions)


def words(current):
    return [(rating.answer, rating.rationale) for rating in current.ratings.values()]


def test_each_criterion_takes_its_lower_median_from_the_most_typical_sample_that_gave_it():
    current = current_of(sampled("2200", "0111", "1122", "1101"))
    assert words(current) == [(1, "sample 3"), (1, "sample 3"), (0, "sample 3"), (1, "sample 3")]
    current = current_of(sampled("1022", "2110", "0112"))
    assert words(current) == [(1, "sample 0"), (1, "sample 2"), (1, "sample 2"), (2, "sample 2")]
    assert current.rated_by == ModelRater("m2")
    typical = [consensus.consensus_of(sampled(*each), 0, SCORING).typical for each in (["1022", "2110", "0112"], "10")]
    assert typical == [2, 1]


def test_without_every_sample_no_rating_counts():
    assert current_of(sampled("11", None, "11")) == CurrentRatings({}, (), None, None)


def test_a_later_rating_replaces_an_earlier_one_and_remembers_it():
    first, second = (Rating("t1", n, "Why.", by, is_correction=True) for n, by in ((0, DESK), (1, CHIEF)))
    added = Rating("t3", 1, "Why.", DESK, is_correction=True)
    item = sampled("11", "11", ratings=(first, added, second))
    current = current_of(item)
    assert current.corrections == (
        Correction(first, item.ratings[0]),
        Correction(added, None),
        Correction(second, first),
    )
    assert current.ratings == {"t1": second, "t2": item.ratings[1], "t3": added}
    assert current.rated_by == ModelRater("m1")


def test_who_rated_and_who_reviewed():
    ratings = (Rating("t1", 1, "Why.", DESK), Rating("t2", 1, "Why.", CHIEF))
    assert current_of(with_ratings(Item("a", {}), ratings)).rated_by == DESK
    decisions = (Decision(Act.SIGN_OFF, CHIEF), Decision(Act.ADMIT, CHIEF), Decision(Act.SIGN_OFF, DESK))
    current = current_of(decided(with_ratings(Item("a", {}), ratings), *decisions))
    assert (current.rated_by, current.reviewed_by) == (CHIEF, DESK)


SPLIT = ("00020000", "00000000", "00012000")  # 2, 0 and 3 points, about a median of 1


def test_an_item_needs_review_until_it_is_settled_or_signed(config):
    def stability(**records):
        return derive(sampled(*SPLIT, **records), config).outcome.stability

    assert stability() == Stability([2, 0, 3], (0, 3), ["NO_MOVEMENT", "CANARY", "NOTABLE"], True)
    assert not stability(decisions=(Decision(Act.SIGN_OFF, DESK),)).needs_review
    one, other = (Rating(key, 1, "Why.", DESK, is_correction=True) for key in KEYS[3:5])
    assert stability(ratings=(one,)) == Stability([1, 1, 3], (1, 3), ["CANARY", "NOTABLE"], True)
    assert stability(ratings=(one, other)) == Stability([2, 2, 2], (2, 2), ["CANARY"], False)
    assert split_answers(sampled(*SPLIT), config.scoring) == {KEYS[3]: [2, 0, 1], KEYS[4]: [0, 0, 2]}
    assert split_answers(sampled("1", "0"), config.scoring) == {"t1": [1, 0]}


def test_reliability_over_several_items(config):
    single = with_ratings(Item("single", {}), [Rating(key, 1, "Why.", DESK) for key in KEYS])
    items = [sampled(*SPLIT, item_id="split"), sampled("10000000", "10000000"), single, sampled("1", None)]
    entries, clock = [derive(item, config) for item in items], Clock(900.0, 1000.0, 100)
    found = reliability_of(entries, config.scoring, clock)
    assert (found.repeats, found.needs_review, found.points_range) == (3, ["split"], (113, 116))
    assert found.remaining_seconds_range == (remaining_seconds(116, clock), remaining_seconds(113, clock))
    assert (found.criteria["t1"], found.criteria["t2"]) == (
        CriterionReliability(1, 2, 2),
        CriterionReliability(None, 2, 2),
    )
    assert [(key, each.unanimous) for key, each in found.criteria.items()][-3:] == [
        ("t1", 2),
        (KEYS[3], 1),
        (KEYS[4], 1),
    ]
    assert reliability_of(entries, config.scoring, Clock(900.0, 1.0, MAX_POINTS)).points_range == (MAX_POINTS,) * 2
    assert reliability_of(entries[:1], config.scoring, Clock(900.0, 1.0)).points_range == (0, 3)
    clockless = reliability_of(entries, config.scoring, None)
    assert (clockless.repeats, clockless.criteria, clockless.needs_review) == (3, found.criteria, ["split"])
    assert clockless.points_range is reliability_of(entries[2:], config.scoring, clock) is None
