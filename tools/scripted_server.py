"""A stand-in for a model provider on loopback, for tests and benchmarks. Its replies are scripted, not a model's."""

import json
import random
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, ClassVar, Self

Tree = dict[str, Any]
_STAGE_BY_FIELD = {"relevance_score": "relevance", "headline": "writer", "quality": "grader"}
_STAGE_BY_FIELD |= dict.fromkeys(["trifecta", "amplifiers"], "scorer")


@dataclass
class Raw:
    """An HTTP reply that is sent exactly as given. With a status of 0, the server hangs up instead."""

    body: bytes | str | Tree | list[Tree]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    drip_seconds: float = 0.0
    """The server pauses this long after each byte of the body."""

    @property
    def content(self) -> bytes:
        """Return the body as the bytes that are sent."""
        text = json.dumps(self.body) if isinstance(self.body, dict | list) else self.body
        return text.encode() if isinstance(text, str) else text


@dataclass
class Call:
    """One request that the server received, with helpers to read it and to build a reply."""

    path: str
    body: Tree
    headers: dict[str, str] = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)

    @property
    def chat(self) -> bool:
        """Tell whether the request is for the Chat Completions API, and not the Responses API."""
        return "messages" in self.body

    @cached_property
    def schema(self) -> Tree:
        """Return the JSON Schema that the reply must fit, from its own field or else the prompt's last line."""
        if self.chat:
            wrapper = self.body.get("response_format", {}).get("json_schema", {})
        else:
            wrapper = self.body.get("text", {}).get("format", {})
        return dict(wrapper.get("schema") or json.loads(self.instructions.splitlines()[-1]))

    @property
    def instructions(self) -> str:
        """Return the system prompt."""
        fixed = self.body.get("instructions") or self.body["messages" if self.chat else "input"][0]["content"]
        return fixed if isinstance(fixed, str) else "".join(part["text"] for part in fixed)

    @cached_property
    def stage(self) -> str:
        """Return the name of the stage that is asking, as the fields of its schema give it away."""
        return next((stage for name, stage in _STAGE_BY_FIELD.items() if name in self.schema["properties"]), "rater")

    @property
    def turns(self) -> list[Tree]:
        """Return the messages after the system prompt: the item, and then any corrections."""
        messages = self.body["messages" if self.chat else "input"]
        return [each for each in messages if each["role"] not in ("system", "developer")]

    @cached_property
    def item(self) -> str:
        """Return the id of the item that the request is about."""
        found = re.search(r'"(?:id|ticket)":\s*"([^"]*)"', self.turns[0]["content"])
        return found[1] if found else ""

    def output(self) -> Tree:
        """Return a valid output that depends only on the item and the stage."""
        chance = random.Random(self.item)
        if self.stage == "relevance":
            fits = not self.item.startswith("off-topic")
            score = chance.randint(3, 10) if fits else 1
            verdict = {"relevant_to_skynet": fits, "relevance_rationale": "Scripted.", "relevance_score": score}
            return verdict | {"primary_dimension": "autonomy"}
        if self.stage == "writer":
            prose = {"the_story": "Scripted.", "our_take": "Scripted."}
            return {"headline": "A scripted headline", "metadata_line": "a · scripted · reply"} | prose
        return dict(self._fill(self.schema, ""))

    def _fill(self, schema: Tree, name: str) -> Any:
        """Return a value that fits the schema of the field with this name."""
        if "$ref" in schema:
            schema = self.schema["$defs"][schema["$ref"].rpartition("/")[2]]
        if "score" in (fields := schema.get("properties", {})):
            return {"score": _random_answer(fields["score"], random.Random(self.item + name)), "rationale": "Scripted."}
        if fields:
            return {key: self._fill(part, key) for key, part in fields.items()}
        return False if schema["type"] == "boolean" else ""

    def reply(self, output: str | Tree | None = None, /, **changes: Any) -> Tree:
        """Return the provider's envelope around an output, by default a valid one. `changes` replace its fields."""
        output = self.output() if output is None else output
        text = output if isinstance(output, str) else json.dumps(output)
        head = {"id": f"resp_{self.stage}_{self.item}", "model": self.body["model"]}
        if self.chat:
            choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            usage = {"prompt_tokens": 2000, "completion_tokens": 300, "total_tokens": 2300}
            return head | {"choices": [choice], "usage": usage} | changes
        tokens = {
            "input_tokens": 2000,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 300,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 2300,
        }
        tier = self.body.get("service_tier", "default")
        return (
            head | {"status": "completed", "output": [message(text)], "usage": tokens, "service_tier": tier} | changes
        )


def _random_answer(schema: Tree, chance: random.Random) -> Any:
    if "items" in schema:
        return [_random_answer(schema["items"], chance)]
    return chance.choice(schema.get("enum") or range(schema["maximum"] + 1))


def message(text: str, annotations: list[Tree] | None = None, **more: Any) -> Tree:
    """Return a message of the Responses API that holds this text."""
    content = [{"type": "output_text", "text": text, "annotations": annotations or []}]
    return {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content} | more


def api_error(status: int, code: str, text: str = "Scripted error.", **headers: str) -> Raw:
    """Return an error in OpenAI's shape. An underscore in a header's name is sent as a hyphen."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw({"error": {"message": text, "type": "invalid_request_error", "code": code}}, status, named)


def write_stories(path: Path, number: int) -> None:
    """Write an input file with this many made-up stories."""
    text = {"published_date": "2026-01-01", "summary": "A fictional agent acted alone.", "content": "Words. " * 150}
    stories = [
        {"id": f"s{i}", "title": f"Case {i}", "source_url": f"https://example.com/{i}"} | text for i in range(number)
    ]
    path.write_text(json.dumps({"stories": stories}))


Script = Callable[[Call], Raw | Tree | None]
"""A script answers a call with an HTTP reply, an envelope, or None for the usual valid reply."""


class ScriptedServer(ThreadingTCPServer):
    """A server that answers by a script and records each call. It runs for the length of a `with` block."""

    running: ClassVar[dict[str, "ScriptedServer"]] = {}
    """This holds the servers that are running in this process, by URL."""
    request_queue_size = 512
    daemon_threads = True

    def __init__(self, script: Script = lambda call: None, latency: float = 0.0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.latency = latency
        self.calls: list[Call] = []
        self.server_port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Self:
        self.running[self.url] = self
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        del self.running[self.url]
        socket.create_connection(("127.0.0.1", self.server_port)).close()  # wakes the thread, so it need not poll
        self._thread.join()
        self.server_close()

    def _serve(self) -> None:
        while self.url in self.running:
            self.handle_request()

    def answer(self, call: Call) -> Raw:
        """Record a call, and return the script's reply to it."""
        self.calls.append(call)
        answer = self.script(call) or call.reply()
        return answer if isinstance(answer, Raw) else Raw(answer)

    def route(self, method: str, path: str, data: bytes, headers: dict[str, str]) -> Raw:
        """Answer one HTTP request. A subclass overrides this to serve other APIs."""
        return self.answer(Call(path, json.loads(data), headers))


class _Handler(BaseHTTPRequestHandler):
    """Passes each request on one connection to the server, and writes its reply byte for byte."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def parse_request(self) -> bool:
        self._arrived = time.monotonic()  # the server's own work counts within its latency
        return super().parse_request()

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(length)) < length:
            raise ConnectionError
        raw = self.server.route(self.command, self.path, data, {k.lower(): v for k, v in self.headers.items()})
        if not raw.status:
            raise ConnectionError
        body = raw.content
        headers = {"content-type": "application/json", "content-length": len(body)} | raw.headers
        head = "".join([f"HTTP/1.1 {raw.status} \r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"]).encode()
        self.close_connection = raw.headers.get("connection") == "close"
        if raw.status == 200:
            time.sleep(max(0.0, self._arrived + self.server.latency - time.monotonic()))
        self.wfile.write(head if raw.drip_seconds else head + body)
        for byte in body if raw.drip_seconds else b"":
            self.wfile.write(bytes([byte]))
            time.sleep(raw.drip_seconds)

    def do_GET(self) -> None:
        self.do_POST()

    def do_DELETE(self) -> None:
        self.do_POST()

    def log_message(self, format: str, *args: Any) -> None:
        pass
