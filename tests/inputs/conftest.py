import pytest

from engine import load_dataset
from tests.helpers import write


@pytest.fixture
def items(config):
    """The items in a file. The notes are in `items.notes`."""

    def load(name, content=None, config=config, **options):
        notes = []
        try:
            path = name if content is None else write(name, content)
            return load_dataset(path, config, notice=notes.append, **options).items
        finally:
            load.notes = "\n".join(notes)

    return load
