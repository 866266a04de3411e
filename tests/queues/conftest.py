import pytest


@pytest.fixture
def _users_own_spool(user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local/share"))
