"""Finds one package file on every route to an index. Its files are often far slower than its pages."""

from __future__ import annotations

import html
import queue
import re
import threading
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote, urljoin, urlsplit

from .download_http import Client, Route, RouteError

_PATIENCE_SECONDS = 10.0
_GRACE_SECONDS = 2.0  # for the other pages, once one has come
_MOST_BYTES = 32 << 20
_LINK = re.compile(r"""href=["']([^"'#]+\.(?:whl|tar\.gz|zip)(?:\?[^"'#]*)?)["'#]""", re.IGNORECASE)


def sample_files(routes: list[Route], projects: list[str]) -> list[Route]:
    """The routes that have the last file which the usual index lists, each now leading to that file.

    So a mirror that is behind, or has another project of that name, is out.
    """
    for project in projects:
        pages = _pages(routes, project)
        listing = [route for route in routes if pages.get(route)]
        if listing:
            wanted = list(pages[listing[0]])[-1]
            return [_leading_to(route, pages[route][wanted]) for route in listing if wanted in pages[route]]
        if not pages:
            break
    return []


def _leading_to(route: Route, url: str) -> Route:
    same_origin = urlsplit(url)[:2] == urlsplit(route.url)[:2]
    return replace(route, url=url, token=route.token if same_origin else {})


def _pages(routes: list[Route], project: str) -> dict[Route, dict[str, str]]:
    """For each route that answered in time, the project's file names with their addresses."""
    answers: queue.Queue[tuple[Route, dict[str, str] | None]] = queue.Queue()
    for route in routes:
        threading.Thread(target=lambda own: answers.put((own, _page(own, project))), args=(route,), daemon=True).start()
    pages, deadline = {}, time.monotonic() + _PATIENCE_SECONDS
    with suppress(queue.Empty):
        for __ in routes:
            route, files = answers.get(timeout=max(0, deadline - time.monotonic()))
            if files is not None:
                pages[route] = files
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS * (1 if files else 2))
    return pages


def _page(route: Route, project: str) -> dict[str, str] | None:
    content = bytearray()
    try:
        with Client(replace(route, url=f"{route.url.rstrip('/')}/{project}/"), _PATIENCE_SECONDS) as client:
            reply = client.get({"Accept": "text/html"})
            while len(content) < _MOST_BYTES and (block := reply.read()):
                content += block
        urls = [urljoin(reply.url, html.unescape(link)) for link in _LINK.findall(content.decode(errors="replace"))]
    except RouteError as error:
        return {} if error.status == 404 else None
    except ValueError:
        return None
    return {unquote(urlsplit(url).path.rpartition("/")[2]): url for url in urls}
