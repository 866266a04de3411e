"""Ranks the routes to a package index: the host's usual one, mirrors, and each through the host's own proxies."""

from __future__ import annotations

import base64
import netrc
import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Sequence
from urllib.parse import urlsplit

from .download_http import Proxy, Route
from .env_indexes import Usual, usual_channels, usual_index
from .env_layout import Layout, Place
from .env_route import InstallRoute
from .env_samples import sample_files
from .env_tools import Credential, open_bench
from .routes import SAMPLE_BYTES, local_proxies, race, routes_to

_DIRECT = "direct"
_ENVIRONMENT = "environment"


def rank_indexes(
    place: Place,
    installer: str,
    options: list[str],
    credentials: list[Credential],
    mirrors: dict[str, str],
    projects: list[str],
) -> list[InstallRoute]:
    """Best first; none where there is nothing to choose. `projects` are names to take a sample from."""
    proxies = local_proxies()
    named = [(flag, value) for flag, __, value in (line.partition(" ") for line in options)]
    if not (mirrors or proxies) or ("--no-index", "") in named:
        return []
    layout = Layout(place)
    with open_bench(layout, check=True) as bench:
        usual = usual_index(bench, layout, installer)
    for flag, value in named:
        if flag == "--index-url" and usual.urls:
            usual.urls, usual.fixed = [value], True
        elif flag in ("--extra-index-url", "--find-links"):
            usual.others.append(value)
    if not usual.urls or not usual.urls[0].startswith("http"):
        return []
    if usual.fixed or "@" in usual.urls[0] or _login(usual.urls[0], credentials):
        mirrors = {}
    # pip offers a login to every port and path of its host.
    private = {entry["host"] for entry in credentials} | {_host(url) for url in usual.others if "@" in url}
    mirrors = {name: url for name, url in mirrors.items() if _host(url) not in private}
    routes = _routes(usual, usual.urls[0], mirrors, proxies, credentials)
    if len(routes) < 2:
        return []
    samples = sample_files(routes, projects)
    indexes = {route.name: route.url for route in routes}
    ranked = [
        _install_route(route, usual, [indexes[route.name], route.url], index=indexes[route.name])
        for route in _survivors(samples)
    ]
    return _with_usual_last(ranked)


def rank_channels(place: Place, mirrors: dict[str, str]) -> list[InstallRoute]:
    proxies = local_proxies()
    if not (mirrors or proxies):
        return []
    layout = Layout(place)
    with open_bench(layout, check=True) as bench:
        usual = usual_channels(bench, layout)
    remote = [url for url in usual.urls if url.startswith("http")]
    mirrored = {url: path for url in remote if not usual.fixed and (path := _on_mirror(url, usual.alias))}
    if not remote:
        return []
    raced = next(iter(mirrored), remote[0])
    usual.others = [url for url in remote if url not in mirrored]
    samples = {name: f"{base}/{mirrored[raced]}/noarch/repodata.json" for name, base in mirrors.items() if mirrored}
    bases = {url: mirrors[name] for name, url in samples.items()}
    routes = _routes(usual, f"{raced}/noarch/repodata.json", samples, proxies, [])
    if len(routes) < 2:
        return []
    ranked = []
    for route in _survivors(routes):
        base = bases[route.url] if route.is_mirror else None
        channels = [f"{base}/{mirrored[url]}" if url in mirrored else url for url in usual.urls]
        ranked.append(_install_route(route, usual, [route.url, *([] if base else mirrored)], channels=channels))
    return _with_usual_last(ranked)


def _on_mirror(channel: str, alias: str) -> str | None:
    """A mirror keeps Anaconda's own channels under pkgs, and the community's under cloud."""
    if found := re.search(r"/(pkgs/(?:main|r|free|msys2)|anaconda/cloud/.+)$", channel):
        return found[1].replace("anaconda/", "", 1)
    return f"cloud{channel[len(alias) :]}" if alias and channel.startswith(alias + "/") else None


def _routes(
    usual: Usual, url: str, mirrors: dict[str, str], proxies: list[Proxy], credentials: Sequence[Credential]
) -> list[Route]:
    if any(other.startswith("http:") and ("@" in other or _login(other, credentials)) for other in usual.others):
        # A proxy that the installer would not have used must not get to read that login.
        proxies = [proxy for proxy in proxies if proxy.name == _ENVIRONMENT]
    addresses = {_DIRECT: url, **{f"mirror {name}": address for name, address in mirrors.items()}}
    routes = []
    for name, address in addresses.items():
        is_mirror, token = name != _DIRECT, _login(address, credentials)
        if usual.proxy:
            routes.append(Route(name, address, usual.proxy, is_mirror, token))
        else:
            routes += [replace(route, token=token) for route in routes_to(name, address, proxies, is_mirror)]
    return routes


def _survivors(routes: list[Route]) -> list[Route]:
    return [lap.route for lap in race(routes, only=SAMPLE_BYTES) if not lap.error] if routes else []


def _install_route(
    route: Route, usual: Usual, raced: list[str], index: str | None = None, channels: Sequence[str] = ()
) -> InstallRoute:
    """Only the addresses that were raced change their way; another index may be reachable in no other."""
    environment = next((proxy for proxy in local_proxies() if proxy.name == _ENVIRONMENT), None)
    proxy = None if usual.proxy or route.proxy == environment else route.proxy
    if proxy:
        plain = [url for url in usual.others if not (environment and environment.address_for(url))]
        unproxied = {_host(url) for url in plain} - {_host(url) for url in raced}
    else:
        unproxied = {_host(url) for url in raced if not route.proxy and environment and environment.address_for(url)}
    unproxied -= {""}
    return InstallRoute(
        name=route.name,
        usual=not (route.is_mirror or proxy or unproxied),
        index=index if route.is_mirror else None,
        channels=list(channels) if route.is_mirror else [],
        proxy=proxy.name if proxy else None,
        unproxied=sorted(unproxied),
    )


def _with_usual_last(ranked: list[InstallRoute]) -> list[InstallRoute]:
    """The installer may get through where the race did not, with a certificate or a login of its own."""
    usual = InstallRoute(name=_DIRECT, usual=True, index=None, channels=[], proxy=None, unproxied=[])
    return ranked if any(route["usual"] for route in ranked) else [*ranked, usual]


def _login(url: str, credentials: Sequence[Credential]) -> dict[str, str]:
    """The header that an installer would send there, or nothing."""
    logins = [
        (each["user"], each["password"]) for each in credentials if each["host"] == _host(url) and not each["git"]
    ]
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        if found := netrc.netrc(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")).authenticators(_host(url)):
            logins.append((found[0], found[2] or ""))
    return {"Authorization": "Basic " + base64.b64encode(":".join(logins[0]).encode()).decode()} if logins else {}


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""
