"""Finding it in the pool: on the same server, on a peer, or in a backup."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from typing import cast

from ...module_utils import download_place
from ...module_utils.errors import BadInput, PoolError
from ..backups.index import list_backups
from ..backups.restore import restore_backup
from ..context import Context
from ..datasets.records import Registered
from ..datasets.registry import measure
from ..memory.records import Backup, DatasetKind, SavedDataset, Server
from ..transfers.copying import copy_between
from .place import Place
from .sources import identity_of
from .wanted import Delivery, Wanted

_BEST_FIRST = ["hash", "source", "name"]


@dataclass(frozen=True)
class Copy:
    known: Registered | SavedDataset
    holder: Server | Backup
    fit: str

    @property
    def label(self) -> str:
        return (
            f"backup {self.holder.id}"
            if isinstance(self.holder, Backup)
            else f"{self.known.name} on {self.holder.name}"
        )


def find_copies(context: Context, server: Server, name: str, wanted: Wanted, kind: DatasetKind | None) -> list[Copy]:
    """In the order in which to try them. The record that the fetch itself would write is left out."""
    state = context.state()
    servers = {each.id: each for each in state.all(Server) if each.enabled or each.id == server.id}
    places: list[tuple[Registered | SavedDataset, Server | Backup]] = [
        (each, servers[each.server_id])
        for each in state.all(Registered)
        if each.server_id in servers and not each.difference and (each.server_id, each.name) != (server.id, name)
    ]
    backups = reversed(list_backups(context))
    places += [(each.dataset, each) for each in backups if each.dataset and each.status == "complete"]
    copies = [Copy(known, holder, fit) for known, holder in places if (fit := wanted.fit(known, kind))]
    if not wanted.remote and not wanted.content_hash:
        _require_one_meaning([copy for copy in copies if isinstance(copy.holder, Server)])
    return sorted(
        copies,
        key=lambda copy: (isinstance(copy.holder, Backup), copy.holder.id != server.id, _BEST_FIRST.index(copy.fit)),
    )


def take_copy(place: Place, copy: Copy, wanted: Wanted) -> Delivery:
    """One on the same server is not copied: the caller registers its path under the new name."""
    context, known, holder = place.context, copy.known, copy.holder
    # A source that was only asked for is not recorded, or an evacuation would count on downloading it again.
    delivery = Delivery(
        origin="backup", came_from=copy.label, source=known.source, sha256=known.sha256 or wanted.sha256
    )
    delivery.warnings = doubts(copy.label, known, copy.fit, wanted)
    unproven = wanted.content_hash if copy.fit != "hash" else None
    if isinstance(holder, Backup):
        single_file = holder.dataset.single_file if holder.dataset else None

        def restore(staged: str) -> tuple[str, str]:
            via = restore_backup(context, holder.id, to=staged, server=place.server.name).via
            return posixpath.join(staged, single_file) if single_file else staged, f"restore ({via})"

        delivery.size_bytes, delivery.files = holder.size_bytes, holder.files
        return place.receive(delivery, holder.id, restore, wanted.content_hash)
    known = cast(Registered, known)  # As it is wherever a server holds the copy.
    found = measure(context, holder, known.path, known, content=bool(unproven))
    if found is None or not found["files"]:
        raise PoolError("its files are gone")
    if unproven and found["content_sha256"] != unproven:
        raise PoolError("it has another SHA-256")
    if (copy.fit != "name" or known.source) and (difference := known.difference_from(found)):
        raise PoolError(f"it has changed since it was registered: {difference}")
    delivery.size_bytes, delivery.files = found["size_bytes"], found["files"]
    delivery.origin = "server" if holder.id == place.server.id else "peer"
    if delivery.origin == "server":
        if not context.dry_run:
            place.host.call(download_place.vacate, place.path, place.replace)
        return delivery

    def from_peer(staged: str) -> tuple[str, str]:
        return staged, f"copy ({copy_between(context, holder, known.path, place.server, staged).via})"

    check = delivery.sha256 if found["files"] == 1 else None
    return place.receive(delivery, identity_of(known.id, found["listing_sha256"]), from_peer, check)


def doubts(label: str, known: Registered | SavedDataset, fit: str | None, wanted: Wanted) -> list[str]:
    if wanted.remote and not wanted.sha256:
        if fit == "name":
            return [f"{label} was taken for its name alone, having no source on record; --refresh downloads instead"]
        if isinstance(known, Registered) and "/snapshots/" in known.path:
            return [f"{label} is in a Hugging Face cache, which may hold only some files; --refresh downloads all"]
    return []


def _require_one_meaning(copies: list[Copy]) -> None:
    hashes = {copy.known.sha256 for copy in copies}
    sources = {copy.known.source for copy in copies}
    if len(hashes - {None}) > 1 or (len(sources - {None}) > 1 and None in hashes):
        listed = ", ".join(f"{copy.label} ({copy.known.sha256 or copy.known.source})" for copy in copies)
        raise BadInput(f"that name stands for different things: {listed}. Give the source or the --sha256 of one")
