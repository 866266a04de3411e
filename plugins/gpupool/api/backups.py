from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gpupool import types

from .base import Methods, id_of
from .checking import checked


class BackupMethods(Methods):
    """Backups and their targets."""

    @checked
    def backup(
        self,
        server: str,
        workspace: str,
        *,
        to: str | Path | None = None,
        scope: types.Scope = "auto",
        summary: str | None = None,
        purpose: str | None = None,
    ) -> types.BackupResult:
        """Save the output, logs and configuration of a `workspace`, given by its path or folder name.

        `to` is a target, a server, "controller" or a folder here, else the default target. The `scope` auto also
        evacuates a server in its last hour. `summary` and `purpose` go into the index.
        Raises `PoolError` if the copy cannot be made and verified.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels, backup_workspace

        return backup_workspace(self._context, server, workspace, to, scope, Labels(summary, purpose))

    @checked
    def backup_run(
        self,
        job: types.JobView | types.RunResult | str,
        *,
        to: str | Path | None = None,
        scope: types.Scope = "auto",
        summary: str | None = None,
        purpose: str | None = None,
    ) -> types.BackupResult:
        """Save the output of a run or a job, and close it.

        The other arguments are those of `backup`. Raises `Held` until it has ended.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels, backup_run

        return backup_run(self._context, id_of(job), to, scope, Labels(summary, purpose))

    @checked
    def backup_server(
        self,
        server: str,
        *,
        to: str | Path | None = None,
        scope: types.Scope = "auto",
        summary: str | None = None,
        purpose: str | None = None,
    ) -> types.Evacuation:
        """Save the output of every workspace of a server.

        The other arguments are those of `backup`. What is not saved is in the result's `failures`, and raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels, backup_server

        return backup_server(self._context, server, to, scope, Labels(summary, purpose))

    @checked
    def evacuate(
        self, server: str, *, to: Sequence[str | Path] = (), summary: str | None = None, purpose: str | None = None
    ) -> types.Evacuation:
        """Save every workspace and dataset of a server now: to a drive, else a peer, else this machine.

        The other arguments are those of `backup`, but `to` has several places, best first. What is not saved is in the
        result's `failures`, and raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.create import Labels
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.evacuate import evacuate

        return evacuate(self._context, self._context.server(server), to, Labels(summary, purpose).as_item())

    @checked
    def skip_backup(self, job: types.JobView | types.RunResult | str, *, force: bool = False) -> bool:
        """Stop tracking a run whose output is not wanted, and say whether it was tracked. Its files stay.

        Raises `Held` if it has not ended or is someone else's.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import forget_run

        return forget_run(self._context, id_of(job), force)

    @checked
    def backups(self, server: str | None = None) -> list[types.Backup]:
        """List the backups, oldest first."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.index import list_backups

        return list_backups(self._context, server)

    @checked
    def restore(
        self, backup: types.Backup | str, to: str | Path | None = None, *, server: str | None = None
    ) -> types.Restored:
        """Copy a `backup` out, verifying each file. A run's id stands for its newest backup.

        `to` is a folder here, or on `server`, where it defaults to the usual place. No file is overwritten.
        Raises `PoolError` if the copy is damaged, or a different file is in the way.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import restore_backup

        return restore_backup(self._context, id_of(backup), to, server)

    @checked
    def verify_backup(self, backup: types.Backup | str) -> types.BackupVerdict:
        """Check every file of a `backup` against its manifest.

        A damaged file raises nothing: look at the result's `intact`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.restore import verify_backup

        return verify_backup(self._context, id_of(backup))

    @checked
    def reindex_backups(self, *sources: str, salvage: bool = False) -> types.Reindexed:
        """Rebuild the index from the manifests that the copies carry.

        `sources` are targets, servers or folders here, else every target and the controller. `salvage` also closes
        copies that were cut off. Raises `BadInput` for an unknown source.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.index import reindex

        return reindex(self._context, sources, salvage)

    @checked
    def add_target(
        self,
        name: str,
        *,
        rclone: str | None = None,
        mount: str | None = None,
        peer: str | None = None,
        folder: str | Path | None = None,
        is_default: bool | None = None,
        lend_config: bool | None = None,
    ) -> types.TargetChange:
        """Add or change a place that backups go to. What is None stays.

        It is a folder of an `rclone` remote, one on a drive that servers `mount`, or a `folder` here or on a `peer`.
        Outputs go to the one that `is_default`. `lend_config` hands hosts this machine's credentials for the remote.
        Raises `BadInput` for two kinds of place at once, and `PoolError` if the remote cannot be written to.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import add_target

        place = None if folder is None else str(folder)
        return add_target(self._context, name, rclone, mount, peer, place, is_default, lend_config)

    @checked
    def targets(self) -> list[types.Target]:
        """List the places that backups go to."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import list_targets

        return list_targets(self._context)

    @checked
    def remove_target(self, name: str) -> types.Target | None:
        """Forget a target. Its backups stay. One that is not on record gives None, and raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.targets import remove_target

        return remove_target(self._context, name)

    @checked
    def protect(self, server: str, *, to: Sequence[str] = ()) -> types.Protected:
        """Leave a process on an expiring server that evacuates it on time, with no controller running.

        `to` has targets or servers, best first; else the drives that work, and one peer.
        Raises `PoolError` if the server can write to none.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.protection import protect

        return protect(self._context, server, to)

    @checked
    def unprotect(self, server: str) -> types.Protected:
        """End the process that `protect` left, and revoke its keys. An unprotected server raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.backups.protection import unprotect

        return unprotect(self._context, server)
