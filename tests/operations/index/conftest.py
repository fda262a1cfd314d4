import pytest

from tests.operations.index.desk import Desk


@pytest.fixture
def desk(server):
    return Desk(server)
