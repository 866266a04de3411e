from __future__ import annotations

from typing import Literal

from gpupool import types
from gpupool.types import Size

from .base import Methods
from .checking import checked


class DiskMethods(Methods):
    """Disks that peers lend."""

    @checked
    def find_disks(self, server: str, size: Size = None) -> types.Offers:
        """List the peers that can lend a server `size` of room, best first, and say why the others cannot.

        Finding none raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.disks.find import find_peers

        return find_peers(self._context, server, size)

    @checked
    def mount_disk(
        self,
        server: str,
        path: str,
        *,
        peer: str | None = None,
        folder: str | None = None,
        size: Size = None,
        method: Literal["sshfs", "nfs"] | None = None,
        read_only: bool = False,
        address: str | None = None,
        force: bool = False,
    ) -> types.Mounted:
        """Mount a peer's folder at an empty or new `path` of a server, or heal a mount that has gone or died.

        Unless told, the `peer` is the best one with `size` free, its `folder` is under lent/ in its data root, and the
        `method` is sshfs. With `read_only` the peer refuses writes. `address` is HOST or HOST:PORT at which the server
        reaches the peer. Raises `Held` if no peer has the room, or the one named is disabled or expires too soon.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.disks.mount import mount_disk
        from ansible_collections.gpupool.core.plugins.plugin_utils.disks.request import MountRequest

        request = MountRequest(server, path, peer, folder, size, method, read_only or None, address, force)
        return mount_disk(self._context, request)

    @checked
    def unmount_disk(self, server: str, path: str, *, force: bool = False) -> types.Unmounted:
        """Unmount, and withdraw the key or export. The files stay on the peer.

        Raises `Held` while processes use it. `force` also forgets a mount whose server or peer does not answer.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.disks.unmount import unmount_disk

        return unmount_disk(self._context, server, path, force)

    @checked
    def disks(self, server: str | None = None) -> list[types.MountView]:
        """List the mounts, and check that each is there and answers."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.disks.listing import list_mounts

        return list_mounts(self._context, server)
