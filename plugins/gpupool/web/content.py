"""What the dashboard serves. No request probes a server: all are answered from the poller's last look."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.history import prometheus
from ansible_collections.gpupool.core.plugins.plugin_utils.history.series import History, Series, read_history
from ansible_collections.gpupool.core.plugins.plugin_utils.live.board import Boards
from ansible_collections.gpupool.core.plugins.plugin_utils.live.look import only_looking
from ansible_collections.gpupool.core.plugins.plugin_utils.live.polling import Poller
from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import search
from gpupool import BadInput, PoolError

TEXT = "text/plain; charset=utf-8"

_PAGE = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DAYS = ("1", "7", "30", "90")
# Over a day that is steps of half an hour, so that none falls between two ticks and looks like a gap.
_POINTS = 90
_HISTORY_KEPT_SECONDS = 60
_LONGEST_QUERY = 2000


class Reply(NamedTuple):
    body: bytes
    kind: str


def as_json(document: object) -> Reply:
    return Reply(to_json(document, inf_nan_mode="null"), "application/json")


class Content:
    def __init__(self, context: Context, seconds: float) -> None:
        self.poller = Poller(Boards(context).next, seconds)
        self._context = context
        # A look may wait for the memory and then for a host.
        self._stale_after = 2 * (seconds + context.timeout)
        # Searches and charts take turns, so that many viewers cost no more memory than one.
        self._reading = threading.Lock()
        self._history = lru_cache(len(_DAYS))(self._read_history)
        self._files = {
            f"/{path.name}": Reply(path.read_bytes(), f"{_KINDS[path.suffix]}; charset=utf-8")
            for path in _PAGE.iterdir()
            if path.suffix in _KINDS
        }
        self._routes: dict[str, Callable[[Mapping[str, str]], Reply]] = {
            "/": lambda _: self._files["/index.html"],
            "/api/pool": self._pool,
            "/api/history": self._series,
            "/api/search": self._search,
            "/metrics": self._metrics,
        }

    def reply(self, path: str, arguments: Mapping[str, str]) -> Reply | None:
        return self._routes[path](arguments) if path in self._routes else self._files.get(path)

    def _pool(self, arguments: Mapping[str, str]) -> Reply:
        """The board is left out where its time is `after`, since the viewer has it."""
        reading = self.poller.reading
        board = reading.value.board if reading.value else None
        is_known = board and board.model_dump(mode="json", include={"time"})["time"] == arguments.get("after")
        is_stale = (reading.age_seconds or 0) > self._stale_after
        freshness = {"now": self._context.now(), "error": reading.error, "is_stale": is_stale}
        return as_json(freshness | {"board": None if is_known else board})

    def _series(self, arguments: Mapping[str, str]) -> Reply:
        days, name = arguments.get("days", _DAYS[0]), arguments.get("server")
        if days not in _DAYS:
            raise BadInput(f"days is one of {', '.join(_DAYS)}")
        with self._reading:
            history = self._history(int(days), time.monotonic() // _HISTORY_KEPT_SECONDS)
        named = (each for each in history.servers if each.name == name and not each.removed)
        series = next(named, Series()) if name else history.pool
        return as_json({"start": history.times[0], "step_seconds": history.step_seconds, "series": series})

    def _read_history(self, days: int, _minute: float) -> History:
        context = only_looking(self._context)
        return read_history(context, context.now() - timedelta(days=days), points=_POINTS, most_claims=0)

    def _search(self, arguments: Mapping[str, str]) -> Reply:
        text = arguments.get("q", "")
        if len(text) > _LONGEST_QUERY:
            raise BadInput(f"a query here may have up to {_LONGEST_QUERY} characters; `gpupool search -` takes a log")
        with self._reading:
            return as_json(search(only_looking(self._context), text))

    def _metrics(self, _: Mapping[str, str]) -> Reply:
        """Old figures would be stored as new ones, so a scrape fails instead."""
        reading = self.poller.reading
        if reading.value is None or reading.error or (reading.age_seconds or 0) > self._stale_after:
            raise PoolError(reading.error or "there is no current probe of the pool")
        with self._reading:
            metrics = prometheus.metrics_of(only_looking(self._context), reading.value.look.servers)
        return Reply(metrics.text().encode(), prometheus.CONTENT_TYPE)
