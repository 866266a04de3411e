import os

import pytest

from gpupool import Pool
from tests.disks.conftest import fuse  # noqa: F401


@pytest.fixture
def pool(user, monkeypatch):
    """In a program that the user has started from their home folder."""
    for name in os.environ.keys() - user.env.keys():
        monkeypatch.delenv(name)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.home)
    return Pool()


@pytest.fixture
def add(lab, pool):
    """Starts a host and enrols it."""

    def start(name, expires=None, **options):
        host = lab.host(name, **options)
        pool.add_server(name, host.connect_string, lease_dir=str(host.lease_dir), expires=expires)
        return host

    return start
