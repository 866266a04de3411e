"""The part of `Pool` for alerts."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class AlertsMethods:
    _context: Context
