"""The part of `Pool` for benchmark."""

from __future__ import annotations

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context


class BenchmarkMethods:
    _context: Context
