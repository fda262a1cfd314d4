"""Send a notice to a command, and to Apprise URLs."""

import hashlib
import logging
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

_URLS = "APPRISE_URLS"  # they hold tokens, so they come from the environment and are never printed
_TIMEOUT_SECONDS = 60


class Channel(Struct, frozen=True):
    """One way to send a notice."""

    name: str
    """The name tells this channel from the others in the log, and stays the same from one run to the next."""
    send: Callable[[str], str]
    """This sends a text, and returns the cause of a failure, or an empty string."""


def channels(command: list[str]) -> Iterator[Channel]:
    """Yield a channel for the command, if there is one, and for each URL in APPRISE_URLS.

    If there are URLs, a command whose program cannot be found is left out.
    """
    urls = os.environ.get(_URLS, "").strip()
    if command and (not urls or shutil.which(command[0])):
        yield Channel("command", partial(_send_by_command, command))
    if urls:
        yield from _apprise_channels(urls)


def _send_by_command(command: list[str], text: str) -> str:
    """Run the command with the text as its last argument. Return the cause of a failure, or an empty string."""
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


def _apprise_channels(urls: str) -> Iterator[Channel]:
    """Yield a separate channel for each Apprise address, so that a retry can skip those that succeeded.

    A missing package, or an address that is not understood, becomes a channel that fails with that cause.
    """
    try:
        from apprise import Apprise
    except ImportError:
        yield Channel("Apprise", lambda _: f"{_URLS} needs Rubricate's notify extra: uv sync --extra notify")
        return
    logging.getLogger("apprise").disabled = True
    services = Apprise()
    if not services.add(urls):
        yield Channel("Apprise", lambda _: f"an address in {_URLS} was not understood. Check them.")
    service: Any
    for place, service in enumerate(services, 1):
        name = f"Apprise to {service.service_name} {_fingerprint(service.url())}"
        yield Channel(
            name,
            partial(_send_by_apprise, Apprise(service), f"usable address {place} in {_URLS} ({service.service_name})"),
        )


def _send_by_apprise(sender: Any, address: str, text: str) -> str:
    """Send the text to one address. Return the cause of a failure, or an empty string."""
    return "" if sender.notify(body=text) else f"{address} refused it or did not answer. Check it."


def _fingerprint(url: str) -> str:
    """Return a short hash of a URL. The hash is a slow one, since a log may be public and a password weak."""
    return hashlib.scrypt(url.encode(errors="replace"), salt=_URLS.encode(), n=2**14, r=8, p=1, dklen=4).hex()
