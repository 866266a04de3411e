"""The part of `Pool` that reads, checks and feeds the audit log."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.audit import exporting, host_events, listing, verifying
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

from .checking import checked

# A date, or how long ago.
When = str | timedelta | datetime | None


class AuditMethods:
    _context: Context

    @checked
    def audit(
        self,
        *,
        since: When = None,
        until: When = None,
        actor: str | None = None,
        action: str | None = None,
        server: str | None = None,
        id: str | None = None,
        last: int | None = None,
    ) -> list[listing.Entry]:
        """Dictionaries, since each action has details of its own."""
        return listing.list_audit(self._context, listing.Selection(since, until, actor, action, server, id, last))

    @checked
    def export_audit(
        self,
        file: str | Path,
        *,
        format: exporting.Format | None = None,
        force: bool = False,
        since: When = None,
        until: When = None,
        actor: str | None = None,
        action: str | None = None,
        server: str | None = None,
        id: str | None = None,
        last: int | None = None,
    ) -> exporting.AuditExport:
        wanted = listing.Selection(since, until, actor, action, server, id, last)
        return exporting.export_audit(self._context, wanted, Path(file), format, force)

    @checked
    def verify_audit(self, head: str | None = None) -> verifying.Verification:
        """Look at the result's `ok`: a log that was tampered with raises nothing."""
        return verifying.verify_audit(self._context, head)

    @checked
    def collect_audit(self, *servers: str, tags: Sequence[str] = ()) -> host_events.HostEvents:
        return host_events.collect_events(self._context, servers, tags)
