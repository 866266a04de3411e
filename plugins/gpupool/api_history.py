"""The part of `Pool` for history."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class HistoryMethods:
    _context: Context
