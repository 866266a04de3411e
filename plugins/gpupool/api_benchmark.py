"""The part of `Pool` that measures GPUs."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark import running
from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.records import CardResult
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ClaimView

from .checking import checked, id_of


class BenchmarkMethods:
    _context: Context

    @checked
    def benchmark(
        self,
        server: str | None = None,
        *,
        claim: ClaimView | str | None = None,
        gpus: int | None = None,
        whole: bool = False,
        environment: str | None = None,
        seconds: float = running.DEFAULT_SECONDS,
        new_baseline: bool = False,
        force: bool = False,
    ) -> running.Benchmark:
        """Without a `claim` it takes one and releases it. Look at the result's `slow` and `failures`."""
        held = id_of(claim) if claim else None
        request = running.BenchmarkRequest(held, server, gpus, whole, environment, seconds, new_baseline, force)
        return running.benchmark(self._context, request)

    @checked
    def benchmarks(self, server: str | None = None) -> list[CardResult]:
        return running.benchmark_history(self._context, server)
