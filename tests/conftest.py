import signal

import pytest

pytest.register_assert_rewrite("tests.user")

from tests.lab import Lab, scratch_folder  # noqa: E402
from tests.user import User  # noqa: E402

# A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def lab():
    with scratch_folder() as folder, Lab(folder) as running:
        yield running


@pytest.fixture
def user(lab):
    return User(lab.folder / "users" / "ada")


@pytest.fixture
def host(lab, user):
    """One enrolled host with two simulated GPUs."""
    started = lab.host("one")
    user.enrol(started)
    return started


@pytest.fixture
def outsider(user, host):
    """Uses the same host and shares no memory."""
    other = user.teammate("ben", own_memory=True)
    other.enrol(host)
    return other


@pytest.fixture(autouse=True)
def _own_cache_folder(tmp_path, monkeypatch):
    """What tests do in their own process stays out of the developer's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
