"""Handing a big file to aria2c. What it leaves undone, the built-in engine finishes."""

from __future__ import annotations

import itertools
import os
import shutil
import ssl
import struct
import subprocess
from contextlib import suppress
from typing import Callable

from .download_http import Client, RouteError
from .download_offers import Offer
from .download_part import AND, Part

_OPTIONS = (
    "--input-file=- --no-conf --no-netrc --quiet --allow-overwrite --auto-file-renaming=false --file-allocation=none "
    "--auto-save-interval=1 --disk-cache=0 --max-tries=2 --stream-piece-selector=inorder --async-dns=false "
    "--follow-torrent=false --follow-metalink=false --user-agent=gpupool"
)


def pull_with_aria2(
    part: Part, offers: list[Offer], connections: int, timeout: float, tick: Callable[[], None]
) -> bool:
    """Returns whether it ran. It cannot go on from the built-in engine's bytes."""
    program = shutil.which("aria2c")
    if not program or not part.size or (part.held and not os.path.exists(part.path + ".aria2")):
        return False
    links = _links(offers, timeout)
    if not links:
        return False
    urls, proxy = links
    names = sorted({offer.route.name for offer in offers}.union(*(span[2].split(AND) for span in part.spans())))
    authorities = ssl.get_default_verify_paths().cafile
    command = [
        program,
        *_OPTIONS.split(),
        f"--dir={os.path.dirname(part.path)}",
        f"--split={connections * len(urls)}",
        f"--max-connection-per-server={connections}",
        f"--min-split-size={max(1, min(32, part.size >> 27))}M",
        f"--timeout={max(1, min(600, round(timeout)))}",
        f"--connect-timeout={max(1, min(600, round(timeout)))}",
        f"--stop-with-process={os.getpid()}",
        *([f"--ca-certificate={authorities}"] if authorities else []),
    ]
    # Signed links and the proxy's password go by stdin, which no process list shows.
    job = "\t".join(urls) + f"\n out={os.path.basename(part.path)}\n" + (f" all-proxy={proxy}\n" if proxy else "")
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
        pass_fds=[part.descriptor],
    ) as process:
        try:
            pending: bytes | None = job.encode()
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(pending, 0.1)
                pending = None
                _adopt_pieces(part, AND.join(names))
                tick()
        finally:
            process.terminate()
    if process.returncode == 0 and os.fstat(part.descriptor).st_size == part.size:
        part.adopt([(0, part.size)], AND.join(names))
    elif os.fstat(part.descriptor).st_size > part.size or not part.held:
        part.clear()
    return True


def _links(offers: list[Offer], timeout: float) -> tuple[list[str], str | None] | None:
    """Where the redirects end, and the proxy. None where aria2c would lose a route or leak a token.

    It has one HTTP proxy for all its links, and sends its headers to every one of them and along every redirect.
    """
    urls, proxies = [], set()
    for offer in offers:
        try:
            with Client(offer.route, timeout) as client:
                reply, __ = offer.open_range(client, 0, 1)
        except RouteError as error:
            offer.failed(error)
            continue
        if reply.authorized or reply.status != 206:
            return None
        urls.append(reply.url)
        proxies.add(offer.route.proxy.address_for(reply.url) if offer.route.proxy else None)
    if len(proxies) != 1:
        return None
    (proxy,) = proxies
    return None if proxy and not proxy.startswith("http://") else (urls, proxy)


def _adopt_pieces(part: Part, route: str) -> None:
    """Version 1 of its control file, which aria2's Technical Notes describe, has a bit for each finished piece."""
    with suppress(OSError, struct.error), open(part.path + ".aria2", "rb") as file:
        version, __, hash_length, piece, size, __, length = struct.unpack(">HIIIQQI", file.read(34))
        if (version, hash_length, size) == (1, 0, part.size):
            bits = "".join(f"{byte:08b}" for byte in file.read(length))
            spans, start = [], 0
            for bit, run in itertools.groupby(bits):
                end = min(size, start + piece * len(list(run)))
                spans += [(start, end)] if bit == "1" else []
                start = end
            part.adopt(spans, route)
