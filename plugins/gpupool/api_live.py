"""The part of `Pool` that shows how it is used now."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.live import service
from ansible_collections.gpupool.core.plugins.plugin_utils.live.usage import pool_usage
from ansible_collections.gpupool.core.plugins.plugin_utils.live.views import Usage

from .checking import checked


class LiveMethods:
    _context: Context

    @checked
    def top(self, *servers: str, tags: Sequence[str] = (), user: str | None = None, marked: bool = False) -> Usage:
        """`user` and `marked` narrow the GPUs that are listed, and not the totals."""
        return pool_usage(self._context, servers, tags, user, marked)

    @checked
    def start_dashboard(
        self,
        *,
        port: int = service.DEFAULT_PORT,
        every: str | float = service.DEFAULT_EVERY,
        token_file: str | Path | None = None,
    ) -> service.Dashboard:
        """It runs in the background, and outlasts this program. A number in `every` counts seconds."""
        return service.start_dashboard(self._context, port, every, token_file)

    @checked
    def stop_dashboard(self) -> service.Dashboard:
        return service.stop_dashboard(self._context)
