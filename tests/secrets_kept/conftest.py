from contextlib import closing

import pytest

from tests.fetch.web import Web

from .hunt import Hunt


@pytest.fixture
def hunt(lab, user):
    with closing(Hunt(lab, user)) as started:
        yield started


@pytest.fixture
def web():
    with closing(Web()) as server:
        yield server
