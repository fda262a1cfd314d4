"""Drive many pieces of work side by side."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from engine.judge.endpoint import Endpoint
from engine.judge.requests import Answer, Request, Work
from engine.trees import Tree


def drive(jobs: Iterable[Work[None]], endpoint: Endpoint, values: Tree, concurrency: int) -> None:
    waiting = [(job, requests) for job in jobs if (requests := next(job, None))]
    if not waiting:
        return
    import openai

    client = endpoint.client or openai.OpenAI(base_url=endpoint.url, api_key=endpoint.key())
    client = client.with_options(timeout=values["request_timeout_seconds"], max_retries=values["api_max_retries"])

    def send(request: Request) -> Answer:
        try:
            return Answer(client.post(request.path, body=request.body, cast_to=str))
        except openai.APIError as error:
            return Answer(fault=str(error).replace(client.api_key, "[key]"))

    def finish(job: Work[None], requests: list[Request]) -> None:
        with suppress(StopIteration):
            while True:
                requests = job.send([send(request) for request in requests])

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(lambda pair: finish(*pair), waiting))
