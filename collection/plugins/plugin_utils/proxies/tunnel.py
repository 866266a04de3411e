"""Reaching an SSH server, directly or through one proxy. Standard library only, as ssh starts it for each link."""

from __future__ import annotations

import base64
import ipaddress
import json
import os
import re
import socket
import time
from contextlib import ExitStack
from typing import Any

from .ways import CLOSED

# As `Proxy.for_dialling` gives it.
Hop = dict[str, Any]

# Some front ends, such as sslh, wait for the client to speak first.
PROBE_GREETING = b"SSH-2.0-gpupool_check\r\n"

_MOST_LINES = 100
_LONGEST_LINE = 8192
_SOCKS_REFUSALS = {
    2: "its rules forbid it",
    3: "network unreachable",
    4: "host unreachable",
    5: "connection refused",
    6: "timed out",
    8: "address type not supported",
}


class NoWay(Exception):
    """The text says why. It quotes nothing that a proxy sent, which could hold the login."""


def reach(host: str, port: int, hop: Hop | None, greeting: bytes, seconds: float) -> tuple[socket.socket, bytes]:
    """A socket on which an SSH server has answered `greeting`, and that answer."""
    if hop and is_loopback(host) and not is_loopback(hop["host"]):
        raise NoWay("a loopback address would lead to the proxy's own machine")
    login = _login(hop) if hop else None
    deadline = time.monotonic() + seconds
    blame = "the proxy does not answer: " if hop else ""
    try:
        with ExitStack() as on_failure:
            address = (hop["host"], hop["port"]) if hop else (host, port)
            link = _Link(on_failure.enter_context(socket.create_connection(address, seconds)), deadline)
            blame = ""
            if hop:
                (_socks5 if hop["kind"] == "socks5" else _http)(link, host, port, login)
            link.socket.sendall(greeting)
            banner = _banner(link)
            on_failure.pop_all()
    except (OSError, UnicodeError) as error:
        raise NoWay(blame + str(getattr(error, "strerror", None) or error)) from error
    link.socket.settimeout(None)
    return link.socket, banner


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.lower()}".rstrip(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified


class _Link:
    """Reads no byte too many, and none after the deadline."""

    def __init__(self, connected: socket.socket, deadline: float) -> None:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connected
        self._deadline = deadline

    def read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            self.socket.settimeout(max(0.001, self._deadline - time.monotonic()))
            if not (more := self.socket.recv(count - len(data))):
                raise NoWay(CLOSED)
            data += more
        return data

    def line(self) -> bytes:
        data = b""
        while not data.endswith(b"\n") and len(data) < _LONGEST_LINE:
            data += self.read(1)
        return data


def _login(hop: Hop) -> tuple[bytes, bytes] | None:
    if hop["login_file"]:
        try:
            with open(hop["login_file"], "rb") as file:
                user, password = json.load(file)
        except (OSError, ValueError) as error:
            raise NoWay("its saved login is gone; add or import it again") from error
    elif hop["password_env"]:
        user, password = hop["username"], os.environ.get(hop["password_env"])
        if not password:
            raise NoWay(f"{hop['variable_shown']} is not set")
    else:
        return None
    return os.fsencode(user), os.fsencode(password)


def _socks5(link: _Link, host: str, port: int, login: tuple[bytes, bytes] | None) -> None:
    """RFC 1928 and RFC 1929. The proxy resolves names, since this machine may be unable to."""
    link.socket.sendall(b"\5\2\0\2" if login else b"\5\1\0")
    version, method = link.read(2)
    if version != 5:
        raise NoWay("it is not a SOCKS5 proxy")
    if method == 2 and login:
        link.socket.sendall(b"\1" + b"".join(map(_counted, login)))
        if link.read(2)[1]:
            raise NoWay("the proxy refused the login")
    elif method:
        raise NoWay("the proxy wants another kind of login" if login else "the proxy wants a login")
    try:
        address = ipaddress.ip_address(host)
        target = (b"\1" if address.version == 4 else b"\4") + address.packed
    except ValueError:
        target = b"\3" + _counted(host.encode("idna"))
    link.socket.sendall(b"\5\1\0" + target + port.to_bytes(2))
    __, refusal, __, address_type = link.read(4)
    if refusal:
        raise NoWay(f"the proxy did not connect: {_SOCKS_REFUSALS.get(refusal, 'general failure')}")
    link.read(({1: 4, 4: 16}.get(address_type) or link.read(1)[0]) + 2)


def _counted(field: bytes) -> bytes:
    if len(field) > 255:
        raise NoWay("SOCKS5 allows 255 bytes for a host, user name or password")
    return bytes([len(field)]) + field


def _http(link: _Link, host: str, port: int, login: tuple[bytes, bytes] | None) -> None:
    target = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}").encode()
    lines = [b"CONNECT " + target + b" HTTP/1.1", b"Host: " + target]
    if login:
        lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(b":".join(login)))
    link.socket.sendall(b"\r\n".join(lines) + b"\r\n\r\n")
    answer = re.match(rb"HTTP/\S+ +(\d{3})", link.line())
    if not answer:
        raise NoWay("it is not an HTTP proxy")
    status = int(answer[1])
    if status in (401, 407):
        raise NoWay("the proxy refused the login" if login else "the proxy wants a login")
    if status // 100 != 2:
        hint = f"; many allow only port 443, not {port}" if status == 403 else ""
        raise NoWay(f"the proxy did not connect: HTTP {status}{hint}")
    if all(link.line().strip() for __ in range(_MOST_LINES)):
        raise NoWay("the proxy's answer does not end")


def _banner(link: _Link) -> bytes:
    """Proxies such as Clash report success before they connect, so only this shows that the way works."""
    for __ in range(_MOST_LINES):
        line = link.line()
        if line.startswith(b"SSH-"):
            return line
        if line.startswith(b"HTTP/"):
            break
    raise NoWay("what answers is not an SSH server")
