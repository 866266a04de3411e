"""The ways from this machine to a URL, and the race that ranks them."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Sequence

from .download_http import Client, Proxy, Route, RouteError

_PROXY_FILES = "/etc/profile.d/00-proxy.sh:/etc/network_turbo"
_SETTINGS = ("http", "https", "all", "no")
SAMPLE_BYTES = 8 << 20
# A route this close to the fastest has tied with it.
_TIE_RATIO, _TIE_SECONDS = 1.25, 0.1


def local_proxies() -> list[Proxy]:
    """Those that this machine's own settings name, each once. GPUPOOL_PROXY_FILES replaces the list of files."""
    found = [_proxy("environment", dict(os.environ))]
    for path in os.environ.get("GPUPOOL_PROXY_FILES", _PROXY_FILES).split(":"):
        if os.path.isfile(path):
            found.append(_proxy(path, _set_by(path)))
    distinct: dict[tuple[str, str], Proxy] = {}
    for proxy in found:
        if proxy.http or proxy.https:
            distinct.setdefault((proxy.http, proxy.https), proxy)
    return list(distinct.values())


def routes_to(name: str, url: str, proxies: Sequence[Proxy], is_mirror: bool = False) -> list[Route]:
    """The URL without a proxy, then through each proxy that applies to it."""
    return [Route(name, url, None, is_mirror)] + [
        Route(f"{name} through the proxy of {proxy.name}", url, proxy, is_mirror)
        for proxy in proxies
        if proxy.address_for(url)
    ]


@dataclass
class Lap:
    """How one route did. `headers` has lower-case names, and `status` is 0 where no answer came."""

    route: Route
    received: int = 0
    seconds: float = 0.0
    finished: bool = False
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    error: str | None = None

    @property
    def speed(self) -> float:
        """Bytes a second with the wait for the answer counted, so that it ranks small pages too."""
        return 0.0 if self.error else max(self.received, 1) / max(self.seconds, 1e-6)


def race(routes: Sequence[Route], seconds: float = 3.0, patience: float = 15.0, only: int = 0) -> list[Lap]:
    """Read from all routes at once. The best comes first, and those with an `error` last.

    It ends after `seconds`, or soon after one route has all there is; while none has answered, after `patience`.
    With `only`, it asks for just that many bytes from the start of the file.
    """
    laps = [Lap(route) for route in routes]
    start, over = time.monotonic(), threading.Event()

    def run(lap: Lap) -> None:
        try:
            with Client(lap.route, patience) as client:
                reply = client.get_start(only) if only else client.get()
                lap.status, lap.headers = reply.status, reply.headers
                while lap.received < (only or SAMPLE_BYTES) and not over.is_set() and (block := reply.read()):
                    lap.received += len(block)
        except RouteError as error:
            lap.error, lap.status = str(error), error.status
        lap.seconds, lap.finished = time.monotonic() - start, True

    for lap in laps:
        threading.Thread(target=run, args=(lap,), daemon=True).start()
    while not all(lap.finished for lap in laps):
        alive = [lap for lap in laps if not lap.error and (lap.received or lap.finished)]
        limit = min([seconds, *(2 * lap.seconds + 0.5 for lap in alive if lap.finished)]) if alive else patience
        if time.monotonic() - start > limit:
            break
        time.sleep(0.01)
    # Copies, since a thread that is still waiting may yet write to its own.
    results = [Lap(**vars(lap)) for lap in laps]
    over.set()
    for lap in results:
        if not lap.finished:
            lap.seconds = time.monotonic() - start
            lap.error = lap.error or (None if lap.received else f"no data within {lap.seconds:.1f} s")
    return _ranked(results)


def _ranked(laps: list[Lap]) -> list[Lap]:
    """By speed, except that of those tied for first the plainest wins: direct, then a mirror, then a proxy."""
    laps = sorted(laps, key=lambda lap: -lap.speed)

    def ties(lap: Lap) -> bool:
        as_soon = lap.finished and laps[0].finished and lap.seconds <= laps[0].seconds + _TIE_SECONDS
        return not lap.error and (as_soon or lap.speed * _TIE_RATIO >= laps[0].speed)

    tied = sorted(filter(ties, laps), key=lambda lap: (lap.route.proxy is not None, lap.route.is_mirror))
    return tied + [lap for lap in laps if not ties(lap)]


def _proxy(name: str, variables: dict[str, str]) -> Proxy:
    http, https, either, bypass = (
        (variables.get(f"{setting}_proxy") or variables.get(f"{setting.upper()}_PROXY") or "").strip()
        for setting in _SETTINGS
    )
    return Proxy(name, http or either, https or either, bypass)


def _set_by(path: str) -> dict[str, str]:
    """These files are shell scripts, written to be sourced."""
    names = [name for setting in _SETTINGS for name in (f"{setting}_proxy", f"{setting.upper()}_PROXY")]
    script = '. "$1" >/dev/null 2>&1; printf "%s\\0" ' + " ".join(f'"${{{name}-}}"' for name in names)
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [shutil.which("bash") or "/bin/sh", "-c", script, "sh", path],
            env={name: value for name, value in os.environ.items() if name not in names},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
            check=False,
        )
        return dict(zip(names, os.fsdecode(done.stdout).split("\0")))
    return {}
