from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gpupool import types
from gpupool.types import Duration

from .base import Methods
from .checking import checked


class QueueMethods(Methods):
    """Queues, quotas and shared paths."""

    @checked
    def queues(self) -> list[types.QueueView]:
        """List the queues."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import list_queues

        return list_queues(self._context)

    @checked
    def set_queue(
        self,
        name: str,
        *,
        priority: int | None = None,
        hold: bool | None = None,
        servers: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
    ) -> types.QueueChange:
        """Make a queue, or change one. What is None stays.

        A higher `priority` is served first, and on `hold` it takes jobs and starts none. Its jobs go only to `servers`
        and `tags`; an empty list lifts that. Raises `BadInput` for a priority outside -1000 to 1000.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import set_queue

        return set_queue(self._context, name, priority, hold, servers, tags)

    @checked
    def remove_queue(self, name: str) -> types.QueueChange:
        """Remove a queue.

        Raises `Held` while jobs wait in it.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import remove_queue

        return remove_queue(self._context, name)

    @checked
    def quotas(self, *, for_agent: str | None = None, server: str | None = None) -> list[types.QuotaView]:
        """List the quotas, or those that can bind `for_agent`, with the GPUs held against each."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import list_quotas

        return list_quotas(self._context, for_agent, server)

    @checked
    def set_quota(
        self,
        *,
        for_agent: str | None = None,
        server: str | None = None,
        max_gpus: int | str | None = None,
        max_duration: Duration = None,
    ) -> types.QuotaChange:
        """Limit the GPUs that an agent holds at once, and the length of a claim. No claim is taken away.

        It binds `for_agent` or each agent, on `server` or the whole pool. `max_gpus` or `max_duration` stays if it is
        None, and "none" lifts it. Raises `BadInput` for a limit that cannot be read.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import set_quota

        return set_quota(self._context, for_agent, server, max_gpus, max_duration)

    @checked
    def remove_quota(self, *, for_agent: str | None = None, server: str | None = None) -> types.QuotaChange:
        """Remove the quota `for_agent`, or the one for each agent. One that is not there raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import remove_quota

        return remove_quota(self._context, for_agent, server)

    @checked
    def paths(self, server: str | None = None, *, everyone: bool = False) -> list[types.SharedPath]:
        """List this machine's shared paths, or with `everyone` those of other controllers too."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import list_paths

        return list_paths(self._context, server, everyone)

    @checked
    def add_path(self, server: str, local: str | Path, remote: str) -> types.PathChange:
        """Say that the folder `local` here is the folder `remote` on the server, so that jobs' paths are translated.

        Raises `BadInput` if either is no folder.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import add_path

        return add_path(self._context, server, local, remote)

    @checked
    def remove_path(self, server: str, local: str | Path) -> types.PathChange:
        """Stop translating the folder `local`. No file is touched, and one that is not on record raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import remove_path

        return remove_path(self._context, server, local)
