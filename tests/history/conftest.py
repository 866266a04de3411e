import pytest

from tests.history.past import Past


@pytest.fixture
def past(user):
    return Past(user)
