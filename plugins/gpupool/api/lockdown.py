from __future__ import annotations

from collections.abc import Sequence

from gpupool import types

from .base import Methods
from .checking import checked


class LockdownMethods(Methods):
    """A hold on lent hardware."""

    @checked
    def lockdown(
        self, *servers: str, reason: str | None = None, yes: bool = False, force: bool = False, tags: Sequence[str] = ()
    ) -> types.Lockdowns:
        """Block claims and GPU access. It needs root, and the consent file of the host's operator.

        The `reason` is shown at login. Raises `BadInput` without `yes`, naming the targets, and `Held` for one in use.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import lock_down

        return lock_down(self._context, servers, tags, reason, yes, force)

    @checked
    def unlock(self, *servers: str, tags: Sequence[str] = ()) -> types.Lockdowns:
        """Undo a lockdown, whoever made it. It needs root.

        Raises `PoolError` if a server fails, once all have been tried.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import unlock

        return unlock(self._context, servers, tags)

    @checked
    def lockdowns(self, *servers: str, tags: Sequence[str] = ()) -> types.Lockdowns:
        """Say which servers have consented and which are locked. One that does not answer has an `error`."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.lockdown.manage import show_lockdowns

        return show_lockdowns(self._context, servers, tags)
