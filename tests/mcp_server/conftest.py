import pytest

from tests.fetch.web import Web
from tests.mcp_server.agent import session


@pytest.fixture
def agent(user):
    with session(user) as connected:
        yield connected


@pytest.fixture
def web():
    server = Web()
    yield server
    server.close()
