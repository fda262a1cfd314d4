"""Each short cut that a diagram takes gives what the ordinary evaluator gives, and is in fact taken."""

import pytest

from engine.diagrams.store import NO_VALUE
from engine.errors import ExpressionError
from engine.scoring.space import Space
from tests.proofs.random_specs import attempt, every_combination, rubric_of

LEVELS = {"levels": ["Low.", "Middle.", "High."]}
TAGS = {"scale": "multi", "levels": {"x": {"value": 1}, "y": {"value": 2.5}}, "allow": ["unknown"]}
CRITERIA = {"pair": {"a": LEVELS, "b": LEVELS}, "other": {"c": LEVELS | {"allow": ["unknown"]}, "tags": TAGS}}
ON_GROUPS = [
    f"{function}({group})"
    for function in ("sum", "mean", "min", "max", "len", "all", "any", "never_falls")
    for group in ("pair", "[a, b, 1]", "[a, c]", "[a, 2 / b]")
]
ON_SUMS = [
    *(
        "a + b - c",
        "-(a + b)",
        "2 * (a + b)",
        "(a + b) / 4",
        "(a + b) * b",
        "2 / (a + b)",
        "(a + b) / 0",
        "a - 0.5 * b",
    ),
    *("round(a / 3 + b, 1)", "round(1.25, a + b)", "round(a + b, 0.5)", "ceil(a / 2 + b) + a", "floor(a / 2 + b) * 2"),
    *("min(a + b, 3)", "max(1, a + b, 2)", "min(a + b, 'x')", "min(a + b, a + 1)", "max(a, b, 1)", "min(a + b)"),
    *("a * 10 ** 308 + b", "a * 5 * 10 ** 307 + b * 5 * 10 ** 307", "weighted(pair, scoring.weights)"),
    *("weighted_mean(pair, scoring.weights)", "weighted_mean([a, b], [3, -1])", "weighted_mean([a, b], [1])"),
]
ON_CHOICES = [
    *(
        "a and b",
        "a or 2 / b",
        "a == 0 or 2 / a",
        "2 / a if a else b",
        "not a",
        "pair.a",
        "pair['a' if b else 'b']",
        "[a, b][a > 0]",
    ),
    *("'x' in tags", "'y' not in tags", "tags in ['unknown']", "tags in 'unknown'", "'unknown' == tags", "not tags"),
    *("tags != 'unknown'", "tags == ['x']", "('x' if a else 'y') in tags", "len(tags)", "value(tags)"),
    *("1 if tags else 0", "sum(value(pair))", "len(other)", "value(c)"),
]


def scoring_with(formula, criteria):
    data = {"format": 2, "title": "Lifted", "criteria": criteria, "scoring": {"weights": {"a": 0.5, "b": 3}}}
    return rubric_of(data | {"calculation": {"found": formula}})[1]


@pytest.mark.parametrize("formula", ON_GROUPS + ON_SUMS + ON_CHOICES)
def test_a_diagram_gives_the_formulas_value_for_every_combination(formula):
    scoring = scoring_with(formula, CRITERIA)
    space = Space(scoring)
    diagram = space.diagram("found")
    for answers in every_combination(scoring):
        expected = attempt(lambda answers=answers: scoring.derive(answers)["found"])
        assert space.value_at(diagram, answers) == (NO_VALUE if expected is ExpressionError else expected), answers


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("sum(many)", range(61)),
        ("30 * mean(many)", range(61)),
        ("-sum(many) + 2 * sum(many)", range(61)),
        ("min(many)", range(3)),
        ("max(many)", range(3)),
        ("all(many)", [False, True]),
        ("any(many)", [False, True]),
        ("len(many)", [30]),
        ("many.c7", range(3)),
        ("sum(value(many))", range(61)),
        ("total(many)", range(61)),
        ("count(many, 2)", range(31)),
        ("30 * weighted_mean(many)", range(61)),
        ("round(sum(many) / 2)", range(31)),
        ("min(7, sum(many))", range(8)),
    ],
)
def test_a_large_group_is_never_listed_whole(monkeypatch, formula, values):
    monkeypatch.setattr("engine.diagrams.store.MAX_STEPS", 200_000)
    space = Space(scoring_with(formula, {"many": {f"c{number}": LEVELS for number in range(30)}}))
    assert sorted(space.store.values(space.diagram("found"))) == list(values)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("tags == 'unknown'", [False, True]),
        ("'unknown' != tags", [False, True]),
        ("'t7' in tags", [False, True]),
        ("'t7' not in tags", [False, True]),
        ("not tags", [False, True]),
        ("1 if tags else 0", [0, 1]),
        ("tags != 'unknown' and 't7' in tags", [False, True]),
        ("len(tags)", range(31)),
        ("0 + value(tags)", range(0, 61, 2)),
    ],
)
def test_a_large_multi_select_is_never_listed_whole(monkeypatch, formula, values):
    monkeypatch.setattr("engine.diagrams.store.MAX_STEPS", 200_000)
    tags = TAGS | {"levels": {f"t{number}": {"value": 2} for number in range(30)}}
    space = Space(scoring_with(formula, {"tags": tags}))
    assert sorted(space.store.values(space.diagram("found"))) == list(values)
