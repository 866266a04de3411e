import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec

TOKEN = "s3cr3t-t0ken"


class Webhook(ThreadingHTTPServer):
    """A real HTTP server on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.received, self.tries = 200, [], 0
        self.url = f"json://127.0.0.1:{self.server_port}/{TOKEN}?cto=25&rto=25"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def news(self):
        """The titles that came since the last call."""
        titles, self.last = [each["title"].removeprefix("[gpupool] ") for each in self.received], self.received
        self.received = []
        return titles


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tries += 1
        if self.server.status == 200:
            self.server.received.append(message)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


def _serving():
    with Webhook() as server:
        yield server
        server.shutdown()


hook = pytest.fixture(_serving, name="hook")
other_hook = pytest.fixture(_serving, name="other_hook")


@pytest.fixture(autouse=True)
def _own_data_folder(user, monkeypatch):
    """What runs in the test's own process finds the URLs that the user's commands saved."""
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local" / "share"))
    monkeypatch.delenv("GPUPOOL_BACKUPS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    user.env["no_proxy"] = "127.0.0.1"


@pytest.fixture
def host(lab, user):
    return enrolled(lab, user, "one")


def enrolled(lab, user, name, **settings):
    started = lab.host(name)
    spec = ServerSpec(name=name, ssh=started.connect_string, lease_dir=str(started.lease_dir), **settings)
    ensure_server(user.context(), spec)
    return started


def later(user, **ahead):
    return user.context(clock=lambda: datetime.now(UTC) + timedelta(**ahead))


def heat(host, degrees, index=0):
    host.gpus.cards[index].temperature_c = degrees
    host.gpus.save()
