"""The provider's Batch API: files of requests in, files of replies out."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import openai
from openai.types import Batch

from engine.errors import RunStopped, quote
from engine.judge.driving import Line
from engine.judge.faults import Fault, Reach, classify
from engine.judge.requests import Answer, Request
from engine.judge.store import StoredBatch

MAX_LINES = 50_000
MAX_BYTES = 190 * 10**6  # the limit is 200 MB


def split(requests: Iterable[Request]) -> Iterator[list[tuple[Request, bytes]]]:
    """Files within the provider's limits, each for one model."""
    files: dict[str, list[tuple[Request, bytes]]] = {}
    sizes: dict[str, int] = {}
    for request in requests:
        entry = {"custom_id": request.label.key, "method": "POST", "url": f"/v1{request.path}", "body": request.body}
        line, model = json.dumps(entry).encode() + b"\n", request.body["model"]
        if model in files and (len(files[model]) == MAX_LINES or sizes[model] + len(line) > MAX_BYTES):
            del sizes[model]
            yield files.pop(model)
        files.setdefault(model, []).append((request, line))
        sizes[model] = sizes.get(model, 0) + len(line)
    yield from files.values()


class BatchApi:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._once = line.transport.client
        self._patient = self._once.with_options(max_retries=line.retries)

    def submit(self, lines: list[tuple[Request, bytes]]) -> StoredBatch:
        """The file's id is stored first, so that a batch whose own id was lost can be found and not sent twice."""
        with self._guarded():
            file = self._patient.files.create(file=("requests.jsonl", b"".join(x for _, x in lines)), purpose="batch")
            stored = StoredBatch(file.id, None, {request.label.key: request.label for request, _ in lines})
            self._line.store.save_batch(stored, self._line.endpoint.url)
            self._create(stored, lines[0][0].path)
        return stored

    def recover(self, stored: StoredBatch) -> bool:
        """Find a batch that an earlier run stored. False, and the record is closed, if the server has none."""
        with self._guarded():
            if stored.batch_id:
                with suppress(openai.NotFoundError):
                    return bool(self._patient.batches.retrieve(stored.batch_id).id)
            stored.batch_id = next(
                (b.id for b in self._patient.batches.list() if b.input_file_id == stored.file_id), None
            )
        if stored.batch_id:
            self._line.store.save_batch(stored, self._line.endpoint.url)
        else:
            self._line.store.close_batch(stored, [])
        return bool(stored.batch_id)

    def finished(self, stored: StoredBatch) -> Batch | None:
        with self._guarded():
            try:
                batch = self._patient.batches.retrieve(str(stored.batch_id))
            except openai.NotFoundError:
                raise RunStopped(f"the server did not find {stored.batch_id}. The next run looks again.") from None
            return batch if batch.status in ("completed", "expired", "failed", "cancelled") else None

    def outcomes(self, batch: Batch, model: str) -> dict[str, Answer | Fault]:
        """By request key. The output is in no order, and either file may be absent."""
        found: dict[str, Answer | Fault] = {}
        for file_id in filter(None, (batch.error_file_id, batch.output_file_id)):
            with self._guarded():
                try:
                    content = self._patient.files.content(file_id).content
                except openai.NotFoundError:  # the provider deletes old files; their requests count as unanswered
                    continue
            before = len(found)
            for text in self._line.transport.redacted(content.decode(errors="replace")).split("\n"):
                try:
                    entry = json.loads(text)
                    found[entry["custom_id"]] = _outcome(entry.get("response"), entry.get("error"), model)
                except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
                    continue  # its request counts as unanswered
            if content.strip() and len(found) == before:
                raise RunStopped(f"{file_id}, with the replies of {batch.id}, did not download properly.")
        return found

    def _create(self, stored: StoredBatch, path: str) -> None:
        body = {"input_file_id": stored.file_id, "endpoint": f"/v1{path}", "completion_window": "24h"}
        try:
            stored.batch_id = self._once.post("/batches", body=body, cast_to=Batch).id  # a retry could submit it twice
        except openai.APIStatusError as error:
            if error.status_code < 500 and error.status_code != 408:  # it was certainly not created
                self._line.store.close_batch(stored, [])
            raise
        self._line.store.save_batch(stored, self._line.endpoint.url)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (openai.NotFoundError, AttributeError, ValueError):  # the SDK hands on a gateway's page as a string
            raise RunStopped("the server does not answer as a Batch API. Check base_url, or drop --batch.") from None
        except openai.APIError as error:
            raise RunStopped(f"the Batch API: {self._line.transport.fault_of(error, '').cause}") from None


def _outcome(response: dict[str, object] | None, error: object, model: str) -> Answer | Fault:
    if not response:
        code = error.get("code") if isinstance(error, dict) else error
        return Fault(Reach.PASSING, f"the batch did not run this request ({quote(code)}). Run again.")
    status, body = int(str(response["status_code"])), response["body"]
    if status == 200:
        return Answer(json.dumps(body), batched=True)
    return classify(status, body.get("error") if isinstance(body, dict) else body, model)
