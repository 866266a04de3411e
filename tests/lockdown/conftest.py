import pytest

from .machine import lent_machine


@pytest.fixture
def lent(lab, user):
    return lent_machine(lab, user)
