"""The part of `Pool` for audit."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class AuditMethods:
    _context: Context
