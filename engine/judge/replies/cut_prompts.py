"""Tells from a server's count of input tokens that it dropped part of the prompt."""

import re
import string
from collections.abc import Sequence

from engine.judge.replies.tokens import Tokens

_UNSPACED = r"\u3040-\u30ff\u4e00-\u9fff"  # Chinese and Japanese
_MARKS = re.escape(string.punctuation)
_LETTER = rf"[^\s{_MARKS}{_UNSPACED}]"
# Tokenizers do not join words, and give punctuation before a space a token of its own.
_PIECE = re.compile(rf"[{_UNSPACED}]{{1,3}}|{_LETTER}+(?:'{_LETTER}+)?|[{_MARKS}](?=\s)")
_BYTES_PER_TOKEN = 5
_FAR_TOO_FEW = 0.8
_SMALLEST_WINDOW = 256
_SMALLEST_USUAL_WINDOW = 2048


class CutPromptDetector:
    """Compares a server's token counts with the prompts of one stage."""

    def __init__(self, instructions: str, *, is_known_to_cut: bool) -> None:
        """Measure the stage's instructions.

        `is_known_to_cut` means that the server cuts a long prompt instead of refusing it.
        """
        self._instruction_tokens = fewest_tokens(instructions)
        self._is_known_to_cut = is_known_to_cut

    def was_cut(self, tokens: Tokens, turns: Sequence[str]) -> bool:
        """Tell whether the input count suggests that the server dropped part of the instructions or the turns."""
        counted = tokens.input_tokens
        if self._is_known_to_cut and counted >= _SMALLEST_USUAL_WINDOW and counted.bit_count() == 1:
            return True  # it filled the window to the last token
        seen = counted + tokens.cached_tokens + tokens.cache_write_tokens  # some servers count these apart
        # This bound is never below `fewest`, and spares nearly all replies the counting.
        if counted < _SMALLEST_WINDOW or seen >= self._instruction_tokens + sum(map(_tokens_by_length, turns)):
            return False
        sizes = list(map(fewest_tokens, turns))
        fewest = self._instruction_tokens + sum(sizes)
        # A low count may only mean that the server leaves out cached tokens. A cache explains none of these cases.
        stops_at_a_window = seen < fewest and self._looks_like_a_window(counted)
        lacks_the_last_turn = seen < _FAR_TOO_FEW * sizes[-1]
        # For a correction, a server may keep the instructions and drop the earlier turns, the evidence among them.
        may_drop_turns = self._is_known_to_cut and len(turns) > 1
        lacks_a_turn = may_drop_turns and _FAR_TOO_FEW * self._instruction_tokens <= seen < _FAR_TOO_FEW * fewest
        return stops_at_a_window or lacks_the_last_turn or lacks_a_turn

    def _looks_like_a_window(self, counted: int) -> bool:
        """Tell whether a token count looks like the size of a context window, such as 4096 or 8000.

        4095 and 2050 count too: Ollama cuts to the window less one, or to half of the window plus two.
        """
        is_a_power_of_two = any((counted + offset).bit_count() == 1 for offset in (0, 1, -2))
        if counted < _SMALLEST_USUAL_WINDOW - 1:
            return is_a_power_of_two and self._is_known_to_cut
        return is_a_power_of_two or counted % 256 == 0 or counted % 500 == 0


def fewest_tokens(text: str) -> int:
    """Return a low estimate of the tokens that any tokenizer would make of the text."""
    return min(len(_PIECE.findall(text)), _tokens_by_length(text))


def _tokens_by_length(text: str) -> int:
    """Return a low estimate of the text's tokens from its size alone."""
    return len(text.encode()) // _BYTES_PER_TOKEN
