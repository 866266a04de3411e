import os

import pytest


def in_own_namespaces():
    network = os.environ.get("ENGINE_LAB_NETWORK")
    return bool(network) and network == os.readlink("/proc/self/ns/net")


@pytest.fixture(scope="session", autouse=True)
def _only_in_own_namespaces():
    """Ray and Slurm listen on every address, and leave daemons behind when a test is killed."""
    if not in_own_namespaces():
        pytest.skip("runs only through scripts/run-engine-tests (make test-engines)")
