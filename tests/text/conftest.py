import os

import pytest

from .world import furnished


@pytest.fixture(scope="module")
def world():
    if os.geteuid() != 0:
        pytest.skip("needs root, for a host with a system of its own")
    with furnished() as made:
        yield made
