"""Price the input of a run with and without the cache mark and the warm-up, on a stand-in that bills by OpenAI's rules.

uv run python -m tools.benchmark_cache
"""

import json
import os
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

from genai_prices import Usage, calc_price

from tools.measuring import RUBRICATE, size_parser
from tools.prompt_cache import PromptCache
from tools.scripted_server import ScriptedServer, Tree

MODELS = ("gpt-5.4", "gpt-5.6-sol")
CONFIGS = {"before": "providers.openai = { cache_models = [], cache_from_tokens = 0 }", "after": ""}
LATENCY = 0.05


def stories_like_the_examples(number: int) -> list[Tree]:
    """Return this many copies of the example stories, each with an id and an address of its own."""
    examples = json.loads((Path(__file__).parents[1] / "examples/stories.json").read_bytes())["stories"]
    copies = enumerate(islice(cycle(examples), number))
    return [each | {"id": f"{at}-{each['id']}", "source_url": f"{each['source_url']}-{at}"} for at, each in copies]


def billed(folder: Path, model: str, config: str) -> PromptCache:
    """Run the stories in the folder against an empty cache, and return that cache with its record of the usage."""
    (folder / "config.toml").write_text(config)
    (folder / "result.json").unlink(missing_ok=True)
    command = [*RUBRICATE, "run", "--input", "stories.json", "--model", model, "--no-store", "--output", "result.json"]
    with ScriptedServer(cache := PromptCache(LATENCY)) as server:
        environment = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": ""}
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return cache


def input_cost(cache: PromptCache, model: str, stage: str = "") -> float:
    """Return the list price of the input of one stage, or of all, in US dollars."""
    usages = (
        Usage(input_tokens=total, cache_read_tokens=read, cache_write_tokens=written)
        for own_stage, total, read, written in cache.usage
        if stage in ("", own_stage)
    )
    return float(sum(calc_price(usage, model, provider_id="openai").total_price for usage in usages))


def main(folder: Path, stories: int) -> None:
    (folder / "stories.json").write_text(json.dumps({"stories": stories_like_the_examples(stories)}))
    for model in MODELS:
        for name, config in CONFIGS.items():
            cache = billed(folder, model, config)
            total, read, _ = cache.totals("scorer")
            costs = f"its input ${input_cost(cache, model, 'scorer'):.2f}; all input ${input_cost(cache, model):.2f}"
            print(f"{model}, {name}: {read / total:.1%} of the scorer's input cached; {costs}")


if __name__ == "__main__":
    sizes = size_parser(__doc__, stories=1000).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sizes.stories)
