from engine import load_config
from engine.domain.items import Item
from engine.domain.ratings import Member, ModelRater, PanelRater, Rating, Round
from engine.editions.history import current_ratings
from engine.scoring.consensus import missing_samples, ratings_by_member, samples_of
from tests.editions.builders import asked, with_ratings

SCORING = load_config().scoring
PANEL = tuple(Member(name, "model") for name in "abc")


def samples(criterion, answers, number=0):
    return [
        Rating(criterion, answer, "Why.", ModelRater("model"), sample=sample, round=number)
        for sample, answer in enumerate(answers)
    ]


def item_with(first, repeats, later=(), later_round=None):
    item = with_ratings(asked(Item("a", {}), Round(repeats), first=True), first)
    return with_ratings(asked(item, later_round), later) if later_round else item


def answers(ratings):
    return {key: rating.answer for key, rating in ratings.items()}


def test_a_round_for_a_new_criterion_adds_to_each_sample():
    item = item_with(samples("t1", [0, 1, 1]), 3, samples("t2", [1, 0, 0], 1), Round(3, ("t2",)))
    assert [answers(sample) for sample in samples_of(item).values()] == [{"t1": 0, "t2": 1}, *[{"t1": 1, "t2": 0}] * 2]
    assert answers(current_ratings(item, SCORING).ratings) == {"t1": 1, "t2": 0}


def test_a_round_with_fewer_samples_replaces_only_the_criteria_that_it_rated():
    first = samples("t1", [0, 1, 1]) + samples("t2", [0, 0, 0])
    item = item_with(first, 3, samples("t2", [1, 1], 1), Round(2, ("t2",)))
    assert [answers(each) for each in samples_of(item).values()] == [{"t1": 0, "t2": 1}, {"t1": 1, "t2": 1}, {"t1": 1}]


def test_a_panels_round_counts_only_once_every_member_has_answered():
    def rerated(given):
        return item_with(samples("t1", [0, 0]), 2, samples("t1", given, 1), Round(3, panel=PANEL))

    waiting = current_ratings(rerated([1, 1]), SCORING)
    assert (missing_samples(rerated([1, 1]), 1), answers(waiting.ratings), waiting.awaits_rerating) == (
        [2],
        {"t1": 0},
        True,
    )
    done = current_ratings(rerated([1, 1, 0]), SCORING)
    assert (answers(done.ratings), done.awaits_rerating) == ({"t1": 1}, False)
    assert done.rated_by == done.ratings["t1"].rater == PanelRater(("a", "b", "c"))


def test_a_round_of_one_answer_stands_as_given():
    again = Rating("t1", 1, "Again.", ModelRater("model"), round=1)
    item = item_with(samples("t1", [0, 0]), 2, [again], Round(1))
    assert current_ratings(item, SCORING).ratings == {"t1": again}


def test_each_member_has_the_consensus_of_its_own_samples():
    given = zip("aaabbb", [0, 1, 1, 0, 0, 1], strict=True)
    ratings = tuple(
        Rating("t1", answer, "Why.", ModelRater("model", member), sample=sample)
        for sample, (member, answer) in enumerate(given)
    )
    found = ratings_by_member(item_with(ratings, 6), SCORING)
    assert {member: answers(own) for member, own in found.items()} == {"a": {"t1": 1}, "b": {"t1": 0}}
    assert ratings_by_member(item_with(samples("t1", [0, 1]), 2), SCORING) == {}
