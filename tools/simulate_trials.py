"""Simulate trials, to see how often each verdict is given. It is seeded, and the replies are scripted, not a model's.

uv run python -m tools.simulate_trials [--trials N]

Each trial is a whole `Trial`, whose requests go to a stand-in on loopback. It exits 1 if a figure misses its bound.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from engine import load_config, load_ratings
from engine.inputs.items import Dataset
from engine.operations.advance import EditionInputs, advance
from engine.operations.compare.sources import NamedSource
from engine.operations.last_edition import LastEdition
from engine.operations.resolve import MethodChanges
from engine.operations.run import RunOptions
from engine.operations.trial.trial import Trial, TrialRequest
from engine.results.reading import read_result
from engine.results.writing import write_result
from engine.spec.config import ConfigFile
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.statistics.differences import Verdict
from tools.markdown import table
from tools.scripted_server import Call, ScriptedServer, Tree

CRITERIA = ("tone", "facts", "care")
_LEVELS = 3
_MOST_FALSE_VERDICTS = 0.05
_FEWEST_FOUND = 0.8


def spec_text(guidance: str = "Be fair.", **notes: str) -> str:
    """Return a rubric of three criteria. Each one's note tells the stand-in how often to be right: by default, 70%."""
    text = f'format = 2\ntitle = "Desk"\nguidance = "{guidance}"\ncalculation.score = "{" + ".join(CRITERIA)}"\n'
    for key in CRITERIA:
        text += (
            f'[criteria.{key}]\nlevels = ["Low.", "Middling.", "High."]\nnote = "{notes.get(key, "Right in 70%.")}"\n'
        )
    return text


def right_answer(item_id: str, key: str) -> int:
    """Return the level that people give an item."""
    return random.Random(f"{item_id} {key}").randrange(_LEVELS)


def ratings_text(item_ids: Iterable[str]) -> str:
    """Return a ratings file with the right answers."""
    rows = ([item_id, "desk", *(str(right_answer(item_id, key)) for key in CRITERIA)] for item_id in item_ids)
    return "".join(",".join(row) + "\n" for row in [["id", "author", *CRITERIA], *rows])


class StandIn:
    """A scripted rater that is right on each criterion as often as the prompt says, and varies from reply to reply.

    In half of its replies one draw decides every criterion, since an item's criteria are not independent.
    """

    def __init__(self, seed: object = 0) -> None:
        self._seed, self._asked = seed, Counter[tuple[str, str]]()

    def __call__(self, call: Call) -> Tree:
        self._asked[request := (call.item, call.instructions)] += 1
        chance = random.Random(f"{self._seed} {self._asked[request]} {request}")
        shared_draw, output = chance.random() if chance.random() < 0.5 else None, {}
        for key, percent in re.findall(r"\(`(\w+)`\)\n.*?Right in (\d+)%", call.instructions, re.DOTALL):
            is_right = (chance.random() if shared_draw is None else shared_draw) < int(percent) / 100
            score = (right_answer(call.item, key) + (0 if is_right else chance.randrange(1, _LEVELS))) % _LEVELS
            output[key] = {"rationale": f"Scripted, to be right in {percent}%.", "score": score}
        return call.reply(output)


class Case(NamedTuple):
    """A change to try again and again, on this many items. `is_a_gain` says whether it truly helps."""

    name: str
    candidate: str
    items: int
    is_a_gain: bool = False

    def holds(self, verdicts: Counter[Verdict | None]) -> bool:
        """Return whether a gain was found often enough, or a change of nothing but words was decided seldom enough."""
        if self.is_a_gain:
            return verdicts[Verdict.BETTER] >= _FEWEST_FOUND * verdicts.total()
        return verdicts[Verdict.BETTER] + verdicts[Verdict.WORSE] <= _MOST_FALSE_VERDICTS * verdicts.total()


ONE_REWORDED = [Case("One criterion, still 70%", spec_text(tone="Right in 70%, too."), n) for n in (20, 50, 200)]
GUIDANCE_REWORDED = [Case("The guidance, still 70%", spec_text("Be just."), n) for n in (20, 50, 200)]
GAIN = Case("One criterion, from 70% to 90%", spec_text(tone="Right in 90%."), 100, is_a_gain=True)


def simulate(case: Case, trials: int, folder: Path) -> Counter[Verdict | None]:
    """Return how often each verdict is given in these many trials, each with new replies on both sides."""
    item_ids = [f"i{number}" for number in range(case.items)]
    files = {"baseline.toml": spec_text(), "candidate.toml": case.candidate, "people.csv": ratings_text(item_ids)}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    verdicts = Counter[Verdict | None]()
    with ScriptedServer() as server:
        config = ConfigFile({"base_url": server.url}, "the stand-in's config")
        methodology = Methodology.of(load_config(spec=folder / "baseline.toml").spec, config.table)
        dataset = Dataset([{"id": item_id, "text": f"Reply {item_id}."} for item_id in item_ids])
        write_result(advance(None, methodology, EditionInputs(dataset), judge=None), folder / "result.json")
        last = LastEdition(read_result(folder / "result.json"), "result.json")
        people = NamedSource("people.csv", load_ratings(folder / "people.csv", methodology))
        request = TrialRequest(MethodChanges(load_spec(folder / "candidate.toml"), config), reference=[people])
        for seed in range(trials):
            server.script, server.calls = StandIn(seed), []
            verdicts[Trial(last, request, RunOptions()).run()[0].verdict] += 1
    return verdicts


def main() -> None:
    """Print the share of each verdict in each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials, rows, holds = parser.parse_args().trials, [], True
    for case in (*ONE_REWORDED, *GUIDANCE_REWORDED, GAIN):
        with TemporaryDirectory() as folder:
            verdicts = simulate(case, trials, Path(folder))
        rows.append([case.name, case.items, *(f"{verdicts[verdict] / trials:.1%}" for verdict in Verdict)])
        holds &= case.holds(verdicts)
    print(table(["What is reworded", "Items", *(f"`{verdict}`" for verdict in Verdict)], rows), end="")
    raise SystemExit(not holds)


if __name__ == "__main__":
    main()
