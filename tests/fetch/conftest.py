import os
import shutil
import subprocess

import pytest

from tests.fetch.web import Web
from tests.lab.ports import free_port, listens
from tests.user import eventually


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """The developer's proxies and tokens stay out, and a hub that a test has not set up cannot be addressed."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("HF_", "MODELSCOPE_", "GITHUB_", "GH_")):
            monkeypatch.delenv(name)
    for name in ("HF_ENDPOINT", "MODELSCOPE_ENDPOINT", "GITHUB_API_URL"):
        monkeypatch.setenv(name, "unset")
    monkeypatch.setenv("GPUPOOL_PROXY_FILES", str(tmp_path / "network_turbo"))


@pytest.fixture
def web():
    started = []

    def start(*args, **settings):
        started.append(Web(*args, **settings))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def proxy(tmp_path):
    """Starts a real proxy that wants a password, and returns its address."""
    started = []

    def start(scheme):
        program = shutil.which({"http": "tinyproxy", "socks5": "microsocks"}[scheme]) or pytest.skip("no proxy program")
        port = free_port()
        settings = tmp_path / "tinyproxy.conf"
        settings.write_text(f"Port {port}\nListen 127.0.0.1\nBasicAuth ada proxysecret\n")
        socks = ["-i", "127.0.0.1", "-p", str(port), "-u", "ada", "-P", "proxysecret"]
        flags = ["-d", "-c", settings] if scheme == "http" else socks
        started.append(subprocess.Popen([program, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

        eventually(lambda: listens(port), pause=0.02)
        return f"{scheme}://ada:proxysecret@127.0.0.1:{port}"

    yield start
    for process in started:
        process.kill()
        process.wait()
