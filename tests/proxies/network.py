"""Real proxies on loopback, and a firewall that tells them from direct connections by their source address."""

import socket
import subprocess
import threading
import time
from contextlib import suppress

from tests.lab.ports import free_port, listens
from tests.user import eventually

DIRECT = "127.0.0.1"


class Relay:
    """Passes connections on to a port. `links` has each one's source, first bytes, and whether it was let through.

    A source in `refused` is cut off, and one in `dropped` gets no answer. `delay` simulates distance.
    """

    def __init__(self, target):
        self.refused, self.dropped, self.links, self.delay = set(), set(), [], 0
        self._target, self._sockets = target, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, (source, _) = self._listener.accept()
                self._sockets.append(client)
                threading.Thread(target=self._serve, args=(client, source), daemon=True).start()

    def _serve(self, client, source):
        sent = bytearray()
        self.links.append((source, sent, source not in self.refused | self.dropped))
        if source in self.refused:
            client.shutdown(socket.SHUT_RDWR)
        elif source not in self.dropped:
            time.sleep(self.delay)
            self._sockets.append(server := socket.create_connection(("127.0.0.1", self._target)))
            threading.Thread(target=self._copy, args=(server, client, source, bytearray()), daemon=True).start()
            self._copy(client, server, source, sent)

    def _copy(self, reader, writer, source, record):
        with suppress(OSError):
            while block := reader.recv(1 << 16):
                record += block[: max(0, 512 - len(record))]
                if source not in self.dropped:
                    writer.sendall(block)
        with suppress(OSError):
            writer.shutdown(socket.SHUT_WR)


class LabProxy:
    """microsocks or tinyproxy, which connects from the address `source`, behind a relay that records its clients."""

    def __init__(self, folder, kind, source, login=None):
        port = free_port()
        if kind == "socks5":
            argv = ["microsocks", "-i", "127.0.0.1", "-p", str(port), "-b", source]
            argv += ["-u", login[0], "-P", login[1]] if login else []
        else:
            config = folder / f"tinyproxy-{port}.conf"
            settings = [f"Port {port}", "Listen 127.0.0.1", f"Bind {source}", "MaxClients 50", "Timeout 600"]
            config.write_text("\n".join([*settings, f"BasicAuth {' '.join(login)}" if login else "", ""]))
            argv = ["tinyproxy", "-d", "-c", config]
        self._process = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(lambda: listens(port), 30, 0.02)
        self.kind, self.source, self.front = kind, source, Relay(port)
        self.url = f"{kind}://{f'{login[0]}@' if login else ''}127.0.0.1:{self.front.port}"

    def requests_other_than_for(self, port):
        wanted = b"\5\1\0\1\x7f\0\0\1" + port.to_bytes(2) if self.kind == "socks5" else b"CONNECT 127.0.0.1:%d " % port
        return [bytes(sent) for _, sent, _ in self.front.links if wanted not in sent]

    def close(self):
        self.front.close()
        self._process.kill()
        self._process.wait()
