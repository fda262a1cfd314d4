"""Run `rubricate review` in a thread or in a process, and talk to it over plain HTTP."""

import json
import os
import re
import signal
import subprocess
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode, urlsplit

from engine.cli import app
from engine.review.server import review_server
from tests.helpers import ROOT, RUBRICATE


class Client:
    """Sends the requests that a review's pages do, as one browser."""

    def __init__(self, address):
        self.address, self.author, self.cookies = address, "", SimpleCookie()
        self.port, self.prefix = urlsplit(address).port, urlsplit(address).path

    def request(self, path, body=None, **headers):
        """Return the status and the text, and keep the headers in `headers`. A path from / gets no token."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())
        try:
            whole = path if path.startswith("/") else self.prefix + path
            connection.request("GET" if body is None else "POST", whole, body, headers | {"Cookie": cookies})
            response = connection.getresponse()
            self.headers = response.headers
            self.cookies.load(response.headers.get("set-cookie", ""))
            return response.status, response.read().decode()
        finally:
            connection.close()

    def colleague(self, name):
        """Return another browser on the same review, under this name."""
        return Client(self.address).as_(name)

    def get(self, path="", **query):
        status, text = self.request(f"{path}?{urlencode(query)}")
        assert status == 200, text
        return text

    def post(self, path, status=200, **body):
        got, text = self.request(path, json.dumps(body))
        assert got == status, text
        return json.loads(text)

    def as_(self, name):
        self.post("name", name=name)
        self.author = name
        return self

    def version_of(self, name):
        return re.search(r'<main [^>]*data-version="([^"]*)"', self.get("item", id=name))[1]

    def act(self, name, status=200, *, into=None, reason="", decision=None, texts=None, **answers):
        ratings = {key: each if isinstance(each, list) else [str(each)] for key, each in answers.items()}
        change = {
            "ratings": ratings,
            "reason": reason,
            "decision": decision,
            "texts": texts or {},
            "author": self.author,
        }
        change |= {"into": urlencode({"id": into})} if into else {}
        return self.post("act", status, address=urlencode({"id": name}), version=self.version_of(name), **change)

    def undo(self, name, number, status=200, *, reason="", step="undo"):
        return self.post(step, status, act=number, author=self.author, address=urlencode({"id": name}), reason=reason)


class InThread(Client):
    """The command in a thread of this process, which spares it the imports. `errors` has what its handlers raised."""

    def __init__(self, *arguments):
        self.errors, self._address, self._thread = [], Future(), ThreadPoolExecutor(1)
        with patch("engine.review.server.serve", self._serve):
            self._command = self._thread.submit(app, ["review", *map(str, arguments)], standalone_mode=False)
            wait([self._address, self._command], return_when=FIRST_COMPLETED)
        assert self._address.done(), self._command.result()
        super().__init__(self._address.result())

    def _serve(self, review, listener, _announce, *, opens_browser):
        self._server, address = review_server(review, listener)
        guarded = self._server.config.app

        async def keeping_errors(scope, receive, send):
            try:
                await guarded(scope, receive, send)
            except Exception as error:
                self.errors.append(error)
                raise

        self._server.config.app = keeping_errors
        self._address.set_result(address)
        self._server.run([listener])

    def stop(self):
        self._server.should_exit = True
        self._command.result(timeout=30)
        self._thread.shutdown()


class Running(Client):
    """The command in a process of its own."""

    def __init__(self, *arguments, command=RUBRICATE, opens=False, **options):
        self._process = subprocess.Popen(
            [*command, "review", *map(str, arguments), *([] if opens else ["--no-open"])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | ({"PYTHONPATH": str(ROOT)} if command is RUBRICATE else {}),
            **options,
        )
        self.pid, self.printed = self._process.pid, None
        address = self._process.stdout.readline().strip()
        assert address, self.stop()
        super().__init__(address)

    def stop(self, how=signal.SIGINT):
        """Stop the command, and return what it printed besides the address."""
        if self.printed is None:
            self._process.send_signal(how)
            self.printed = "".join(self._process.communicate(timeout=30))
            self.status = self._process.returncode
        return self.printed


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def but_for_its_time(result):
    """The result of a running index has its time among the changes too."""
    return json.loads(json.dumps(result).replace(result["generated_at"], ""))
