"""Tell from a server's count of input tokens that it dropped part of the prompt."""

import re
import string
from collections.abc import Sequence

from engine.judge.replies.tokens import Tokens

_UNSPACED = r"\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese
_MARKS = re.escape(string.punctuation)
_LETTER = rf"[^\s{_MARKS}{_UNSPACED}]"
# Tokenizers do not join words, and give punctuation before a space a token of its own.
_PIECE = re.compile(rf"[{_UNSPACED}]{{1,3}}|{_LETTER}+(?:'{_LETTER}+)?|[{_MARKS}](?=\s)")
_BYTES_A_TOKEN = 5
_FAR_TOO_FEW = 0.8
_SMALLEST_WINDOW = 256
_SMALLEST_USUAL_WINDOW = 2048


class PromptMeasure:
    """For one stage's instructions. `is_known_to_cut` is whether its server does that rather than refuse."""

    def __init__(self, instructions: str, *, is_known_to_cut: bool) -> None:
        self._instructions = fewest_tokens(instructions)
        self._is_known_to_cut = is_known_to_cut

    def was_cut(self, tokens: Tokens, turns: Sequence[str]) -> bool:
        counted = tokens.input_tokens
        if self._is_known_to_cut and counted >= _SMALLEST_USUAL_WINDOW and counted.bit_count() == 1:
            return True  # it filled the window to the last token
        if counted < _SMALLEST_WINDOW:  # no count at all, or what was left after a cache
            return False
        # The count may leave out what was cached, whether or not the server says how much that was.
        seen = counted + tokens.cached_tokens + tokens.cache_write_tokens
        if seen >= self._instructions + sum(len(turn.encode()) for turn in turns) / _BYTES_A_TOKEN:
            return False  # as below, without the cost of counting
        sizes = list(map(fewest_tokens, turns))
        fewest, generously = self._instructions + sum(sizes), seen / _FAR_TOO_FEW
        if _is_near_a_window(counted):
            return seen < fewest
        # For a correction, a server may keep the instructions and drop the earlier turns, the evidence among them.
        lost_a_turn = self._is_known_to_cut and len(turns) > 1 and self._instructions <= generously < fewest
        return generously < sizes[-1] or lost_a_turn


def fewest_tokens(text: str) -> int:
    return min(len(_PIECE.findall(text)), len(text.encode()) // _BYTES_A_TOKEN)


def _is_near_a_window(counted: int) -> bool:
    """Windows are powers of two, and a server cuts to one or to half of one, give or take the tokens that it keeps."""
    return any((counted + offset).bit_count() == 1 for offset in range(-4, 5))
