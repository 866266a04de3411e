"""The part of `Pool` for limits."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class LimitsMethods:
    _context: Context
