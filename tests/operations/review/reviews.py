"""Open reviews and record acts in them, with no server."""

from contextlib import closing, contextmanager
from pathlib import Path

from engine.errors import ignore
from engine.inputs.options import ReadOptions
from engine.operations.review.composing import ProposedChange
from engine.operations.review.opened import Review
from engine.operations.review.session import Session
from engine.operations.review.subjects import InputSubject, ResultSubject, Subject
from engine.spec.configs.parts import FieldChoice

LOG = Path("edition2.review.jsonl")


@contextmanager
def opened(subject, author="Ann", notice=ignore, *, log=None, blind=False, spec=None, config=None):
    """Yield one person's session in a review of a subject, or of a result's path."""
    if not isinstance(subject, Subject):
        subject = ResultSubject(Path(subject), spec, config)
    with closing(Review(subject, log, notice, is_blind=blind)) as review:
        yield Session(review, author)


def unrated(path, spec=None):
    return InputSubject([Path(path)], spec, None, ReadOptions(), FieldChoice())


def record(subject, *acts, **options):
    """Record pairs of an item's id and a change, in a review that is then closed."""
    with opened(subject, **options) as review:
        for item_id, change in acts:
            review.record(item_id, change)


def correction(**ratings):
    return ProposedChange(ratings, reason="Größe “checked”.")


def prose(text, **others):
    return ProposedChange(texts={"writer": {"our_take": text} | others})
