"""Send a notice to a command, and to Apprise URLs."""

import logging
import os
import shutil
import subprocess

_URLS = "APPRISE_URLS"  # they hold tokens, so they come from the environment and are never printed
_TIMEOUT_SECONDS = 60


def channels(command: list[str]) -> list[str]:
    """With URLs set, a command that is not there is no fault."""
    urls = bool(os.environ.get(_URLS, "").strip())
    return [
        *(["command"] if command and (not urls or shutil.which(command[0])) else []),
        *(["Apprise"] if urls else []),
    ]


def send(channel: str, command: list[str], text: str) -> str:
    """Gives the cause of a failure, or an empty string."""
    return _run(command, text) if channel == "command" else _apprise(text)


def _run(command: list[str], text: str) -> str:
    try:
        # Its output goes to stderr, since stdout may be carrying JSON.
        status = subprocess.run(
            [*command, text], stdin=subprocess.DEVNULL, stdout=2, timeout=_TIMEOUT_SECONDS
        ).returncode
    except OSError as error:
        return f"{command[0]} cannot be run: {error.strerror}. Set notify.command or {_URLS}."
    except subprocess.TimeoutExpired:
        return f"{command[0]} took more than {_TIMEOUT_SECONDS} seconds. Run again."
    return f"{command[0]} exited with status {status}. Run again." if status else ""


def _apprise(text: str) -> str:
    try:
        import apprise
    except ImportError:
        return f"{_URLS} needs Rubricate's notify extra: uv sync --extra notify"
    logging.getLogger("apprise").disabled = True
    sender = apprise.Apprise()
    understood = sender.add(os.environ[_URLS])
    delivered = sender.notify(body=text)
    return (
        "" if understood and delivered else f"an address in {_URLS} was not understood or did not answer. Check them."
    )
