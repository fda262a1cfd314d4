"""Whatever an editor does, in any order."""

import json
import os
import tempfile
from collections import Counter
from contextlib import ExitStack, chdir
from functools import cache
from unittest.mock import patch

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from msgspec import to_builtins

from engine.cli.loading import open_edition
from engine.editions.changes import changes_from
from tests.helpers import KEYS, by_id, story, substance
from tests.operations.index.desk import Desk, assert_sums, with_a_ninth
from tools.scripted_server import ScriptedServer

picks = st.integers(0, 99)
repeats = st.sampled_from([1, 1, 2])
CONFIGS = [
    "",
    "scoring.trifecta_points = [0, 2, 4, 8]",
    "clock = { half_scale_points = 300.0, initial_evidence_points = 40 }",
    "minimum_relevance_score = 7",
]


def records(edition):
    """Count all that an edition holds and must go on holding."""
    found = Counter()
    for item in (entry.item for entry in edition.entries):
        facts = [("item",)]
        facts += [(each.criterion, each.answer, each.rationale, each.rater) for each in item.ratings]
        facts += [(each.act, each.by) for each in item.decisions if each.act != "admit"]
        facts += [(each.by, repr(each.fields)) for each in item.edits]
        facts += [(stage, run["model"]) for stage, runs in item.runs.items() for run in runs]
        found.update((item.id, *fact) for fact in facts)
        texts = [*item.outputs.values(), *(each.fields for each in item.replaced), *(e.earlier for e in item.edits)]
        found.update({(item.id, text["our_take"]) for text in texts if "our_take" in text})
    return found


class Index(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(chdir(self.stack.enter_context(tempfile.TemporaryDirectory())))
        server = self.stack.enter_context(ScriptedServer())
        self.stack.enter_context(patch.dict(os.environ, OPENAI_BASE_URL=server.url))
        self.desk, self.specs = Desk(server), ["countdown", with_a_ninth()]
        self.stories, self.by_people = [story("s0"), story("s1"), story("off-topic")], {}
        self.opened = cache(open_edition)  # a result is never replaced, so each is read once

    def teardown(self):
        self.stack.close()

    @initialize(samples=repeats)
    def begin(self, samples):
        self.desk.run(self.stories, "--repeats", samples)

    def pick(self, number, wanted=lambda record: True):
        names = [name for name, record in by_id(self.desk.result).items() if wanted(record)]
        return names[number % len(names)] if names else None

    def signed(self):
        return {"author": "desk", "reason": f"Week {len(self.desk.editions)}."}

    def edition(self, stories=None, *flags, **options):
        desk, before = self.desk, self.desk.result
        earlier = self.opened(desk.path)
        if (after := desk.run(stories, *flags, status=None, **options)) is None:
            assert "withdrawn" in desk.printed or "leads back" in desk.printed, desk.printed
            return
        desk.failing.clear()
        later = self.opened(desk.path)
        assert not records(earlier) - records(later)
        assert_sums(after["provenance"]["changes"], before, after)
        assert after["provenance"]["changes"] == json.loads(json.dumps(to_builtins(changes_from(earlier, later))))
        for (name, key), value in self.by_people.items():
            if key == "our_take" and desk.record(name)["report"]:
                assert desk.record(name)["report"][key] == value
            elif key != "our_take" and desk.record(name)["assessment"]:
                assert desk.rating(name, key)["score"] == value

    @rule(model=st.sampled_from(["a", "b"]), samples=repeats, fault=st.sampled_from([None, None, "scorer", "writer"]))
    def add(self, model, samples, fault):
        self.stories.append(new := story(f"s{len(self.stories)}"))
        self.desk.failing.add((new["id"], fault))
        self.edition([new], "--model", model, "--repeats", samples)

    @rule(number=picks, key=st.sampled_from(KEYS[:4]), offline=st.booleans())
    def correct(self, number, key, offline):
        if name := self.pick(number, lambda record: record["assessment"]):
            row = self.desk.flipped(name, key) | self.signed()
            self.by_people[name, key] = row[key]
            self.edition(None, *["--offline"] * offline, rows=self.desk.sheet(**{name: row}))

    @rule(number=picks)
    def rewrite(self, number):
        if name := self.pick(number, lambda record: record["report"]):
            text = self.by_people[name, "our_take"] = f"The desk's take, week {len(self.desk.editions)}."
            self.edition(rows=[{"id": name, "our_take": text} | self.signed()])

    @rule(number=picks, other=picks, act=st.sampled_from(["retract", "exclude", "merge into ", "restore", "sign off"]))
    def decide(self, number, other, act):
        decision = act + self.pick(other) if act.endswith(" ") else act
        self.edition(rows=[{"id": self.pick(number), "decision": decision} | self.signed()])

    @rule(number=picks)
    def mend_a_title(self, number):
        self.stories[number % len(self.stories)]["title"] += "!"
        self.edition(self.stories)

    @rule(number=picks, model=st.sampled_from(["a", "b"]), samples=repeats, fails=st.booleans())
    def rerate(self, number, model, samples, fails):
        name = self.pick(number) if number % 4 else "all"
        self.desk.failing.add((name, "scorer" if fails else None))
        self.edition(None, "--rerate", name, "--model", model, "--repeats", samples)

    @rule(number=st.integers(0, 1), samples=repeats, offline=st.booleans())
    def change_the_criteria(self, number, samples, offline):
        self.edition(None, "--spec", self.specs[1 - number], "--repeats", samples, *["--offline"] * offline)

    @rule(config=st.sampled_from(CONFIGS))
    def change_the_rules(self, config):
        self.edition(config=config)

    @precondition(lambda self: len(self.desk.editions) > 1)
    @rule(whole=st.booleans())
    def bring_nothing_new(self, whole):
        self.edition()  # what failed or was left offline is made good first
        before = self.desk.result
        after = self.desk.run(self.stories if whole else None, rows=self.desk.sheet() if whole else None)
        assert not self.desk.server.calls
        assert (substance(after), after["provenance"]["items"]) == (substance(before), before["provenance"]["items"])
        assert after["provenance"]["changes"]["items"] == []


TestIndex = Index.TestCase
TestIndex.settings = settings(
    max_examples=int(os.environ.get("INDEX_EXAMPLES", 10)),
    stateful_step_count=12,
    suppress_health_check=list(HealthCheck),
)
