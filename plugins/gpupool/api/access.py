from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from gpupool import types

from .base import Methods, in_seconds
from .checking import checked


class AccessMethods(Methods):
    """Guests' keys."""

    @checked
    def grant_access(
        self,
        *servers: str,
        key: str | Path,
        until: str | timedelta | datetime,
        name: str | None = None,
        tags: Sequence[str] = (),
    ) -> types.Grants:
        """Let a key into your account on these servers, `until` a time that sshd enforces.

        A duration starts again with each call. Raises `BadInput` if `key` is neither a .pub file nor its line.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import grant_access

        end = in_seconds(until) if isinstance(until, timedelta) else until
        return grant_access(self._context, str(key), end, servers, tags, name, renew=True)

    @checked
    def grants(self, *servers: str, tags: Sequence[str] = ()) -> types.Grants:
        """Ask the servers which keys are granted in your account. One that does not answer is in `warnings`."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import list_grants

        return list_grants(self._context, servers, tags)

    @checked
    def revoke_access(self, name: str, *servers: str, tags: Sequence[str] = ()) -> types.Grants:
        """End a grant now, by its name or its key's fingerprint. Sessions that are open stay open.

        Raises `Unreachable` if a server does not answer.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.access.grants import revoke_access

        return revoke_access(self._context, name, servers, tags)
