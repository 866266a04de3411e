"""Where a backup can go, and which places come first."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...module_utils.errors import BadInput, PoolError
from ...module_utils.shelf_rclone import join
from .. import service
from ..context import Context
from ..memory.records import Backup, Record, Server, Storage
from ..memory.store import data_folder
from ..names import did_you_mean, local_path
from ..peers.room import objection, peers_with_room
from ..power.records import going_off

CONTROLLER = "controller"
# The kinds of storage that belong to no one machine.
DRIVES: tuple[Storage, ...] = ("rclone", "mount")


class Target(Record):
    document = "state"
    table = "targets"

    name: str
    storage: Storage
    # Empty for a peer's usual folder.
    location: str
    peer_id: str | None = None
    peer: str | None = None
    is_default: bool = False
    # Hosts may be handed this controller's rclone configuration of the remote.
    lend_config: bool = False


@dataclass(frozen=True)
class Destination:
    """Under `root` there is a shelf for each server."""

    name: str
    storage: Storage
    root: str
    holder: Server | None = None
    target: Target | None = None

    def shelf_of(self, server_name: str) -> str:
        return join(self.root, server_name)


def backups_folder(chosen: str | Path | None) -> Path:
    folder = local_path(chosen or os.environ.get("GPUPOOL_BACKUPS") or data_folder() / "backups")
    if not service.outlives_job(folder):
        raise BadInput(
            f"backups cannot go to {folder}, which this service may discard with the job. Set {service.VOLUME} "
            f"{service.WHERE_TO_SET}, or add a default target with: gpupool backup target add"
        )
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise BadInput(f"backups cannot go to {folder}: {existing} is not a folder that this account can write")
    return folder


def on_controller(folder: str | Path | None = None) -> Destination:
    return Destination(CONTROLLER, "controller", str(backups_folder(folder)))


def on_peer(context: Context, peer: Server, target: Target | None = None) -> Destination:
    login = context.login(peer)
    root = login.resolve(target.location) if target and target.location else posixpath.join(login.data_root, "backups")
    return Destination(target.name if target else peer.name, "peer", root, peer, target)


def destination_of(context: Context, target: Target) -> Destination:
    if target.storage == "peer":
        peer = context.state().first(Server, id=target.peer_id)
        if peer is None:
            raise BadInput(f"the target {target.name} is on {target.peer}, which has left the pool")
        return on_peer(context, peer, target)
    root = str(backups_folder(target.location)) if target.storage == "controller" else target.location
    return Destination(target.name, target.storage, root, target=target)


def named(context: Context, to: str | Path) -> Destination:
    """A target, a server, `controller`, or a folder on the controller."""
    if isinstance(to, Path) or to.startswith(("/", "~", ".")):
        return on_controller(to)
    state = context.state()
    if to == CONTROLLER:
        return on_controller()
    if target := state.first(Target, name=to):
        return destination_of(context, target)
    if peer := state.first(Server, name=to):
        return on_peer(context, peer)
    known = [CONTROLLER, *(each.name for each in state.all(Target)), *(each.name for each in state.all(Server))]
    raise BadInput(
        f"{to!r} is no target, server or folder{did_you_mean(to, known)}. A folder starts with / or ./, "
        "and an rclone remote is added with: gpupool backup target add"
    )


def where_it_lies(context: Context, backup: Backup) -> tuple[Destination, str, str]:
    """A backup's destination, the name of its shelf, and its own folder's name."""
    state = context.state()
    holder = state.first(Server, id=backup.holder_id) if backup.holder_id else None
    if backup.storage == "peer" and holder is None:
        raise PoolError(
            f"{backup.id} is in {backup.location} on a server that has left the pool ({backup.connect}). "
            "Add that server again, and then run: gpupool backup reindex SERVER"
        )
    remote, colon, path = backup.location.partition(":") if backup.storage == "rclone" else ("", "", backup.location)
    above, name = posixpath.split(path)
    root, shelf = posixpath.split(above)
    root = remote + colon + root
    return Destination(backup.target, backup.storage, root, holder, state.first(Target, location=root)), shelf, name


def default_destination(context: Context, server: Server) -> Destination:
    target = context.state().first(Target, is_default=True)
    destination = destination_of(context, target) if target and target.peer_id != server.id else on_controller()
    if reason := destination.holder and _objection(context, destination.holder, server):
        raise PoolError(f"{destination.name} is passed over: {reason}")
    return destination


def for_evacuation(context: Context, server: Server, passed_over: list[str]) -> Iterator[Destination]:
    """Drives, then peers, then the controller. Peers are looked at only once the drives have been tried."""
    targets = sorted(context.state().all(Target), key=lambda target: not target.is_default)

    def usable(*storages: Storage) -> Iterator[Destination]:
        for target in (each for each in targets if each.storage in storages and each.peer_id != server.id):
            try:
                destination = destination_of(context, target)
            except PoolError as error:
                passed_over.append(str(error))
                continue
            if reason := destination.holder and _objection(context, destination.holder, server):
                passed_over.append(f"{target.name} is passed over: {reason}")
            else:
                yield destination

    yield from usable(*DRIVES)
    yield from usable("peer")
    peers, __ = peers_with_room(context, server, 1)
    # A peer that has the last copy needs only what has changed.
    holding = {backup.holder_id for backup in context.knowledge().all(Backup, server_id=server.id)}
    for peer in sorted(peers, key=lambda peer: peer.id not in holding):
        if all(target.peer_id != peer.id for target in targets) and not _objection(context, peer, server):
            yield on_peer(context, peer)
    yield from usable("controller")
    try:
        yield on_controller()
    except BadInput as error:
        passed_over.append(str(error))


def _objection(context: Context, peer: Server, server: Server) -> str | None:
    if peer.id in going_off(context.state(), server):
        return "it is being shut down"
    return objection(peer, server, context.now())
