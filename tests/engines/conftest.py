import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _only_in_own_namespaces():
    """Ray and Slurm listen on every address, and leave daemons behind when a test is killed."""
    network = os.environ.get("ENGINE_LAB_NETWORK")
    if not network or network != os.readlink("/proc/self/ns/net"):
        pytest.skip("runs only through scripts/run-engine-tests (make test-engines)")
