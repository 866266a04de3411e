"""The part of `Pool` that reads the history."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.history import export, series
from ansible_collections.gpupool.core.plugins.plugin_utils.history.period import DEFAULT_SINCE, period_of
from ansible_collections.gpupool.core.plugins.plugin_utils.history.report import usage_report
from ansible_collections.gpupool.core.plugins.plugin_utils.history.views import Grouping, Report

from .checking import checked


class HistoryMethods:
    _context: Context

    @checked
    def report(
        self,
        since: str | timedelta | datetime | date = DEFAULT_SINCE,
        until: str | timedelta | datetime | date | None = None,
        *,
        servers: Sequence[str] = (),
        holders: Sequence[str] = (),
        output: str | Path | None = None,
        by: Sequence[Grouping] = (),
    ) -> Report:
        """GPU-hours and their cost. `output` also writes a .html, .svg, .csv or .txt file, with the groupings `by`."""
        result = usage_report(self._context, since, until, servers, holders)
        if output:
            export.save_report(result, output, by, self._context.dry_run)
        return result

    @checked
    def history(
        self,
        since: str | timedelta | datetime | date = "24h",
        until: str | timedelta | datetime | date | None = None,
        *,
        points: int = 240,
    ) -> series.History:
        """Evenly stepped series for the pool and each server, with None in the gaps, and the claims of that time."""
        start, end = (datetime.fromtimestamp(each, UTC) for each in period_of(since, until, self._context.now()))
        return series.read_history(self._context, start, end, points)

    @checked
    def prometheus_metrics(self, *, cached: bool = False) -> str:
        """In Prometheus's text format."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.prometheus import pool_metrics

        return pool_metrics(self._context, cached).text()
