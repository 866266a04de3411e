import json
from contextlib import contextmanager

import pytest

from .browser import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def serving(user):
    """Runs `gpupool web`, and yields its JSON. It must print nothing else, and end well."""

    @contextmanager
    def serve(*flags, port=0):
        process = user.start("gpupool", "web", "--json", "--port", port, *flags)
        try:
            started = json.loads("".join(iter(lambda: process.stdout.readline() or "}\n", "}\n")) + "}")
            yield started
        finally:
            process.terminate()
            said = "".join(process.communicate(timeout=120))
        assert (process.returncode, said) == (0, "")

    return serve
