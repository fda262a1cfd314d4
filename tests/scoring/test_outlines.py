"""An outline is as tight as its formula's structure allows. `tests/proofs` checks that it is never too tight.

An outline is written as its values, a bar, and its trends: `a+` rises with a, `a-` falls, and `a~` may go either way.
"""

import pytest

from engine.diagrams.store import UnprovedError
from engine.expressions.parsing import parse
from engine.expressions.values import ABSENT
from engine.scoring.space import Space
from engine.scoring.structure.outline import Trend
from engine.scoring.structure.reasoner import Reasoner
from tests.proofs.random_specs import rubric_of

WIDE = {"scale": "number", "minimum": 0, "maximum": 1000}
KINDS = {
    "kind": {"scale": "nominal", "levels": {"x": "x", "y": "y"}},
    "weight": {"levels": {"low": {"value": 1}, "high": {"value": 5}}},
}
SPEC = {
    "format": 2,
    "title": "Outlined",
    "criteria": {
        "pair": {"a": WIDE, "b": WIDE},
        "other": {"n": WIDE | {"allow": ["not_applicable"]}, "on": {"levels": ["No.", "Yes."]}},
        "errors": {"scale": "findings", "direction": "up", "fields": KINDS},
        "slips": {"scale": "findings", "direction": "up", "when": "on == 1", "fields": {"kind": KINDS["kind"]}},
    },
    "scoring": {"weights": {"a": 3, "b": 1, "n": 1, "on": 4}},
    "calculation": {
        "up": "a + b",
        "gap": "a - b",
        "half": "up / 2",
        "maybe": "up if on else none",
        "size": "words(item.text)",
        "called": "grid(0, 0)",
    },
    "bands": {
        "level": {"of": "up", "from": {"low": 0, "high": 2000, "never": 2001}},
        "maybe_level": {"of": "maybe", "from": {"low": 0, "high": 5}},
        "gap_level": {"of": "gap", "from": {"low": 0, "high": 5}},
    },
    "tables": {"grid": {"inputs": ["x", "y"], "rows": [[0, "*", 7], [1, 1, 8]], "otherwise": 9}},
}
SIGNS = {Trend.RISES: "+", Trend.FALLS: "-", Trend.MIXED: "~"}


@pytest.fixture(scope="module")
def scoring():
    return rubric_of(SPEC)[1]


def outline_of(formula, scoring):
    reasoner = Reasoner(Space(scoring))
    outline = reasoner.of(parse(formula), reasoner.everywhere())
    values = sorted("none" if each is None or each is ABSENT else str(each) for each in outline.listed)
    if span := outline.span:
        values.append(f"{span.low} to {span.high}" + " whole" * span.is_whole + " but 0" * span.lacks_zero)
    trends = " ".join(key + SIGNS[trend] for key, trend in sorted(outline.trends.items()))
    return f"{', '.join(values + ['anything'] * outline.is_open)} | {trends}".strip()


OPERATORS = {
    "up": "0 to 2000 whole | a+ b+",
    "gap": "-1000 to 1000 whole | a+ b-",
    "-up": "-2000 to 0 whole | a- b-",
    "up + 0.5": "1/2 to 4001/2 | a+ b+",
    "a * b": "0 to 1000000 whole | a+ b+",
    "(a + 1) * (b + 1)": "1 to 1002001 whole but 0 | a+ b+",
    "(a - 500) * b": "-500000 to 500000 whole | a+ b~",
    "half": "0 to 1000 | a+ b+",
    "6 / (up + 2)": "3/1001 to 3 | a- b-",
    "6 / (-2 - up)": "-3 to -3/1001 | a+ b+",
    "up // 7": "0 to 285 whole | a+ b+",
    "up ** 2": "0 to 4000000 whole | a+ b+",
    "half ** 1": "0 to 1000 | a+ b+",
    "maybe + 1": "none, 1 to 2001 whole | a+ b+ on~",
    "1 + maybe": "none, 1 to 2001 whole | a+ b+ on~",
    "2 * maybe": "none, 0 to 4000 whole | a+ b+ on~",
    "(up > 9) * 2 + (gap > 9) * 4": "0, 2, 4, 6 | a+ b~",
    "up >= 0": "True |",
    "up > 0": "False, True | a+ b+",
    "up > 2000": "False |",
    "up >= 2000": "False, True | a+ b+",
    "up < 0": "False |",
    "up <= 0": "False, True | a- b-",
    "up == 7": "False, True | a~ b~",
    "up in [1, 2]": "False, True | a~ b~",
    "up == none": "False |",
    "none != up": "True |",
    "maybe == none": "False, True | on~",
    "up != 'not_applicable'": "True |",
    "not up": "False, True | a- b-",
    "not (up + 1)": "False |",
    "not (-up)": "False, True | a- b-",
    "not gap": "False, True | a~ b~",
}
CALLS = {
    "min(up, 50)": "0 to 50 whole | a+ b+",
    "max(gap, 0.5)": "1/2 to 1000 | a+ b-",
    "max(maybe, 3)": "none, 3 to 2000 whole | a+ b+ on~",
    "min(3, maybe)": "none, 0 to 3 whole | a+ b+ on~",
    "abs(gap)": "0 to 1000 whole | a~ b~",
    "abs(-5 - up)": "5 to 2005 whole | a+ b+",
    "abs(maybe + 5)": "none, 5 to 2005 whole | a+ b+ on~",
    "round(up / 3, 1)": "0 to 6667/10 | a+ b+",
    "round(up / 3)": "0 to 667 whole | a+ b+",
    "ceil(up / 7)": "0 to 286 whole | a+ b+",
    "floor(maybe / 7)": "none, 0 to 285 whole | a+ b+ on~",
    "exp(-len(errors))": "0 to 1 | errors-",
    "len(pair)": "2 |",
    "sum(pair)": "0 to 2000 whole | a+ b+",
    "sum(value(pair))": "0 to 2000 whole | a+ b+",
    "min([up, gap])": "-1000 to 1000 whole | a+ b~",
    "max([up, gap])": "0 to 2000 whole | a+ b~",
    "mean([up, 10])": "5 to 1005 | a+ b+",
    "mean([maybe, 10])": "5 to 1005 | a+ b+ on~",
    "mean([maybe + 20, 10])": "10 to 1015 | a+ b+ on~",
    "mean([maybe])": "none, 0 to 2000 | a+ b+ on~",
    "mean([len(errors), 10])": "5 to inf | errors+",
    "weighted(pair, scoring.weights)": "0 to 4000 whole | a+ b+",
    "weighted_mean(other, scoring.weights)": "0 to 1004/5 | n+ on+",
    "weighted_mean([up, 10, gap], [3, 1, 0])": "5/2 to 3005/2 | a+ b~",
    "total([up, n])": "0 to 3000 whole | a+ b+ n+",
    "total([maybe + 5, 1])": "1 to 2006 whole | a+ b+ on~",
    "total([up + 5, 1])": "6 to 2006 whole | a+ b+",
    "count([up, n])": "0 to 2 whole |",
    "count([up, on], 1)": "0 to 2 whole | a~ b~ on+",
    "all([up, on])": "False, True | a+ b+ on+",
    "all([up + 1, 0])": "False |",
    "any([up + 1, on])": "True |",
    "grid(up, on)": "7, 8, 9 | a~ b~ on-",
    "level": "high, low | a+ b+",
    "maybe_level": "high, low, none | a+ b+ on~",
}
CONDITIONS = {
    "up if up > 10 else none": "none, 11 to 2000 whole | a~ b~",
    "up if up >= 10.5 else 11": "11, 11 to 2000 whole | a+ b+",
    "up if up < 10 else 9": "9, 0 to 9 whole | a+ b+",
    "up if up <= 10.5 else 10": "10, 0 to 10 whole | a+ b+",
    "up if 10 < up else 11": "11, 11 to 2000 whole | a+ b+",
    "up if 10 >= up else 10": "10, 0 to 10 whole | a+ b+",
    "half if half > 10.5 else 0": "0, 21/2 to 1000 | a+ b+",
    "half if half < 10.5 else 11": "11, 0 to 21/2 | a+ b+",
    "up if up == 7 else none": "none, 7 to 7 whole | a~ b~",
    "up if up != 2000 else none": "none, 0 to 1999 whole | a~ b~",
    "up if 3 < up < 9 else none": "none, 4 to 8 whole | a~ b~",
    "up if not (up < 3 or up > 9) else none": "none, 3 to 9 whole | a~ b~",
    "up if up < 3 or up > 9 else none": "none, 0 to 2000 whole | a~ b~",
    "up if up > gap else none": "none, 0 to 2000 whole | a~ b~",
    "up if up in [1, 2] else none": "none, 0 to 2000 whole | a~ b~",
    "up if up == -1 else 3": "3 |",
    "up if up >= 0 else none": "0 to 2000 whole | a+ b+",
    "1 / up if up else none": "none, 1/2000 to 1 | a~ b~",
    "1 / half if half > 0 else none": "none, 1/1000 to inf | a~ b~",
    "1 / gap if gap < 0 else none": "none, -1 to -1/1000 | a~ b~",
    "1 / gap if gap != 0 else none": "none, -inf to inf | a~ b~",
    "0 if maybe == none else maybe": "0, 0 to 2000 whole | a+ b+ on~",
    "a + b if a > 990 else none": "none, 991 to 2000 whole | a~ b+",
    "5 if up > 10 else 5": "5 |",
    "-1 if up > 10 else 5": "-1, 5 | a- b-",
    "up and 5": "5, 0 to 0 whole | a+ b+",
    "up or 1": "1, 1 to 2000 whole but 0 | a+ b+",
    "len(errors) if on else len(errors) + 1": "0 to inf whole | errors+ on~",
}
FINDINGS = {
    "len(errors)": "0 to inf whole | errors+",
    "value(errors)": "0 to inf whole | errors+",
    "count(slips)": "0 to inf whole | slips+",
    "len(slips) if on else 0": "0, 0 to inf whole | on+ slips+",
    "0 if slips == 'not_applicable' else len(slips)": "0, 0 to inf whole | slips+",
    "'x' in errors.kind": "False, True | errors+",
    "'x' not in errors.kind": "False, True | errors-",
    "not errors": "False, True | errors-",
    "mean(value(errors.weight))": "none, 1 to 5 | errors~",
    "max(value(errors.weight)) if errors else 0": "0, 1 to 5 whole but 0 | errors+",
    "min(value(errors.weight)) if len(errors) > 0 else 9": "9, 1 to 5 whole but 0 | errors-",
    "len(errors) - count(errors, kind='x')": "0 to inf whole | errors~",
    "count(errors, kind='x') - len(errors)": "-inf to 0 whole | errors~",
    "value(errors) - 5 * len(errors)": "-inf to 0 whole | errors~",
    "value(errors) - len(errors) * 2": "-inf to inf whole | errors~",
    "len(errors) - value(errors) / 5": "0 to inf | errors~",
    "len(errors) - count(slips)": "-inf to inf whole | errors+ slips-",
    "count(errors, kind='y') <= len(errors)": "True |",
    "value(errors) / len(errors) if errors else none": "none, 1 to 5 | errors~",
    "(value(errors) + len(errors)) / len(errors) if errors else none": "none, 2 to 6 | errors~",
    "count(errors, kind='x') / len(errors) if errors else none": "none, 0 to 1 | errors~",
}
THE_ITEM = {
    "size": "0 to inf whole |",
    "item.text": "anything |",
    "number(item.text)": "anything |",
    "is_json(item.text)": "False, True |",
    "item.text == 'x'": "False, True |",
    "not item.text": "False, True |",
    "up + item.weight": "-inf to inf | a+ b+",
    "up * item.weight": "-inf to inf | a~ b~",
    "up / size": "0 to 2000 | a+ b+",
    "up if item.is_long else 0": "0, 0 to 2000 whole | a+ b+",
    "item.weight if on else 0": "0, anything | on~",
    "up in item.sizes": "False, True | a~ b~",
}
OUTLINES = OPERATORS | CALLS | CONDITIONS | FINDINGS | THE_ITEM


@pytest.mark.parametrize("formula", OUTLINES)
def test_the_outline_of_a_formula(formula, scoring):
    assert outline_of(formula, scoring) == OUTLINES[formula]


NO_NUMBER = "gives no number where slips does not apply. Test that first, or use count(), which then gives 0"
REFUSALS = {
    "1 / up": "it may divide by zero. Test the divisor itself first, as in `a / b if b > 0 else none`",
    "up + 1 / a": "1 / a may fail",
    "up % 2": "its structure does not show what '%' gives",
    "gap ** 2": "its structure does not show what '**' gives",
    "up ** on": "its structure does not show what '**' gives",
    "up ** 0.5": "its structure does not show what '**' gives",
    "up * 1e308": "it may be that a number is beyond the limit of about 1.8e308",
    "up ** 200": "it may be that a number is beyond the limit of about 1.8e308",
    "up + n": "it may have to take 'not_applicable' for a number",
    "up + none": "it may have to take None for a number",
    "maybe > 1": "it may compare an absent value",
    "max(up, true)": "max() may give true or false in place of a number",
    "up in 5": "'in' may be given no list",
    "round(up, 16)": "it may be that round() takes 0 to 15 places",
    "round(half, on)": "its structure does not show what round(half, on) gives",
    "never_falls(pair)": "its structure does not show what never_falls(pair) gives",
    "count([up], on)": "its structure does not show what count([up], on) gives",
    "gap_level": "gap may be as low as -1000, and so below every band. Keep it in range with max()",
    "max(value(errors.weight))": "max() fails if errors has no findings",
    "len(slips)": f"len(slips) {NO_NUMBER}",
    "len(slips) if count(slips) == 0 else 0": f"len(slips) {NO_NUMBER}",
}


@pytest.mark.parametrize("formula", REFUSALS)
def test_a_formula_that_may_fail_has_no_outline_and_the_reason_is_given(formula, scoring):
    with pytest.raises(UnprovedError) as caught:
        outline_of(formula, scoring)
    assert str(caught.value) == REFUSALS[formula]
