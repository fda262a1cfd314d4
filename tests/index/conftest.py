import pytest

from tests.index.desk import Desk


@pytest.fixture
def desk(server):
    return Desk(server)
