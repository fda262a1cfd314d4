"""`rubricate review` in a process of its own, and a plain HTTP client for it."""

import json
import os
import re
import signal
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from tests.helpers import ROOT, RUBRICATE


class Running:
    def __init__(self, *arguments, command=RUBRICATE, opens=False, **options):
        self._process = subprocess.Popen(
            [*command, "review", *map(str, arguments), *([] if opens else ["--no-open"])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | ({"PYTHONPATH": str(ROOT)} if command is RUBRICATE else {}),
            **options,
        )
        self.pid, self.printed, self.author = self._process.pid, None, ""
        self.address = self._process.stdout.readline().strip()
        assert self.address, self.stop()
        self.port, self.prefix = urlsplit(self.address).port, urlsplit(self.address).path

    def stop(self, how=signal.SIGINT):
        """Gives what it printed besides the address."""
        if self.printed is None:
            self._process.send_signal(how)
            self.printed = "".join(self._process.communicate(timeout=30))
            self.status = self._process.returncode
        return self.printed

    def request(self, path, body=None, **headers):
        """A path that starts with / has no token. Gives the status and the text; the headers are in `headers`."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            whole = path if path.startswith("/") else self.prefix + path
            connection.request("GET" if body is None else "POST", whole, body, headers)
            response = connection.getresponse()
            self.headers = response.headers
            return response.status, response.read().decode()
        finally:
            connection.close()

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

    def undo(self, number, status=200):
        return self.post("undo", status, act=number, author=self.author, address="")


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def but_for_its_time(result):
    """The result of a running index has its time among the changes too."""
    return json.loads(json.dumps(result).replace(result["generated_at"], ""))
