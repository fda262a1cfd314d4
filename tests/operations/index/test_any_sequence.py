"""Whatever two editors do, in any order, in sheets and logs of any earlier edition."""

import json
import os
import random
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, chdir, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from msgspec import to_builtins

from engine.editions.changes import changes_from
from engine.errors import RubricateError
from engine.operations.opening import open_edition
from engine.operations.review.composing import ProposedChange
from tests.helpers import AMPLIFIERS, KEYS, by_id, read_sheet, story, substance, write_sheet
from tests.operations.index.desk import Desk, assert_sums, with_a_ninth
from tests.operations.review.reviews import record
from tools.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

STEPS = {"Ann": 1, "Bo": 2}
"""Each editor moves an answer by this many levels, so that the two disagree."""
editors = st.sampled_from(list(STEPS))
WORK = st.sampled_from([*AMPLIFIERS[:1] * 3, "our_take", "retract", "restore", "sign off"])
STRIPPED = st.sampled_from(
    [
        "",
        "checksum",
        "version_mark",
        "checksum version_mark",
        "checksum version_mark rated_by review status " + " ".join(f"{key}_rationale" for key in KEYS),
    ]
)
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
    for item, current in ((entry.item, entry.outcome.current) for entry in edition.entries):
        facts = [("item",)]
        facts += [(each.criterion, each.answer, each.rationale, each.rater) for each in item.ratings]
        facts += [(each.act, each.by) for each in current.decisions if each.act != "admit"]
        facts += [
            (position, each.by, each.at, repr(each.saw), each.decision) for position, each in enumerate(item.events)
        ]
        facts += [(each.by, repr(each.fields)) for each in item.edits]
        facts += [(stage, run["model"]) for stage, runs in item.runs.items() for run in runs]
        found.update((item.id, *fact) for fact in facts)
        texts = [*item.outputs.values(), *(each.fields for each in item.replaced), *(e.earlier for e in item.edits)]
        found.update({(item.id, text["our_take"]) for text in texts if "our_take" in text})
    return found


class TwoEditors(RuleBasedStateMachine):
    """Two editors hand in their work, while the evidence changes and the model is asked again."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(chdir(self.stack.enter_context(tempfile.TemporaryDirectory())))
        server = self.stack.enter_context(ScriptedServer())
        self.stack.enter_context(patch.dict(os.environ, OPENAI_BASE_URL=server.url))
        self.desk, self.specs = Desk(server), ["countdown", with_a_ninth()]
        self.stories, self.by_people = [story("s0"), story("s1"), story("off-topic")], {}
        self.files = []
        """These sheets and logs have been handed in."""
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

    def edition(self, stories=None, *flags, wants=(), **options):
        """Make the next edition, and check it. `wants` are the cells that it sets, by id and key."""
        desk, before = self.desk, self.desk.result
        earlier = self.opened(desk.path)
        if (after := desk.run(stories, *flags, status=None, **options)) is None:
            assert "withdrawn" in desk.printed or "leads back" in desk.printed, desk.printed
            return None
        self.by_people |= dict(wants)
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
        return after

    def outline(self):
        """Return all that readers and editors are shown of the last edition."""
        return substance(result := self.desk.result), result["provenance"]["items"]

    def work_in_a_sheet(self, source, name, work, cells):
        """Return the path of a sheet of `source` in which an editor did this to a story, and the cells that it sets."""
        self.desk.command("report", source, "--output", path := Path(f"sheet{len(list(Path().glob('sheet*')))}.csv"))
        rows = read_sheet(path)
        row = next(row for row in rows if row["id"] == name)
        if work not in row:
            row |= cells | {"decision": work}
        elif row[work]:
            row |= cells | {
                work: f"{cells['reason']} Take."
                if work == "our_take"
                else (int(row[work]) + STEPS[cells["author"]]) % 3
            }
        return write_sheet(path, rows, ","), {(name, work): row[work]} if row.get(work, "") != "" else {}

    def work_in_a_review(self, source, name, work, cells):
        """Return the same for the log of a review of `source`, or None if the review refuses the act."""
        answers, reason = self.opened(source).entries, cells["reason"]
        answers = next(entry.outcome.answers for entry in answers if entry.item.id == name)
        if work == "our_take":
            change, wants = (
                ProposedChange(texts={"writer": {work: f"{reason} Take."}}),
                {(name, work): f"{reason} Take."},
            )
        elif work in KEYS:
            level = (answers.get(work, 0) + STEPS[cells["author"]]) % 3
            change, wants = ProposedChange({work: level}, reason=reason), {(name, work): level}
        else:
            change, wants = ProposedChange(reason=reason, decision=work.replace(" ", "_")), {}
        with suppress(RubricateError):
            record(source, (name, change), author=cells["author"], log=(log := Path(f"log{len(self.files)}.jsonl")))
            return log, wants
        return None

    @rule(
        editor=editors,
        age=st.sampled_from([4, 1, 8]),
        number=st.sampled_from([0, 0, 1]),
        work=WORK,
        in_a_sheet=st.booleans(),
    )
    def hand_in_work_on_an_earlier_edition(self, editor, age, number, work, in_a_sheet):
        desk, name = self.desk, f"s{number}"
        source = desk.editions[max(len(desk.editions) - age, 0)]
        cells = {"author": editor, "reason": f"File {len(self.files)}."}
        if (made := (self.work_in_a_sheet if in_a_sheet else self.work_in_a_review)(source, name, work, cells)) is None:
            return
        seen, before = (
            next(each for each in self.opened(path).entries if each.item.id == name) for path in (source, desk.path)
        )
        since = before.item.events[len(seen.item.events) :]
        path, wants = made
        self.files.append(path)
        if (
            any(
                event.by.author == editor and event.cells.get(work) == wants.get((name, work), ())
                for event in since
                if event.ratings and event.ratings[0].is_correction
            )
            and in_a_sheet
        ):
            wants = {}  # they have handed this answer in already
        if work == "our_take" and not (before.outcome.calculation and before.outcome.is_written):
            self.by_people.pop((name, work), None)
            wants = {}  # the prose is held, or not read
        if self.edition(None, "--offline", "--ratings", path, wants=wants.items()) is None:
            self.files.pop()
            return
        current = next(each for each in self.opened(desk.path).entries if each.item.id == name).outcome.current
        if (
            work == "restore"
            and before.outcome.current.withdrawal
            and any(each.decision and each.decision.withdraws for each in since)
        ):
            assert current.withdrawal
        if work == "sign off" and before.outcome.answers != seen.outcome.answers and editor not in str(since):
            assert not current.reviewed_by or current.reviewed_by.reason != cells["reason"]
        earlier = before.outcome.current.ratings.get(work)
        if (
            wants
            and earlier
            and earlier.is_correction
            and earlier not in seen.item.ratings
            and earlier.rater.author != editor
        ):
            assert earlier.answer == wants[name, work] or work in current.conflicts
        once = self.outline()
        self.edition(None, "--offline", "--ratings", path)
        assert self.outline() == once

    @rule(work=WORK, ways=st.tuples(st.booleans(), st.booleans()))
    def both_work_on_the_latest_edition(self, work, ways):
        before = len(self.desk.editions)
        for editor, in_a_sheet in zip(STEPS, ways, strict=True):
            self.hand_in_work_on_an_earlier_edition(editor, len(self.desk.editions) - before + 1, 0, work, in_a_sheet)

    @precondition(lambda self: self.files)
    @rule(number=picks, stripped=STRIPPED, seed=picks)
    def hand_in_again_under_another_name(self, number, stripped, seed):
        path = self.files[number % len(self.files)]
        if path.suffix == ".csv":
            rows = [
                {name: cell for name, cell in row.items() if name not in stripped.split()} for row in read_sheet(path)
            ]
            copy = write_sheet("copy.csv", random.Random(seed).sample(rows, len(rows)))
        else:
            copy = shutil.copy(path, "copy.jsonl")
        self.edition(None, "--offline")
        before = self.outline()
        self.edition(None, "--offline", "--ratings", copy)
        assert self.outline() == before

    @rule(age=st.integers(1, 6), stripped=STRIPPED, editor=st.sampled_from(["", "Ann"]))
    def hand_in_an_untouched_sheet(self, age, stripped, editor):
        source = self.desk.editions[max(len(self.desk.editions) - age, 0)]
        Path("old.csv").unlink(missing_ok=True)
        self.desk.command("report", source, "--output", "old.csv")
        rows = [
            {name: cell for name, cell in row.items() if name not in stripped.split()} for row in read_sheet("old.csv")
        ]
        before = substance(self.edition(None, "--offline"))
        after = self.edition(None, "--offline", rows=[row | {"author": editor} for row in rows])
        assert [each["assessment"] for each in after["stories"]] == [each["assessment"] for each in before["stories"]]

    @rule(number=picks)
    def mend_a_title(self, number):
        self.stories[number % len(self.stories)]["title"] += "!"
        self.edition(self.stories)

    @rule(number=picks, model=st.sampled_from(["a", "b"]), samples=repeats, fails=st.booleans())
    def rerate(self, number, model, samples, fails):
        name = self.pick(number) if number % 4 else "all"
        self.desk.failing.add((name, "scorer" if fails else None))
        self.edition(None, "--rerate", name, "--model", model, "--repeats", samples)


class Index(TwoEditors):
    """Stories are added, merged and corrected, and the criteria and the rules change, too."""

    @rule(model=st.sampled_from(["a", "b"]), samples=repeats, fault=st.sampled_from([None, None, "scorer", "writer"]))
    def add(self, model, samples, fault):
        self.stories.append(new := story(f"s{len(self.stories)}"))
        self.desk.failing.add((new["id"], fault))
        self.edition([new], "--model", model, "--repeats", samples)

    @rule(number=picks, key=st.sampled_from(KEYS[:4]), offline=st.booleans())
    def correct(self, number, key, offline):
        if name := self.pick(number, lambda record: record["assessment"]):
            row = self.desk.flipped(name, key) | self.signed()
            self.edition(
                None, *["--offline"] * offline, rows=self.desk.sheet(**{name: row}), wants=[((name, key), row[key])]
            )

    @rule(number=picks)
    def rewrite(self, number):
        if name := self.pick(number, lambda record: record["report"]):
            text = self.by_people[name, "our_take"] = f"The desk's take, week {len(self.desk.editions)}."
            self.edition(rows=[{"id": name, "our_take": text} | self.signed()])

    @rule(number=picks, other=picks, act=st.sampled_from(["retract", "exclude", "merge into ", "restore", "sign off"]))
    def decide(self, number, other, act):
        decision = act + self.pick(other) if act.endswith(" ") else act
        self.edition(rows=[{"id": self.pick(number), "decision": decision} | self.signed()])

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


TestTwoEditors, TestIndex = TwoEditors.TestCase, Index.TestCase
TestIndex.settings = settings(
    max_examples=int(os.environ.get("INDEX_EXAMPLES", 6)),
    stateful_step_count=12,
    phases=[Phase.generate],  # shrinking a failure would take minutes
    suppress_health_check=list(HealthCheck),
)
TestTwoEditors.settings = settings(TestIndex.settings, max_examples=2 * TestIndex.settings.max_examples)
