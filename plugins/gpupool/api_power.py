"""The part of `Pool` for power."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class PowerMethods:
    _context: Context
