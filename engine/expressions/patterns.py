"""A regular expression of a schema or a formula, matched within a time limit.

A pattern can backtrack without end, and `re` cannot be stopped from another thread. Libraries that can be stopped read
some patterns differently. So `re` runs in a small process of its own, which ends itself when a match takes too long.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import threading
from functools import cache

from engine.errors import ExpressionError, quote

MAX_MATCH_SECONDS = 1.0

_PROGRAM = f"""
import faulthandler, itertools, json, re, sys
for line in sys.stdin:
    pattern, text, most = json.loads(line)
    faulthandler.dump_traceback_later({MAX_MATCH_SECONDS}, exit=True)
    found = sum(1 for _ in itertools.islice(re.finditer(pattern, text), most))
    faulthandler.cancel_dump_traceback_later()
    print(found, flush=True)
"""
_ONE_AT_A_TIME = threading.Lock()


def matches(pattern: str, text: str) -> bool:
    """Return whether the pattern is found in the text. Raises ExpressionError if that takes too long."""
    return count_matches(pattern, text, most=1) > 0


def count_matches(pattern: str, text: str, most: int | None = None) -> int:
    """Return how often the pattern is found, with no overlaps. Raises ExpressionError if that takes too long."""
    with _ONE_AT_A_TIME:
        matcher, answer = _matcher(os.getpid()), ""
        assert matcher.stdin and matcher.stdout
        try:
            print(json.dumps([pattern, text, most]), file=matcher.stdin, flush=True)
            answer = matcher.stdout.readline()
        finally:
            if not answer:  # it has ended, or we were interrupted and its next answer would be to this text
                _matcher.cache_clear()
                matcher.kill()
                matcher.wait()
    if not answer:
        cause = f"the pattern {quote(pattern)} takes more than {MAX_MATCH_SECONDS:g} second on {quote(text)}."
        raise ExpressionError(cause, "Rewrite it so that a text can match in only one way.")
    return int(answer)


def pattern_fault(pattern: str) -> str:
    """Return why a pattern cannot be compiled, or an empty string."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"the pattern {quote(pattern)} cannot be read: {error}. Correct it."
    return ""


@cache
def _matcher(owner_pid: int) -> subprocess.Popen[str]:
    """Return the process that matches patterns for this one. A fork gets its own, or it could read another's answer."""
    # It has a session of its own, so that Ctrl-C leaves it to serve the replies that are still coming in.
    command, pipe = [sys.executable, "-I", "-S", "-c", _PROGRAM], subprocess.PIPE
    matcher = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, start_new_session=True
    )
    atexit.register(matcher.communicate)
    return matcher
