from __future__ import annotations

from pathlib import Path

from gpupool import types

from .base import Methods
from .checking import checked


class MemoryMethods(Methods):
    """The memory itself."""

    @checked
    def memory_info(self) -> types.MemoryInfo:
        """Say where the memory is and what it holds."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.memory.info import memory_info

        return memory_info(self._context)

    @checked
    def snapshot_memory(self, file: str | Path, *, force: bool = False, cached: bool = False) -> types.SnapshotChange:
        """Save the memory and its logs to one private `file`, or with `cached` the local copy of an ssh:// memory.

        Without `force` it raises `BadInput` if the file holds anything but an earlier snapshot of this memory.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.memory.snapshots import save_snapshot

        return save_snapshot(self._context, Path(file), force, cached)

    @checked
    def restore_memory(self, file: str | Path, *, force: bool = False) -> types.SnapshotChange:
        """Make the memory what the snapshot in `file` holds: all of it, or nothing.

        Raises `BadInput` if the memory holds something else. `force` replaces that, and keeps a snapshot of it.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.memory.snapshots import restore_snapshot

        return restore_snapshot(self._context, Path(file), force)

    @checked
    def merge_memory(self, source: str | Path) -> types.MergeResult:
        """Add what a `source` knows to this memory: a snapshot, another memory's folder or an ssh:// URL.

        Where they differ is in the result's `conflicts`. Raises `BadInput` if the source is none of those.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.memory.merging.merge import merge_memory

        return merge_memory(self._context, str(source))
