import re

import pytest

from engine.domain.ratings import ModelRater, Rating
from engine.review.evidence import EvidenceReader
from tests.helpers import story


@pytest.mark.parametrize(
    ("quote", "text", "marked"),
    [
        ("safe enough", "Unsafe enough, or unsafe enough, or safe  enough.", "safe  enough"),
        ("it's a café - so", "Yes, it’s a cafe\u0301 —— so it is.", "it’s a cafe\u0301 —— so"),
        ('"the final… word"', "😀 And the ﬁnal... word.", "the ﬁnal... word"),
        ("(a+b)*", "Let (a+b)* be.", "(a+b)*"),
        ("not there", "Something else.", None),
    ],
)
def test_a_checked_quote_is_marked_as_it_was_written(config, quote, text, marked):
    rating = Rating("t1", 1, "Scripted.", ModelRater(), quote=quote)
    evidence = EvidenceReader(config, None, shows_hidden=True).evidence(story("a", summary=text), [rating])
    spans = re.findall('<mark data-for="t1">([^<]*)', evidence.passages)
    assert (spans, evidence.found) == (([marked], {quote}) if marked else ([], set()))
