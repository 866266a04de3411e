"""The part of `Pool` for lockdown."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class LockdownMethods:
    _context: Context
