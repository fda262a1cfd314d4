"""Follow a page of the manual as a reader would, and hold what happens to what the page shows.

The first line of a fenced block says what to do with it. CONTRIBUTING.md lists the kinds.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from tests.helpers import ROOT

GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
_FENCE = re.compile(r"^```(\w*)( [^\n]*)?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_OPTION = re.compile(r'([\w-]+)="([^"]*)"')
_COMMENT = re.compile(r"(.*?)(?:  # (?:exits (\d+)|(runs until Ctrl\+C)).*)?", re.DOTALL)
WITH_A_MODEL = "With a model"
"""A block with this title is an alternative to the next one, so it runs in a copy of the folder."""


class Block(NamedTuple):
    language: str
    title: str
    text: str


def blocks_of(page):
    """Return the fenced blocks of a Markdown file, in order."""
    return [
        Block(language, dict(_OPTION.findall(options)).get("title", ""), text)
        for language, options, text in _FENCE.findall(Path(page).read_text("utf-8"))
    ]


def is_shown(shown, printed):
    """Tell whether this is all that was printed, apart from spacing. A `…` on its own line stands for any lines."""
    parts = re.split(r"^ *…$", shown, flags=re.MULTILINE)
    pattern = ".*".join(re.escape(_evenly_spaced(part)) for part in parts)
    return re.fullmatch(pattern, _evenly_spaced(printed), re.DOTALL) is not None


def _evenly_spaced(text):
    return " ".join(text.split())


class Reader:
    """Types a page's commands and saves its files, in the working folder."""

    def __init__(self, scripts=None):
        self._scripts = Path(scripts or Path(sys.executable).parent).absolute()
        self._folder = Path.cwd()
        self._python = ""
        self._python_printed = ""
        self.checked = []
        """This holds each block of output that was compared."""

    def follow(self, page):
        """Act on every block of a page, check each output that it shows, and return all that was printed."""
        printed = []
        for block, following in pairwise([*blocks_of(page), None]):
            output = self._act_on(block)
            if output is None:
                continue
            printed.append(output)
            if following and following.language == "text" and not following.title:
                assert is_shown(following.text, output), f"{page}:\n{block.text}\nprinted this instead:\n{output}"
                self.checked.append(following)
        return "".join(printed)

    def _act_on(self, block):
        """Do what a block says, and return what it printed, or None if it is not run."""
        if block.language == "sh" and block.title == WITH_A_MODEL:
            with tempfile.TemporaryDirectory() as scratch:
                return self._run_shell(block.text, shutil.copytree(self._folder, Path(scratch, "copy"), symlinks=True))
        if block.language == "sh":
            return self._run_shell(block.text, self._folder)
        if block.language == "diff":
            self._edit(self._folder / block.title, block.text)
        elif block.title:
            (self._folder / block.title).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            return self._run_python(block.text)
        return None

    def _run_shell(self, text, folder):
        printed = []
        for line in text.replace("\\\n", "").splitlines():
            command, status, is_server = _COMMENT.fullmatch(line).groups()
            if command.startswith("cd "):
                folder = self._folder = (folder / command.removeprefix("cd ")).resolve(strict=True)
                continue
            process = self._start(["sh", "-c", f"exec env {command}"] if is_server else ["sh", "-c", command], folder)
            if is_server:
                _visit_and_stop(process)
            printed.append(process.communicate(timeout=300)[0])
            assert is_server or process.returncode == int(status or 0), f"{command}\n{printed[-1]}"
        return "".join(printed)

    def _run_python(self, text):
        """Run a block after the page's earlier ones, in a copy of the folder, and return what this one printed."""
        self._python += text
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(self._folder, Path(scratch, "copy"), symlinks=True)
            process = self._start([self._scripts / "python", "-c", self._python], folder)
            printed = process.communicate(timeout=300)[0]
        assert process.returncode == 0, f"{text}\n{printed}"
        earlier, self._python_printed = self._python_printed, printed
        return printed.removeprefix(earlier)

    def _start(self, arguments, folder):
        path = f"{self._scripts}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "BROWSER": "true"}
        return subprocess.Popen(
            arguments, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )

    @staticmethod
    def _edit(path, diff):
        """Replace the lines that a diff shows as they were, which the file must have once, with the new ones."""
        lines = diff.splitlines(keepends=True)
        before, after = ("".join(line[1:] or line for line in lines if line[0] != sign) for sign in "+-")
        text = path.read_text("utf-8")
        assert text.count(before) == 1, f"{path} does not have these lines once:\n{before}"
        path.write_text(text.replace(before, after), "utf-8")


def _visit_and_stop(process):
    """Open the address that a server prints, and then stop the server."""
    try:
        address = next(line for line in process.stdout if line.startswith("http://127.0.0.1:"))
        with build_opener(ProxyHandler({})).open(address.strip(), timeout=30) as page:
            assert page.status == 200
    finally:
        process.send_signal(signal.SIGTERM)
