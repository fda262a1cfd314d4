"""Calls a provider's Batch API, which takes a file of requests and later gives a file of replies."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import openai
from openai.types import Batch

from engine.errors import RunStopped, quote, shorten
from engine.judge.backends.connection import Connection
from engine.judge.backends.faults import classify, reply_or_fault
from engine.judge.backends.server_errors import read_error
from engine.judge.backends.store import ReplyStore, StoredBatch
from engine.judge.backends.transport import OwnTransport
from engine.judge.exchange import Fault, FaultKind, RawReply, Request
from engine.judge.replies.envelope import holds_invalid_json
from engine.options import Option

MAX_LINES = 50_000
MAX_BYTES = 190 * 10**6  # the limit is 200 MB


class BatchLine(NamedTuple):
    """A request, and its line in a batch's input file."""

    request: Request
    data: bytes


class BatchApi:
    """Submits, finds and downloads one server's batches, and keeps the store's record of them up to date."""

    def __init__(self, connection: Connection, store: ReplyStore, example: Request) -> None:
        """Open the API's clients. `example` is any request: it supplies the model and provider for error messages."""
        assert isinstance(connection.transport, OwnTransport)  # a caller's client is refused for batches
        self._transport = connection.transport
        self._url = connection.endpoint.url
        self._store = store
        self._example = example
        self._single_try = self._transport.client(retries=0)
        self._retrying = self._transport.client(connection.retries)

    @staticmethod
    def split(requests: Iterable[Request]) -> Iterator[list[BatchLine]]:
        """Divide the requests into input files, one model to a file. A file is full at MAX_LINES or MAX_BYTES."""
        files: dict[str, list[BatchLine]] = {}
        sizes: dict[str, int] = {}
        for request in requests:
            entry = {"custom_id": request.key, "method": "POST", "url": f"/v1{request.path}"}
            line, model = json.dumps(entry | {"body": request.body}).encode() + b"\n", request.model
            if model in files and (len(files[model]) == MAX_LINES or sizes[model] + len(line) > MAX_BYTES):
                del sizes[model]
                yield files.pop(model)
            files.setdefault(model, []).append(BatchLine(request, line))
            sizes[model] = sizes.get(model, 0) + len(line)
        yield from files.values()

    async def submit(self, lines: list[BatchLine]) -> StoredBatch:
        """Upload an input file, start its batch, and return the store's record of that batch.

        The file's id is stored first, so that a batch whose own id was lost can be found and is not sent twice.
        """
        with self._stopping_on_errors():
            content = b"".join(line.data for line in lines)
            file = await self._retrying.files.create(file=("requests.jsonl", content), purpose="batch")
            stored = StoredBatch(file.id, None, {request.key: request.id for request, _ in lines})
            self._store.save_batch(stored, self._url)
            await self._create(stored, lines[0].request.path)
        return stored

    async def recover(self, stored: StoredBatch) -> bool:
        """Tell whether the server has a batch that an earlier run stored, looking by its id and then by its input file.

        An id that is found by the file is stored. If there is no such batch, close it in the store and delete the file.
        """
        with self._stopping_on_errors():
            if stored.batch_id:
                with suppress(openai.NotFoundError):
                    return bool((await self._retrying.batches.retrieve(stored.batch_id)).id)
            async for batch in self._retrying.batches.list():
                if batch.input_file_id == stored.file_id:
                    stored.batch_id = batch.id
                    self._store.save_batch(stored, self._url)
                    return True
        self._store.close_batch(stored, [])
        await self.delete_files(stored.file_id)
        return False

    async def finished(self, stored: StoredBatch) -> Batch | None:
        """Return the batch if it has ended, in whatever way, or None while it is still running."""
        with self._stopping_on_errors():
            try:
                batch = await self._retrying.batches.retrieve(str(stored.batch_id))
            except openai.NotFoundError:
                remedy = "The next run looks for it again."
                raise RunStopped(f"the server did not find the batch {stored.batch_id}. {remedy}") from None
            return batch if batch.status in ("completed", "expired", "failed", "cancelled") else None

    def require_not_failed(self, batch: Batch) -> None:
        """Stop the run, with the server's reasons, if the batch failed or was cancelled."""
        if batch.status in ("failed", "cancelled"):
            reasons = " ".join(str(error.message) for error in (batch.errors and batch.errors.data) or [])
            detail = shorten(self._transport.redacted(reasons), 300)
            raise RunStopped(f"{batch.id} has status {batch.status}. {detail}".strip())

    async def responses(self, batch: Batch, requests: Mapping[str, Request]) -> dict[str, RawReply | Fault]:
        """Download a batch's replies and faults, and return them by request key.

        A file that is absent or a line that cannot be read is skipped. A file with only such lines stops the run.
        """
        found: dict[str, RawReply | Fault] = {}
        for file_id in filter(None, (batch.error_file_id, batch.output_file_id)):
            with self._stopping_on_errors():
                try:
                    content = (await self._retrying.files.content(file_id)).content
                except openai.NotFoundError:  # the provider deletes old files; their requests count as unanswered
                    continue
            before = len(found)
            for text in self._transport.redacted(content.decode(errors="replace")).split("\n"):
                try:
                    entry = json.loads(text)
                    request = requests.get(entry["custom_id"], self._example)
                    found[entry["custom_id"]] = _read_output_line(entry.get("response"), entry.get("error"), request)
                except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
                    continue  # its request counts as unanswered
            if content.strip() and len(found) == before:
                raise RunStopped(f"{file_id}, the file with the replies of {batch.id}, did not download properly.")
        return found

    async def delete_files(self, *file_ids: str | None) -> list[str]:
        """Delete these files from the server, and return the ids of those that could not be deleted.

        They hold the items' text, and would otherwise stay there for a month.
        """
        undeleted = []
        for file_id in filter(None, file_ids):
            try:
                await self._retrying.files.with_raw_response.delete(file_id)
            except openai.NotFoundError:
                continue
            except openai.APIError:
                undeleted.append(file_id)
        return undeleted

    async def _create(self, stored: StoredBatch, path: str) -> None:
        """Start the batch for an uploaded file, and store the batch's id.

        If the server plainly refuses it, close the batch in the store and delete the file before raising.
        """
        body = {"input_file_id": stored.file_id, "endpoint": f"/v1{path}", "completion_window": "24h"}
        try:
            batch = await self._single_try.post("/batches", body=body, cast_to=Batch)  # a retry could submit it twice
        except openai.APIStatusError as error:
            if error.status_code < 500 and error.status_code != 408:  # it was certainly not created
                self._store.close_batch(stored, [])
                await self.delete_files(stored.file_id)
            raise
        stored.batch_id = batch.id
        self._store.save_batch(stored, self._url)

    @contextmanager
    def _stopping_on_errors(self) -> Iterator[None]:
        """Turn an error from the Batch API into a RunStopped that explains it."""
        try:
            yield
        except (openai.NotFoundError, AttributeError, ValueError):  # the SDK hands on a gateway's page as a string
            remedy = f"Check base_url, or drop {Option.BATCH}."
            raise RunStopped(f"the server does not answer as a Batch API. {remedy}") from None
        except openai.APIError as error:
            raise RunStopped(f"the Batch API: {self._transport.fault_of(error, self._example)}") from None


def _read_output_line(response: dict[str, object] | None, error: object, request: Request) -> RawReply | Fault:
    """Return the reply or the fault that one line of a batch's output or error file holds."""
    if not response:
        code = error.get("code") if isinstance(error, dict) else error
        return Fault(FaultKind.TRANSIENT, f"the batch did not run this request ({quote(code)}).", "Run again.")
    status, body = int(str(response["status_code"])), response["body"]
    if status == 200 or holds_invalid_json(body):
        return reply_or_fault(RawReply(json.dumps(body), batched=True), request)
    return classify(read_error(status, body), request)
