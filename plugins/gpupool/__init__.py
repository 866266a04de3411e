"""One pool with one memory, from any GPU machines you can SSH into."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Held, PoolError, Unreachable

from . import types

__all__ = ["BadInput", "Held", "Pool", "PoolError", "Unreachable", "types"]

if TYPE_CHECKING:
    from .api import Pool
else:
    # Late, since commands need none of it. A type checker that saw this would accept every name.
    def __getattr__(name: str) -> object:
        if name == "Pool":
            from .api import Pool

            return Pool
        raise AttributeError(f"module 'gpupool' has no attribute {name!r}")
