"""HTTP over one route. Only here is it decided who sees a secret."""

from __future__ import annotations

import base64
import http.client
import ipaddress
import re
import ssl
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Iterator
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

from .download_socks import connect_through_socks

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_SECRET_PARAMETER = re.compile(r"(?i)(^|&)[^=&]*(sig|token|key|credential|auth|secret|pass|pwd|jwt|hmac)[^=&]*=")


class RouteError(Exception):
    """The message never holds a URL's secrets. `status` is HTTP's, or 0."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Proxy:
    """One set of proxy variables. Only `name`, where it was found, may be shown: addresses can hold passwords."""

    name: str
    http: str = field(repr=False)
    https: str = field(repr=False)
    no_proxy: str = ""

    def address_for(self, url: str) -> str | None:
        parts = urlsplit(url)
        address = self.https if parts.scheme == "https" else self.http
        if not address or any(_covers(entry, parts) for entry in self.no_proxy.lower().replace(",", " ").split()):
            return None
        return address if "://" in address else f"http://{address}"

    def variables(self) -> dict[str, str]:
        """The environment that sends another program through it."""
        lower = {"http_proxy": self.http, "https_proxy": self.https, "all_proxy": "", "no_proxy": self.no_proxy}
        return {**lower, **{name.upper(): value for name, value in lower.items()}}


@dataclass(frozen=True)
class Route:
    name: str
    url: str = field(repr=False)
    proxy: Proxy | None = None
    is_mirror: bool = False
    # Headers that only the origin of `url` may see.
    token: dict[str, str] = field(default_factory=dict, repr=False, compare=False)


def is_signed(url: str) -> bool:
    return bool(_SECRET_PARAMETER.search(urlsplit(url).query))


class Reply:
    def __init__(self, response: http.client.HTTPResponse, url: str, authorized: bool) -> None:
        self._response = response
        self.status = response.status
        self.headers = {name.lower(): value for name, value in response.getheaders()}
        # Where the redirects ended, and whether that place was given the token.
        self.url, self.authorized = url, authorized

    def read(self, most: int = 1 << 20) -> bytes:
        """What has arrived, or nothing at the end. A body that is cut short is an error."""
        with _as_route_error():
            block = self._response.read1(most)
        if not block and self._response.length:
            raise RouteError("the connection closed early")
        if self._response.length == 0:
            self._response.close()  # Frees the connection for the next request.
        return block

    @property
    def is_read(self) -> bool:
        return self._response.isclosed()


class Client:
    """Keeps its connections open from one request to the next. For one thread."""

    def __init__(self, route: Route, timeout: float) -> None:
        self.route, self._timeout = route, timeout
        self._open: dict[tuple[object, ...], tuple[http.client.HTTPConnection, Reply]] = {}

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][0].close()

    def get_start(self, length: int) -> Reply:
        try:
            return self.get({"Range": f"bytes=0-{length - 1}"})
        except RouteError as error:
            if error.status != 416:  # As for an empty file, which has no range.
                raise
        return self.get()

    def get(self, headers: dict[str, str] | None = None) -> Reply:
        """Follows redirects. The token stays behind for good at the first one that leaves its origin."""
        with _as_route_error():
            url = self.route.url
            first = urlsplit(url)
            token = self.route.token or basic_login(first)
            for __ in range(_MOST_REDIRECTS):
                token = token if _origin(urlsplit(url)) == _origin(first) else {}
                reply = self._request(url, dict(headers or {}), token)
                if reply.status in (200, 206):
                    return reply
                if reply.status not in _REDIRECTS or "location" not in reply.headers:
                    phrase = http.client.responses.get(reply.status, "")
                    raise RouteError(f"HTTP {reply.status} {phrase}".strip(), reply.status)
                reply.read()
                url = urljoin(url, quote(reply.headers["location"], "%/:=&?~#+!$,;'@()*[]", "latin-1"))
        raise RouteError("too many redirects")

    def _request(self, url: str, headers: dict[str, str], token: dict[str, str]) -> Reply:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise RouteError("it leads to an address that is not HTTP")
        address = self.route.proxy and self.route.proxy.address_for(url)
        proxy = urlsplit(address) if address else None
        target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), "%/:=&?~+!$,;'@()*[]")
        if proxy and parts.scheme == "http":
            if token or is_signed(url):
                raise RouteError("not used, since the proxy could read the credentials of a plain HTTP address")
            if proxy.scheme == "http":
                target = f"http://{parts.netloc.rpartition('@')[2]}{target}"
                headers.update(basic_login(proxy, "Proxy-Authorization"))
        headers.update({"User-Agent": "gpupool", **token})

        def ask(connection: http.client.HTTPConnection) -> Reply:
            try:
                connection.request("GET", target, headers=headers)
                reply = Reply(connection.getresponse(), url, bool(token))
            except BaseException:
                connection.close()
                raise
            self._open[_origin(parts)] = connection, reply
            return reply

        if _origin(parts) in self._open:
            connection, last = self._open.pop(_origin(parts))
            if last.is_read and connection.sock:
                with suppress(ConnectionError, ssl.SSLError):  # The server may have closed it meanwhile.
                    return ask(connection)
            connection.close()
        return ask(self._connect(parts, proxy))

    def _connect(self, parts: SplitResult, proxy: SplitResult | None) -> http.client.HTTPConnection:
        scheme, host, port = _origin(parts)
        if proxy and proxy.scheme not in ("http", "socks5", "socks5h"):
            raise RouteError("only http:// and socks5:// proxies are supported")
        first_hop = _origin(proxy)[1:] if proxy and proxy.scheme == "http" else (host, port)
        connection = (
            http.client.HTTPSConnection(*first_hop, timeout=self._timeout, context=_tls())
            if scheme == "https"
            else http.client.HTTPConnection(*first_hop, timeout=self._timeout)
        )
        if proxy and proxy.scheme != "http":
            link = connect_through_socks(proxy, host, port, self._timeout)
            connection.sock = _tls().wrap_socket(link, server_hostname=host) if scheme == "https" else link
        elif proxy and scheme == "https":
            connection.set_tunnel(host, port, basic_login(proxy, "Proxy-Authorization"))
        return connection


@contextmanager
def _as_route_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RouteError(error.strerror or str(error)) from None
    except (http.client.HTTPException, ValueError) as error:  # Their messages quote URLs and headers.
        raise RouteError(f"a broken answer or address ({type(error).__name__})") from None


@lru_cache(maxsize=None)
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _origin(parts: SplitResult) -> tuple[str, str, int]:
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def basic_login(parts: SplitResult, header: str = "Authorization") -> dict[str, str]:
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return {} if login == ":" else {header: "Basic " + base64.b64encode(login.encode()).decode()}


def _covers(entry: str, parts: SplitResult) -> bool:
    """An entry of no_proxy is *, a network, or a domain with or without a port."""
    __, host, port = _origin(parts)
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    suffix = "." + entry.lstrip("*.")
    return entry == "*" or f".{host}".endswith(suffix) or f".{host}:{port}".endswith(suffix)
