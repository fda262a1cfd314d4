"""The provider's Batch API: files of requests in, files of replies out."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import openai
from openai.types import Batch

from engine.errors import RunStopped, quote, shorten
from engine.judge.backends.connection import Connection
from engine.judge.backends.faults import classify, reply_or_fault
from engine.judge.backends.server_errors import read_error
from engine.judge.backends.store import ReplyStore, StoredBatch
from engine.judge.backends.transport import OwnTransport
from engine.judge.exchange import Fault, FaultKind, RawReply, Request

MAX_LINES = 50_000
MAX_BYTES = 190 * 10**6  # the limit is 200 MB

Lines = list[tuple[Request, bytes]]


class BatchApi:
    def __init__(self, connection: Connection, store: ReplyStore, typical: Request) -> None:
        """An error that concerns none of the run's requests is worded as for the typical one."""
        assert isinstance(connection.transport, OwnTransport)  # only the command line offers batches
        self._transport = connection.transport
        self._url = connection.endpoint.url
        self._store = store
        self._typical = typical
        self._once = self._transport.client(retries=0)
        self._patient = self._transport.client(connection.retries)

    @staticmethod
    def split(requests: Iterable[Request]) -> Iterator[Lines]:
        """Files within the provider's limits, each for one model."""
        files: dict[str, Lines] = {}
        sizes: dict[str, int] = {}
        for request in requests:
            entry = {"custom_id": request.label.key, "method": "POST", "url": f"/v1{request.path}"}
            line, model = json.dumps(entry | {"body": request.body}).encode() + b"\n", request.model
            if model in files and (len(files[model]) == MAX_LINES or sizes[model] + len(line) > MAX_BYTES):
                del sizes[model]
                yield files.pop(model)
            files.setdefault(model, []).append((request, line))
            sizes[model] = sizes.get(model, 0) + len(line)
        yield from files.values()

    async def submit(self, lines: Lines) -> StoredBatch:
        """The file's id is stored first, so that a batch whose own id was lost can be found and not sent twice."""
        with self._guarded():
            content = b"".join(line for _, line in lines)
            file = await self._patient.files.create(file=("requests.jsonl", content), purpose="batch")
            stored = StoredBatch(file.id, None, {request.label.key: request.label for request, _ in lines})
            self._store.save_batch(stored, self._url)
            await self._create(stored, lines[0][0].path)
        return stored

    async def recover(self, stored: StoredBatch) -> bool:
        """Find a batch that an earlier run stored. False, and the record is closed, if the server has none."""
        with self._guarded():
            if stored.batch_id:
                with suppress(openai.NotFoundError):
                    return bool((await self._patient.batches.retrieve(stored.batch_id)).id)
            async for batch in self._patient.batches.list():
                if batch.input_file_id == stored.file_id:
                    stored.batch_id = batch.id
                    self._store.save_batch(stored, self._url)
                    return True
        self._store.close_batch(stored, [])
        await self.delete_files(stored.file_id)
        return False

    async def finished(self, stored: StoredBatch) -> Batch | None:
        with self._guarded():
            try:
                batch = await self._patient.batches.retrieve(str(stored.batch_id))
            except openai.NotFoundError:
                raise RunStopped(f"the server did not find {stored.batch_id}. The next run looks again.") from None
            return batch if batch.status in ("completed", "expired", "failed", "cancelled") else None

    def require_not_failed(self, batch: Batch) -> None:
        if batch.status in ("failed", "cancelled"):
            reasons = " ".join(str(error.message) for error in (batch.errors and batch.errors.data) or [])
            said = shorten(self._transport.redacted(reasons), 300)
            raise RunStopped(f"{batch.id} has status {batch.status}. {said}".strip())

    async def responses(self, batch: Batch, requests: Mapping[str, Request]) -> dict[str, RawReply | Fault]:
        """By request key. The output is in no order, and either file may be absent."""
        found: dict[str, RawReply | Fault] = {}
        for file_id in filter(None, (batch.error_file_id, batch.output_file_id)):
            with self._guarded():
                try:
                    content = (await self._patient.files.content(file_id)).content
                except openai.NotFoundError:  # the provider deletes old files; their requests count as unanswered
                    continue
            before = len(found)
            for text in self._transport.redacted(content.decode(errors="replace")).split("\n"):
                try:
                    entry = json.loads(text)
                    request = requests.get(entry["custom_id"], self._typical)
                    found[entry["custom_id"]] = _response(entry.get("response"), entry.get("error"), request)
                except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
                    continue  # its request counts as unanswered
            if content.strip() and len(found) == before:
                raise RunStopped(f"{file_id}, with the replies of {batch.id}, did not download properly.")
        return found

    async def delete_files(self, *file_ids: str | None) -> list[str]:
        """They hold the items' text, and would stay for a month. Gives those that could not be deleted."""
        left = []
        for file_id in filter(None, file_ids):
            try:
                await self._patient.files.with_raw_response.delete(file_id)
            except openai.NotFoundError:
                continue
            except openai.APIError:
                left.append(file_id)
        return left

    async def _create(self, stored: StoredBatch, path: str) -> None:
        body = {"input_file_id": stored.file_id, "endpoint": f"/v1{path}", "completion_window": "24h"}
        try:
            batch = await self._once.post("/batches", body=body, cast_to=Batch)  # a retry could submit it twice
        except openai.APIStatusError as error:
            if error.status_code < 500 and error.status_code != 408:  # it was certainly not created
                self._store.close_batch(stored, [])
                await self.delete_files(stored.file_id)
            raise
        stored.batch_id = batch.id
        self._store.save_batch(stored, self._url)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (openai.NotFoundError, AttributeError, ValueError):  # the SDK hands on a gateway's page as a string
            raise RunStopped("the server does not answer as a Batch API. Check base_url, or drop --batch.") from None
        except openai.APIError as error:
            raise RunStopped(f"the Batch API: {self._transport.fault_of(error, self._typical)}") from None


def _response(response: dict[str, object] | None, error: object, request: Request) -> RawReply | Fault:
    if not response:
        code = error.get("code") if isinstance(error, dict) else error
        return Fault(FaultKind.PASSING, f"the batch did not run this request ({quote(code)}).", "Run again.")
    status, body = int(str(response["status_code"])), response["body"]
    if status == 200:
        return reply_or_fault(RawReply(json.dumps(body), batched=True), request)
    return classify(read_error(status, body), request)
