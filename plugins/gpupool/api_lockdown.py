"""The part of `Pool` that puts a hold on lent hardware, and lifts it."""

from __future__ import annotations

from collections.abc import Sequence

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown import manage as core

from .checking import checked


class LockdownMethods:
    _context: Context

    @checked
    def lockdown(
        self, *servers: str, reason: str | None = None, yes: bool = False, force: bool = False, tags: Sequence[str] = ()
    ) -> core.Lockdowns:
        """Needs root and the operator's consent file. Without `yes` it raises `BadInput`, naming the targets."""
        return core.lock_down(self._context, servers, tags, reason, yes, force)

    @checked
    def unlock(self, *servers: str, tags: Sequence[str] = ()) -> core.Lockdowns:
        return core.unlock(self._context, servers, tags)

    @checked
    def lockdowns(self, *servers: str, tags: Sequence[str] = ()) -> core.Lockdowns:
        """Which have consented and which are locked. One that does not answer has an `error`."""
        return core.show_lockdowns(self._context, servers, tags)
