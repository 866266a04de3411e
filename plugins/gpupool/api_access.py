"""The part of `Pool` that lets guests' keys in."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.access import grants as core
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

from .checking import checked


class AccessMethods:
    _context: Context

    @checked
    def grant_access(
        self,
        *servers: str,
        key: str | Path,
        until: str | timedelta | datetime,
        name: str | None = None,
        tags: Sequence[str] = (),
    ) -> core.Grants:
        """`key` is a .pub file or its line. A duration starts again with each call."""
        end = f"{until.total_seconds():f}s" if isinstance(until, timedelta) else until
        return core.grant_access(self._context, str(key), end, servers, tags, name, renew=True)

    @checked
    def grants(self, *servers: str, tags: Sequence[str] = ()) -> core.Grants:
        """A server that does not answer is in the result's `warnings`."""
        return core.list_grants(self._context, servers, tags)

    @checked
    def revoke_access(self, name: str, *servers: str, tags: Sequence[str] = ()) -> core.Grants:
        return core.revoke_access(self._context, name, servers, tags)
