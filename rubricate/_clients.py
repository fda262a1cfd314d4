"""Make a caller's client usable on the event loop that a call runs on."""

from __future__ import annotations

import asyncio
from weakref import WeakKeyDictionary

from engine.errors import RubricateError, quote
from engine.judge.backends.endpoint import Client
from rubricate._messages import notice

_KEEP_NO_CONNECTION = {"Connection": "close"}
_loops = WeakKeyDictionary[object, asyncio.AbstractEventLoop]()
"""Each AsyncOpenAI that `arate` has used may hold connections, which work only on this loop."""
_twins = WeakKeyDictionary[object, Client]()


def usable_client(client: Client | None, *, is_blocking: bool) -> Client | None:
    """Return the caller's client, or a copy of it that works on this call's loop. Raise if it is not the SDK's."""
    if client is None:
        return None
    import openai  # slow, but whoever has a client has imported it

    if isinstance(client, openai.OpenAI):
        return client
    if not isinstance(client, openai.AsyncOpenAI):
        raise RubricateError(f"`client` must be an OpenAI() or an AsyncOpenAI(). It is {quote(client)}.")
    if is_blocking and client not in _loops:
        return client.with_options(default_headers=_KEEP_NO_CONNECTION)  # this call's loop ends with it
    if not is_blocking and _loops.setdefault(client, asyncio.get_running_loop()) is asyncio.get_running_loop():
        return client
    if client not in _twins:
        notice("this AsyncOpenAI was used on another event loop. If you gave it an `http_client`, that is not used.")
        _twins[client] = client.with_options(
            default_headers=_KEEP_NO_CONNECTION, http_client=openai.DefaultAsyncHttpxClient()
        )
    return _twins[client]
