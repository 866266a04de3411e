import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status


@pytest.fixture
def seen_by():
    """The first server's status, read in this process."""
    return lambda user, **settings: pool_status(user.context(**settings)).servers[0]
