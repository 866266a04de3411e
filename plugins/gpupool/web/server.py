"""The dashboard's HTTP: on loopback, behind its token, and with nothing but GET and HEAD."""

from __future__ import annotations

import hmac
import re
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from gpupool import BadInput, PoolError

from .content import TEXT, Content, Reply, as_json

# Any port, for an SSH tunnel. Another name would let a web site reach this by pointing that name here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_COOKIE_SECONDS = 400 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = b"This dashboard needs its token. Open the link that `gpupool web` printed, which ends in ?token=...\n"


class DashboardServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port: int, token: str, content: Content) -> None:
        self.token, self.content = token, content
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise PoolError(f"cannot listen on port {port}: {error.strerror}. Choose another with --port") from error
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def server_bind(self) -> None:
        """Without the base class's look-up of this machine's name, which can take seconds."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: DashboardServer
    timeout = 30
    # The base class's pages would repeat the request, and with it the token.
    error_message_format = "%(code)d\n"
    error_content_type = TEXT

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        arguments = dict(parse_qsl(query))
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not _OWN_HOST.fullmatch(hosts[0]):
            self._send(HTTPStatus.FORBIDDEN, Reply(b"Open this as 127.0.0.1 or localhost.\n", TEXT))
        elif not self._has_token(arguments.get("token", "")):
            self._send(HTTPStatus.UNAUTHORIZED, Reply(_NO_TOKEN, TEXT), {"WWW-Authenticate": "Bearer"})
        elif self.command not in ("GET", "HEAD"):
            self._send(HTTPStatus.METHOD_NOT_ALLOWED, Reply(b"This is read-only.\n", TEXT), {"Allow": "GET, HEAD"})
        elif path == "/" and "token" in arguments and "text/html" in self.headers.get("Accept", ""):
            self._send(HTTPStatus.SEE_OTHER, Reply(b"", TEXT), {"Location": "/", **self._cookie()})
        else:
            self._answer(path, arguments)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line may hold the token."""

    def version_string(self) -> str:
        return "gpupool"

    def _has_token(self, in_query: str) -> bool:
        cookies = (each.strip().partition("=") for each in self.headers.get("Cookie", "").split(";"))
        scheme, _, bearer = self.headers.get("Authorization", "").partition(" ")
        offered = [in_query, *(value for name, _, value in cookies if name == self._cookie_name())]
        offered += [bearer.strip()] if scheme.lower() == "bearer" else []
        return any(hmac.compare_digest(each.encode(errors="replace"), self.server.token.encode()) for each in offered)

    def _cookie_name(self) -> str:
        """Browsers do not keep cookies apart by port. It is the browser's port, since tunnels may all end at one."""
        return "gpupool-" + self.headers["Host"].rpartition("]")[2].partition(":")[2]

    def _cookie(self) -> dict[str, str]:
        terms = f"Path=/; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax"
        return {"Set-Cookie": f"{self._cookie_name()}={self.server.token}; {terms}"}

    def _answer(self, path: str, arguments: dict[str, str]) -> None:
        try:
            reply = self.server.content.reply(path, arguments)
        except PoolError as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, BadInput) else HTTPStatus.SERVICE_UNAVAILABLE
            self._send(status, as_json({"error": str(error), "error_kind": error.kind}))
            return
        if reply is None:
            self._send(HTTPStatus.NOT_FOUND, Reply(b"There is no such page.\n", TEXT))
        else:
            self._send(HTTPStatus.OK, reply, self._cookie() if path == "/" else {})

    def _send(self, status: HTTPStatus, reply: Reply, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        described = {"Content-Type": reply.kind, "Content-Length": str(len(reply.body))}
        for name, value in (_HEADERS | described | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)
