"""An editor's desk: editions one after another, against a scripted server whose answers depend on the model."""

import json
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

from tests import commands
from tests.helpers import NINTH, append, by_id, copy_spec, read, read_sheet, write, write_sheet, write_stories

SIGNED = {"author": "desk", "reason": "Checked."}


def scripted(call, number=0):
    """Each model has its own ratings, and no two replies have the same words."""
    output, model = call.output(), call.body["model"]
    if call.stage == "writer":
        return output | {"our_take": f"Take {number}, on a score of {json.loads(call.turns[0]['content'])['score']}."}
    for group in ("trifecta", "amplifiers"):
        for key, cell in output.get(group, {}).items():
            cell["score"] = random.Random(f"{model} {call.item} {key}").randint(0, 1 if group == "trifecta" else 2)
            cell["rationale"] = f"Reply {number} of {model} on {key}."
    return output


class Desk:
    def __init__(self, server):
        self.server, self.editions, self.failing = server, [], set()
        self._replies = 0
        server.script = self._reply

    def _reply(self, call):
        self._replies += 1
        return call.reply("{}" if (call.item, call.stage) in self.failing else scripted(call, self._replies))

    def command(self, *arguments, status=0):
        self.server.calls.clear()
        outcome = commands.invoke(*arguments, status=status)
        self.printed, self.stdout = outcome.output, outcome.stdout
        return outcome

    def run(self, stories=None, *flags, rows=None, config=None, status=0, store=False):
        """The next edition, or None if the run was refused."""
        output = Path(f"edition{len(self.editions) + 1}.json")
        flags = [*flags, *(["--from", self.path] if self.editions else []), *([] if store else ["--no-store"])]
        flags += [] if stories is None else ["--input", write_stories(stories)]
        flags += [] if rows is None else ["--ratings", self.ratings(rows)]
        flags += [] if config is None else ["--config", write("settings.toml", config)]
        last = self.path.read_bytes() if self.editions else None
        self.command("run", "--output", output, *flags, status=status)
        assert last is None or last == self.path.read_bytes()
        if not output.exists():
            return None
        self.editions.append(output)
        return self.result

    def ratings(self, rows):
        columns = dict.fromkeys(name for row in rows for name in row)
        return write_sheet(f"week{len(self.editions) + 1}.csv", [dict.fromkeys(columns, "") | row for row in rows])

    def start_from(self, path):
        self.editions.append(Path(path))

    def sheet(self, **changes):
        """The last edition's rows, with changes by id."""
        Path("sheet.csv").unlink(missing_ok=True)
        self.command("report", self.path, "--output", "sheet.csv")
        return [row | changes.get(row["id"], {}) for row in read_sheet("sheet.csv")]

    def changes(self, before=-2, after=-1):
        return json.loads(self.command("changes", self.editions[before], self.editions[after], "--json").stdout)

    @property
    def path(self):
        return self.editions[-1]

    @property
    def result(self):
        return read(self.path)

    @property
    def bought(self):
        return Counter((call.item, call.stage) for call in self.server.calls)

    def record(self, name):
        return by_id(self.result)[name]

    def notes(self, name):
        return self.result["provenance"]["items"][name]

    def rating(self, name, key):
        assessment = self.record(name)["assessment"]
        return (assessment["trifecta"] | assessment["amplifiers"])[key]

    def flipped(self, name, key="t1"):
        return {"id": name, key: int(not self.rating(name, key)["score"])} | SIGNED


def calls(*names, stages=("relevance", "scorer", "writer")):
    return Counter((name, stage) for name in names for stage in stages)


def with_a_ninth():
    append((spec := copy_spec()) / "criteria.toml", NINTH)
    return spec


def assert_sums(changes, before, after):
    """Exactly, and so in any order."""
    assert list(changes["points"]) == ["added", "withdrawn", "corrected", "rerated", "methodology"]
    assert sum(changes["points"].values()) == after["cumulative_points"] - before["cumulative_points"]
    moved = after["remaining_seconds"] - before["remaining_seconds"]
    assert sum(map(Fraction, changes["seconds"].values())) == moved == sum(changes["seconds"].values())
    carried = after["config"]["clock"]["initial_evidence_points"] - before["config"]["clock"]["initial_evidence_points"]
    for cause, total in changes["points"].items():
        own = sum(item["points"].get(cause, 0) for item in changes["items"])
        assert own + (carried if cause == "methodology" else 0) == total
