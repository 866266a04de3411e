"""gpupool disk."""

from __future__ import annotations

from typing import Annotated, Literal

from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size
from gpupool import Held

from . import known, options
from .base import Call, Finished, command, group, tell, warn

app = group("Mount a peer's spare disk space.")

Size = Annotated[str | None, Option(help="The room that must be free: 500 (GB) or 2TB.")]


@command(app, "find")
def find_peers(call: Call, server: options.Server, size: Size = None) -> None:
    """List the peers that can lend a server room, best first, and say why the others cannot."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks import find
    from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_minutes

    found = find.find_peers(call.context, server, size)
    rows = [
        (
            peer.name,
            "yes",
            f"{spell_size(peer.free_bytes)} free; timer: {spell_minutes(peer.server_remaining_minutes)}",
        )
        for peer in found.peers
    ]
    call.show_table(
        found, ("PEER", "FITS", "WHY"), [*rows, *((name, "no", why) for name, why in found.rejected.items())]
    )
    if not found.peers:
        tell(f"no peer can lend {found.server} its disk")
        raise Finished(Held.exit_code)


@command(app, "mount", changes=True)
def mount_disk(
    call: Call,
    server: options.Server,
    path: Annotated[str, Argument(help="An empty or new folder on the server.")],
    peer: Annotated[
        str | None, Option(help="Who lends its disk; else the best peer with room.", autocompletion=known.servers)
    ] = None,
    folder: Annotated[str | None, Option(help="The folder on the peer; else one under lent/ in its data root.")] = None,
    size: Size = None,
    method: Annotated[
        Literal["sshfs", "nfs"] | None, Option(help="sshfs unless given. NFS needs root on both servers.")
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Have the peer refuse writes.")] = False,
    address: Annotated[
        str | None, Option(help="HOST or HOST:PORT at which the server reaches the peer, if not where you do.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Accept a peer that is disabled or expires too soon.")] = False,
) -> None:
    """Mount a folder of a peer, or heal a mount that has gone or died."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks import mount
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks.request import MountRequest

    request = MountRequest(server, path, peer, folder, size, method, read_only or None, address, force)
    done = mount.mount_disk(call.context, request)
    warn(done.warnings)
    verb = {None: "Mounted", "mounted": "Already mounted"}.get(done.was, "Mounted again")
    room = "read-only" if done.read_only else f"{spell_size(done.free_bytes or 0)} free"
    call.show(done, f"{verb}: {done.peer}:{done.folder} on {done.server}:{done.path} by {done.method}, {room}")


@command(app, "unmount", changes=True)
def unmount_disk(
    call: Call,
    server: options.Server,
    path: Annotated[str, Argument(help="Where it is mounted.")],
    force: Annotated[
        bool, Option("--force", help="Detach it while in use, or forget it though a server does not answer.")
    ] = False,
) -> None:
    """Unmount and withdraw the key or export, or name the processes that hold it. The files stay on the peer."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.disks import unmount

    done = unmount.unmount_disk(call.context, server, path, force)
    warn(done.warnings)
    if done.mount:
        call.show(done, f"Unmounted {done.server}:{done.path}; its files stay in {done.mount.peer}:{done.mount.folder}")
    else:
        call.show(done, f"No mount is recorded at {done.server}:{done.path}; see: gpupool disk list")


@command(app, "list")
def list_mounts(call: Call, server: options.OnlyServer = None) -> None:
    """List the mounts, and check that each is there and answers."""
    import shlex

    from ansible_collections.gpupool.core.plugins.plugin_utils.disks import listing

    def details(mount: listing.MountView) -> str:
        if mount.state == "mounted":
            return f"{spell_size(mount.free_bytes or 0)} free" + "".join(f"\n{each}" for each in mount.holders)
        heal = f"\nheal it with: gpupool disk mount {mount.server} {shlex.quote(mount.path)}"
        return f"{mount.problem}{'' if mount.state == 'unknown' else heal}"

    mounts = listing.list_mounts(call.context, server)
    warn(warning for mount in mounts for warning in mount.warnings)
    rows = (
        (
            f"{mount.server}:{mount.path}",
            f"{mount.peer}:{mount.folder}",
            mount.method + (" read-only" if mount.read_only else ""),
            mount.state,
            details(mount),
        )
        for mount in mounts
    )
    call.show_table(mounts, ("MOUNT", "FILES", "BY", "STATE", "DETAILS"), rows)
