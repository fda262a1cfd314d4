"""The preview of other rules takes shortcuts, and must give what working every item out again does."""

import random
from contextlib import suppress

import pytest

from engine import load_config
from engine.domain.items import Item
from engine.domain.ratings import ModelRater, Rating
from engine.editions.derivation import derive
from engine.operations.review.rule_effects import effects_of_rules
from engine.operations.review.rule_fields import InvalidFieldsError, RuleForm
from tests.editions.builders import with_ratings
from tests.helpers import POSTMORTEM, write
from tests.spec.language.rubrics import EVERY_KIND, write_spec


def any_entry(name, methodology, chance):
    ratings = [
        Rating(each.key, (key,) if each.scale == "multi" else key, "Scripted.", ModelRater())
        for each in methodology.scoring.criteria
        for key in [chance.choice(each.level_keys if each.scale == "multi" else each.answers)]
    ]
    verdict = {"relevant_to_skynet": True, "relevance_rationale": "Scripted.", "primary_dimension": "autonomy"}
    outputs = {"relevance": verdict | {"relevance_score": chance.randint(3, 10)}}
    return derive(with_ratings(Item(name, {"id": name}, outputs=outputs), ratings), methodology)


def placing(calculation, scoring):
    return calculation and [calculation.score, *(calculation.values[name] for name in scoring.outcomes)]


def placings(entries, rules):
    return {
        name: placing(derive(each.item, rules).outcome.calculation, rules.scoring) for name, each in entries.items()
    }


@pytest.mark.parametrize(
    "spec", ["countdown", "ssvc", pytest.param("cvss31", marks=pytest.mark.slow), POSTMORTEM, "spec.toml"]
)
@pytest.mark.slow
def test_each_field_edited(spec, monkeypatch):
    if spec == "cvss31":  # counting its combinations takes seconds, and plays no part in the shortcuts
        monkeypatch.setattr("engine.operations.review.rule_effects.effect_on_combinations", lambda *_: None)
    write_spec(EVERY_KIND)
    chance, current = random.Random(1), load_config(spec=spec)
    entries = {str(number): any_entry(str(number), current, chance) for number in range(80)}
    form, moved, before = RuleForm(current), 0, placings(entries, current)
    for field in chance.sample(list(form.fields.values()), min(len(form.fields), 14)):
        with suppress(InvalidFieldsError):
            rules = form.apply({field.name: chance.choice(field.choices) if field.choices else field.value * 2})
            effects = effects_of_rules(rules, current, entries, lambda name, other: derive(entries[name].item, other))
            after = placings(entries, rules)
            expected = {
                name: now for name, now in after.items() if (now and now[1:]) != (before[name] and before[name][1:])
            }
            assert {
                change.item_id: placing(change.after, rules.scoring) for change in effects.outcome_changes
            } == expected
            scores = [now[0] for now in after.values() if now and now[0] is not None]
            assert effects.after.average == (pytest.approx(sum(scores) / len(scores)) if scores else None)
            moved += len(expected)
    assert moved


def test_a_row_beside_a_wider_override_is_edited_in_place():
    wide = ["active", "*", "*", "*", "Act"]
    current = load_config(write("wide.toml", f"tables.decision.overrides = [{wide}]"), spec="ssvc")
    first, *_, last = RuleForm(current).fields
    edits = {first: "Track*", last: "Attend"}
    table = RuleForm(current).apply(edits).values["tables"]["decision"]
    assert (table["rows"][0][-1], table["overrides"]) == ("Track*", [[*wide[:-1], "Attend"]])
