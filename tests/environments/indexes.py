"""Package indexes on loopback addresses that can be slow or broken, and a real tinyproxy."""

import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.lab.ports import free_port, listens
from tests.user import eventually

PACKAGES = (".whl", ".tar.bz2", "repodata.json")


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        index, proxied = self.server, "tinyproxy" in self.headers.get("Via", "")
        racing = self.headers["User-Agent"] == "gpupool"
        index.requests.append({"path": self.path, "racing": racing, "proxied": proxied, **self.headers})
        if index.login and self.headers["Authorization"] != index.login:
            self.send_error(401)
        elif not racing and index.breaks(self.path):
            self.send_error(403)
        else:
            self.throttled = racing and index.slow and not proxied and self.path.endswith(PACKAGES)
            with suppress(ConnectionError):
                super().do_GET()

    def copyfile(self, source, target):
        while block := source.read(16 if self.throttled else 1 << 20):
            target.write(block)
            time.sleep(self.throttled * 0.5)

    def log_message(self, *_):
        pass


class Index(ThreadingHTTPServer):
    """When `slow`, its pages are quick but a race gets its files at 32 bytes a second, except through the proxy."""

    def __init__(self, address, folder, slow=False, login=None):
        super().__init__((address, 0), partial(_Handler, directory=folder))
        self.url = f"http://{address}:{self.server_port}"
        self.slow, self.login, self.requests = slow, login, []
        self.breaks = lambda path: False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def downloads(self, ending=".whl"):
        return [each for each in self.requests if each["path"].endswith(ending) and not each["racing"]]


@contextmanager
def tinyproxy(folder):
    port = free_port()
    (folder / "tinyproxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\nBasicAuth ada proxy-secret\n")

    with subprocess.Popen(["tinyproxy", "-d", "-c", folder / "tinyproxy.conf"], stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: listens(port))
            yield f"http://ada:proxy-secret@127.0.0.1:{port}"
        finally:
            process.kill()
