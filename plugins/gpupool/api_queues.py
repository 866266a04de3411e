"""The part of `Pool` that keeps queues, quotas and shared paths."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import Duration
from ansible_collections.gpupool.core.plugins.plugin_utils.paths import registry
from ansible_collections.gpupool.core.plugins.plugin_utils.paths.records import SharedPath
from ansible_collections.gpupool.core.plugins.plugin_utils.queues import manage as queues
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import QueueChange, QueueView
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas import manage as quotas
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import QuotaChange, QuotaView

from .checking import checked


class QueueMethods:
    _context: Context

    @checked
    def queues(self) -> list[QueueView]:
        return queues.list_queues(self._context)

    @checked
    def set_queue(
        self,
        name: str,
        *,
        priority: int | None = None,
        hold: bool | None = None,
        servers: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
    ) -> QueueChange:
        """What is None stays as it is, and an empty list lifts that restriction."""
        return queues.set_queue(self._context, name, priority, hold, servers, tags)

    @checked
    def remove_queue(self, name: str) -> QueueChange:
        return queues.remove_queue(self._context, name)

    @checked
    def quotas(self, *, for_agent: str | None = None, server: str | None = None) -> list[QuotaView]:
        return quotas.list_quotas(self._context, for_agent, server)

    @checked
    def set_quota(
        self,
        *,
        for_agent: str | None = None,
        server: str | None = None,
        max_gpus: int | str | None = None,
        max_duration: Duration = None,
    ) -> QuotaChange:
        """For each agent and the whole pool unless told. A limit left at None stays, and "none" lifts it."""
        return quotas.set_quota(self._context, for_agent, server, max_gpus, max_duration)

    @checked
    def remove_quota(self, *, for_agent: str | None = None, server: str | None = None) -> QuotaChange:
        return quotas.remove_quota(self._context, for_agent, server)

    @checked
    def paths(self, server: str | None = None, *, everyone: bool = False) -> list[SharedPath]:
        return registry.list_paths(self._context, server, everyone)

    @checked
    def add_path(self, server: str, local: str | Path, remote: str) -> registry.PathChange:
        """Says that the folder `local` here is the folder `remote` on the server."""
        return registry.add_path(self._context, server, local, remote)

    @checked
    def remove_path(self, server: str, local: str | Path) -> registry.PathChange:
        return registry.remove_path(self._context, server, local)
