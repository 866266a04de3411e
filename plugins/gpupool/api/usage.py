from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from gpupool import types

from .base import Methods, id_of
from .checking import checked


class UsageMethods(Methods):
    """Use, history and benchmarks."""

    @checked
    def top(
        self, *servers: str, tags: Sequence[str] = (), user: str | None = None, marked: bool = False
    ) -> types.Usage:
        """Look at every GPU by process, user and task.

        `user`, an agent or an account, and `marked`, for idle claims and use without a claim, narrow the GPUs that are
        listed and not the totals. A server that is down raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.live.usage import pool_usage

        return pool_usage(self._context, servers, tags, user, marked)

    @checked
    def start_dashboard(
        self, *, port: int = 8642, every: str | float = "10s", token_file: str | Path | None = None
    ) -> types.Dashboard:
        """Serve the read-only dashboard on this machine's loopback, from a process that outlasts this program.

        `every` is the time between probes, where a number counts seconds, and `token_file` keeps its token.
        Raises `PoolError` if the `port` is taken; 0 takes a free one.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.live.service import start_dashboard

        return start_dashboard(self._context, port, every, token_file)

    @checked
    def stop_dashboard(self) -> types.Dashboard:
        """Stop the dashboard that runs in the background, if one does."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.live.service import stop_dashboard

        return stop_dashboard(self._context)

    @checked
    def report(
        self,
        since: str | timedelta | datetime | date = "30d",
        until: str | timedelta | datetime | date | None = None,
        *,
        servers: Sequence[str] = (),
        holders: Sequence[str] = (),
        output: str | Path | None = None,
        by: Sequence[types.Grouping] = (),
    ) -> types.Report:
        """Add up the GPU-hours that were claimed and used, and their cost.

        `since` is a date in UTC, or a duration before `until`, which is now unless told. `holders` are agents.
        `output` also writes a .html, .svg, .csv or .txt file, with the groupings `by`.
        Raises `BadInput` for a period that cannot be read, or another kind of file.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.export import save_report
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.report import usage_report

        result = usage_report(self._context, since, until, servers, holders)
        if output:
            save_report(result, output, by, self._context.dry_run)
        return result

    @checked
    def history(
        self,
        since: str | timedelta | datetime | date = "24h",
        until: str | timedelta | datetime | date | None = None,
        *,
        points: int = 240,
    ) -> types.History:
        """Read series of even steps for the pool and each server, and the claims of that time.

        A series has about so many `points`, with None in the gaps. `since` and `until` are as for `report`.
        Raises `BadInput` for a period that cannot be read.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.period import period_of
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.series import read_history

        start, end = (datetime.fromtimestamp(each, UTC) for each in period_of(since, until, self._context.now()))
        return read_history(self._context, start, end, points)

    @checked
    def prometheus_metrics(self, *, cached: bool = False) -> str:
        """Give the pool's state in Prometheus's text format."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.history.prometheus import pool_metrics

        return pool_metrics(self._context, cached).text()

    @checked
    def benchmark(
        self,
        server: str | None = None,
        *,
        claim: types.ClaimView | str | None = None,
        gpus: int | None = None,
        whole: bool = False,
        environment: str | None = None,
        seconds: float = 4.0,
        new_baseline: bool = False,
        force: bool = False,
    ) -> types.Benchmark:
        """Measure matrix throughput and memory bandwidth with the host's PyTorch, and flag slow cards.

        Without a `claim` it takes one and releases it. Each card multiplies for `seconds`, and `new_baseline` forgets
        their usual figures. Look at the result's `slow` and `failures`. Raises `Held` if the cards are not free.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import BenchmarkRequest, benchmark

        held = id_of(claim) if claim else None
        request = BenchmarkRequest(held, server, gpus, whole, environment, seconds, new_baseline, force)
        return benchmark(self._context, request)

    @checked
    def benchmarks(self, server: str | None = None) -> list[types.CardResult]:
        """List the results of earlier benchmarks."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import benchmark_history

        return benchmark_history(self._context, server)
