from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gpupool import types
from gpupool.types import When

from .base import Methods
from .checking import checked


class AuditMethods(Methods):
    """The audit log."""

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
    ) -> list[types.AuditEntry]:
        """List the audit lines, oldest first. They are dictionaries, since each action has details of its own.

        `since` and `until` are dates, or how long ago. `actor` and `action` may have * and ?, `id` is any id that a
        line names, and `last` keeps only the newest so many. Raises `BadInput` for a time that cannot be read.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.audit.listing import Selection, list_audit

        return list_audit(self._context, Selection(since, until, actor, action, server, id, last))

    @checked
    def export_audit(
        self,
        file: str | Path,
        *,
        format: types.AuditFormat | None = None,
        force: bool = False,
        since: When = None,
        until: When = None,
        actor: str | None = None,
        action: str | None = None,
        server: str | None = None,
        id: str | None = None,
        last: int | None = None,
    ) -> types.AuditExport:
        """Write audit lines to a `file`, as CSV or JSON lines by its name or `format`.

        The other arguments are those of `audit`. Without `force` it raises `BadInput` if the file holds anything else.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.audit.exporting import export_audit
        from ansible_collections.gpupool.core.plugins.plugin_utils.audit.listing import Selection

        wanted = Selection(since, until, actor, action, server, id, last)
        return export_audit(self._context, wanted, Path(file), format, force)

    @checked
    def verify_audit(self, head: str | None = None) -> types.AuditVerdict:
        """Find edited, inserted, reordered and missing lines. The log must still hold the `head` of an earlier result.

        A log that was tampered with raises nothing: look at the result's `ok`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import verify_audit

        return verify_audit(self._context, head)

    @checked
    def collect_audit(self, *servers: str, tags: Sequence[str] = ()) -> types.HostEvents:
        """Add the hosts' new logins and reboots to the log. A server that cannot be asked raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.audit.host_events import collect_events

        return collect_events(self._context, servers, tags)
