"""A script for the stand-in server that bills input by OpenAI's documented rules of prompt caching.

A token is four characters. The prompt is the reply's schema, the instructions and the messages, in that order. Nothing
expires, and a prefix can be read only once the reply to the request that wrote it is ready.
"""

import json
import re
import threading
import time
from os.path import commonprefix

from tools.scripted_server import Call, Raw, Tree, api_error

_CHARACTERS_PER_TOKEN = 4
_FEWEST_TOKENS = 1024
_TOKENS_PER_BLOCK = 128


class PromptCache:
    """Answers each call after `latency` seconds, with the usage that its model's rules give.

    Before GPT-5.6, the longest prefix that any earlier prompt shares is read, in blocks, and writes are free. From
    GPT-5.6 on, only a prefix that ends at a breakpoint is written or read. Unless the mode is explicit, the end of the
    last message is a breakpoint too.
    """

    def __init__(self, latency: float = 0.0) -> None:
        self.usage: list[tuple[str, int, int, int]] = []
        """This has each call's stage, and its input tokens: in all, read from the cache, and written to it."""
        self._latency = latency
        self._prefixes: set[str] = set()
        self._lock = threading.Lock()

    def __call__(self, call: Call) -> Raw | Tree:
        prompt, marks = _prompt_and_marks(call)
        if re.match(r"gpt-(4|5\.[0-5]\b)", call.body["model"]):
            if marks or "prompt_cache_options" in call.body:
                return api_error(400, "invalid_parameter", "prompt_cache_breakpoint is not supported on this model.")
            read, written, kept = self._longest_shared(prompt), 0, [prompt]
        else:
            is_explicit = call.body.get("prompt_cache_options", {}).get("mode") == "explicit"
            ends = marks if is_explicit else [*marks, len(prompt)]
            kept = [prompt[:end] for end in ends if _tokens(prompt[:end]) >= _FEWEST_TOKENS]
            read = max((_tokens(prefix) for prefix in kept if prefix in self._prefixes), default=0)
            written = max(map(_tokens, kept), default=0) - read
        time.sleep(self._latency)
        with self._lock:
            self._prefixes.update(kept)
            self.usage.append((call.stage, _tokens(prompt), read, written))
        reply, name = call.reply(), "prompt_tokens" if call.chat else "input_tokens"
        details = {"cached_tokens": read, "cache_write_tokens": written}
        reply["usage"] |= {name: _tokens(prompt), f"{name}_details": details, "total_tokens": _tokens(prompt) + 300}
        return reply

    def totals(self, stage: str = "") -> tuple[int, int, int]:
        """Return the input tokens of one stage or of all: in all, read from the cache, and written to it."""
        counts = [each[1:] for each in self.usage if stage in ("", each[0])]
        total, read, written = (sum(column) for column in zip(*counts, strict=True))
        return total, read, written

    def _longest_shared(self, prompt: str) -> int:
        """Return the tokens, in whole blocks, of the longest prefix that an earlier prompt has too."""
        with self._lock:
            # In sorted order, the prompts that share most with this one are its neighbours.
            before = max((each for each in self._prefixes if each <= prompt), default="")
            after = min((each for each in self._prefixes if each > prompt), default="")
        shared = max(_tokens(commonprefix([prompt, each])) for each in (before, after))  # noqa: RUF071 (not paths)
        return shared - shared % _TOKENS_PER_BLOCK if shared >= _FEWEST_TOKENS else 0


def _prompt_and_marks(call: Call) -> tuple[str, list[int]]:
    """Return a call's prompt as one text, and the places in it of the explicit breakpoints."""
    prompt, marks = json.dumps(call.schema) + call.body.get("instructions", ""), []
    for message in call.body["messages" if call.chat else "input"]:
        content = message["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            prompt += part["text"]
            if part.get("prompt_cache_breakpoint") == {"mode": "explicit"}:
                marks.append(len(prompt))
    return prompt, marks


def _tokens(text: str) -> int:
    return len(text) // _CHARACTERS_PER_TOKEN
