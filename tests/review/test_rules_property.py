"""However the rules are edited, on the screen and on disk, the screen's command gives the screen's figures."""

import itertools
import random
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import tomli_w

from engine.scoring.labels import format_remaining_time
from engine.trees import dotted, flatten
from tests.helpers import EXAMPLES, KEYS, copy_spec, read, write
from tests.review.results import TABLE
from tests.spec.language.rubrics import write_items, write_rows, write_spec

pytestmark = pytest.mark.slow

CASES = [list(case) for case in itertools.product(("host", "site"), ("low", "high"))]
CHOSEN = "all => all.map(each => [each.dataset.rule, each.value])"
ACTIONS = ["wait", "soon", "now"]


def rewrite(path, change):
    document = tomllib.loads(Path(path).read_text("utf-8"))
    change(document)
    write(path, tomli_w.dumps(document))


def caught_up(maintainer, running):
    """Wait until the page shows the rules' files as they now are, and the effect of its edits."""
    version = running.get("pulse").split(".")[0]
    maintainer.poll()[f'main[data-version="{version}"] #effects:not([aria-busy])'].wait_for()
    return maintainer.settled()


def result_of_the_screens_command(maintainer, cli):
    """Save the config, run the screen's command for it, and return its result with the screen's figures."""
    figures = dict(zip(maintainer.texts("#figures dt"), maintainer.texts("#figures dd"), strict=True))
    maintainer["#config-form button.primary"].click()
    words = shlex.split(maintainer.settled()["#command"].inner_text())
    cli(*words[1:])
    return read(words[-1]), {name: text.split(" → ")[-1] for name, text in figures.items()}


@pytest.mark.parametrize("seed", range(4))
def test_the_countdowns_clock(review, tab, example, cli, seed):
    chance, spec = random.Random(seed), copy_spec()
    write("start.toml", "clock.initial_evidence_points = 500\nclock.floor_seconds = 30")
    source = ["--input", EXAMPLES / "stories.json", "--hide", "content"] if seed % 2 else [example]
    running = review(*source, "--spec", spec, "--config", "start.toml").as_("Ann")
    for story in read(EXAMPLES / "stories.json")["stories"]:
        running.act(story["id"], reason="Why.", decision="sign_off", **{key: chance.randint(0, 1) for key in KEYS})
    maintainer = tab(running, "rules")
    top, half, floor = "scoring.trifecta_points[3]", "clock.half_scale_points", "clock.floor_seconds"
    on_screen = {
        top: (7, 9, 12),
        half: (500, 1000),
        floor: (0, 30, 60),
        "scoring.severity_thresholds.CRITICAL": (6, 7, 9),
    }
    on_disk = [
        (
            spec / "scoring.toml",
            lambda keys: keys["scoring"].update(trifecta_points=[0, 1, 3, chance.choice(on_screen[top])]),
        ),
        (spec / "scoring.toml", lambda keys: keys["clock"].update(half_scale_points=chance.choice(on_screen[half]))),
        (
            spec / "criteria.toml",
            lambda keys: keys["criteria"]["trifecta"]["t1"].update(note=f"Note {chance.random()}."),
        ),
        ("start.toml", lambda keys: keys["clock"].update(initial_evidence_points=chance.choice([0, 200, 500]))),
        ("start.toml", lambda keys: keys["clock"].update(floor_seconds=chance.choice(on_screen[floor]))),
    ]
    for _ in range(3):
        for _ in range(4):
            if chance.random() < 0.5:
                rewrite(*chance.choice(on_disk))
            else:
                name = chance.choice(list(on_screen))
                maintainer.rule(name).fill(str(chance.choice(on_screen[name])))
            caught_up(maintainer, running)
        result, figures = result_of_the_screens_command(maintainer, cli)
        assert figures["Points"] == f"{result['cumulative_points']:,}"
        assert figures["Clock"] == format_remaining_time(result["remaining_seconds"])
        used = {dotted(key): value for key, value in flatten(result["config"]).items()}
        used |= {top: used["scoring.trifecta_points"][3], floor: used.get(floor, 0)}
        assert [float(maintainer.rule(name).input_value()) for name in on_screen] == [used[name] for name in on_screen]


@pytest.mark.parametrize("seed", range(4))
def test_a_decision_table(review, tab, run, cli, rescore, seed):
    chance, names = random.Random(seed), ["-".join(case) for case in CASES]
    rows = write_rows(*(f"{name},{name.replace('-', ',')}" for name in names), header="id,reach,harm")
    run(write_items(*names), "--spec", write_spec(TABLE), "--ratings", rows, "--offline")
    write("start.toml", "same_events = false")
    running = review(run.output, "--spec", "spec.toml", "--config", "start.toml")
    maintainer, edits = tab(running, "rules"), {}

    def change_table(keys):
        table, overrides = keys["tables"]["action"], [[], [[*chance.choice(CASES), "now"]], [["site", "*", "now"]]]
        chance.choice(table["rows"])[-1] = chance.choice(ACTIONS)
        chance.shuffle(table["rows"])
        table["overrides"] = chance.choice(overrides)

    def actions_in(result):
        return {each["item"]["id"]: each["calculation"]["action"] for each in result["items"]}

    for _ in range(3):
        for _ in range(4):
            if chance.random() < 0.5:
                rewrite("spec.toml", change_table)
            else:
                chance.choice(maintainer[".rows select:visible"].all()).select_option(chance.choice(ACTIONS))
                edits = dict(maintainer[".changed select"].evaluate_all(CHOSEN))
            caught_up(maintainer, running)
            shown = dict(maintainer[".rows select"].evaluate_all(CHOSEN))
            assert all(shown.get(name, action) == action for name, action in edits.items())
            edits = dict(maintainer[".changed select"].evaluate_all(CHOSEN))  # one ends once the file says the same
        result, figures = result_of_the_screens_command(maintainer, cli)
        after, before = actions_in(result), actions_in(rescore(run.output, "--spec", "spec.toml"))
        for row in maintainer[".rows tbody tr:not(:has(.unused)) select"].all():
            reach, harm = re.findall(r"=([a-z*]+)", row.get_attribute("data-rule"))
            assert {after[name] for name in names if re.fullmatch(f"{reach}-{harm}".replace("*", ".*"), name)} == {
                row.input_value()
            }
        assert figures.get("Changes of action", "0") == str(sum(before[name] != after[name] for name in names))
