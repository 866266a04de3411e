"""The index of backups, which can be rebuilt from their manifests."""

from __future__ import annotations

import math
import posixpath
from collections.abc import Sequence

from pydantic import BaseModel, Field, ValidationError

from ...module_utils import manifests, places
from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..datasets.registry import add_dataset, on_record
from ..memory.records import Backup, Server
from ..memory.store import Transaction
from ..names import did_you_mean
from ..power.records import going_off
from .destinations import CONTROLLER, Destination, Target, named
from .reaching import somewhere, whereabouts


class Reindexed(BaseModel):
    changed: bool = False
    found: int = 0
    backups: list[Backup] = Field(default_factory=list, description="Those that were new to the index, or had moved")
    warnings: list[str] = Field(default_factory=list)


def list_backups(context: Context, server: str | None = None) -> list[Backup]:
    """Oldest first."""
    knowledge = context.knowledge()
    found = knowledge.all(Backup, **({"server": server} if server else {})) or knowledge.all(Backup, server_id=server)
    return sorted(found, key=lambda backup: backup.created_at)


def find_backup(context: Context, reference: str) -> Backup:
    """By its id, or the newest of a run."""
    backups = list_backups(context)
    found = [each for each in backups if reference in (each.id, each.run_id)]
    if not found:
        raise BadInput(f"there is no backup {reference!r}{did_you_mean(reference, (each.id for each in backups))}")
    # A copy that was cut off may be newer than a whole one.
    return next((each for each in reversed(found) if not each.missing and each.status != "lost"), found[-1])


def enter(context: Context, backups: Sequence[Backup], removed: Sequence[str] = ()) -> tuple[list[Backup], list[str]]:
    """Returns those that the index did not have in that place, and warnings."""

    state = context.state()
    ends = {each.id: each.expires_at.timestamp() if each.expires_at else math.inf for each in state.all(Server)}
    ends |= dict.fromkeys(going_off(state), context.now().timestamp())

    def lasts_until(backup: Backup) -> float:
        return 0 if backup.status == "lost" else ends.get(backup.holder_id, 0) if backup.holder_id else math.inf

    def is_news(backup: Backup, known: Backup) -> bool:
        """A backup that has moved off an expiring peer can still be found there."""
        has_moved = (known.location, known.holder_id) != (backup.location, backup.holder_id)
        return (has_moved or known.status == "lost") and lasts_until(backup) >= lasts_until(known)

    def edit(transaction: Transaction) -> list[Backup]:
        for gone in filter(None, (transaction.first(Backup, id=each) for each in removed)):
            transaction.delete(gone, "backup.thin", location=gone.location)
        news = []
        for backup in backups:
            known = transaction.first(Backup, id=backup.id)
            if known is None or is_news(backup, known):
                transaction.save(backup, "backup.create", location=backup.location)
                news.append(backup)
        return news

    news = context.change(edit, "knowledge")
    warnings = []
    for backup in [] if context.dry_run else sorted(news, key=lambda each: each.created_at):
        try:
            _register_on_peer(context, backup)
        except PoolError as error:
            warnings.append(f"{backup.id} is saved, but not registered as a dataset: {error}")
    return news, warnings


def successor_of(context: Context, backup: Backup) -> Backup | None:
    """Another backup with the same content, as a dataset gets when the peer that stored it is evacuated."""
    same = context.knowledge().all(Backup, content_sha256=backup.content_sha256)
    return next((each for each in same if each.id != backup.id and each.status != "lost"), None)


def mark_lost(context: Context, holder: Server) -> list[Backup]:
    """The backups that a server took with it. They stay listed, and count again if they are ever found."""

    def edit(transaction: Transaction) -> list[Backup]:
        lost = [each for each in transaction.all(Backup, holder_id=holder.id) if each.status != "lost"]
        for backup in lost:
            transaction.save(backup.model_copy(update={"status": "lost"}), "backup.lose")
        return lost

    return context.change(edit, "knowledge")


def reindex(context: Context, sources: Sequence[str] = (), salvage: bool = False) -> Reindexed:
    """Without `sources`: every target, and the controller's own folder."""
    result = Reindexed()
    for name in sources or [*(target.name for target in context.state().all(Target)), CONTROLLER]:
        try:
            destination = named(context, name)
            machine, __, shelves = somewhere(context, destination, None, places.shelves_in)
            for shelf in shelves:
                reindex_shelf(context, destination, shelf, result, salvage, first=[machine] if machine else [])
        except PoolError as error:
            if sources:
                raise
            result.warnings.append(f"{name}: {error}")
    return result


def reindex_shelf(
    context: Context,
    destination: Destination,
    shelf: str,
    result: Reindexed,
    salvage: bool = False,
    only_of: Server | None = None,
    first: Sequence[Server] = (),
) -> None:
    """Adds to `result`. With `only_of`, automatic copies that its host has thinned out leave the index too."""
    context.report(f"reading {destination.shelf_of(shelf)}")
    known = context.knowledge().all(Backup, server_id=only_of.id, target=destination.name) if only_of else []
    if salvage and not context.dry_run:
        somewhere(context, destination, shelf, places.on_shelf, "salvage", only_of and only_of.id, first=first)
    *__, entries = somewhere(context, destination, shelf, places.on_shelf, "entries", first=first)
    backups = []
    result.warnings += [entry["error"] for entry in entries if "error" in entry]
    for entry in (each for each in entries if "error" not in each):
        try:
            backups.append(Backup.model_validate(entry | whereabouts(context, destination)))
        except ValidationError:
            result.warnings.append(f"the manifest in {entry['location']} is damaged")
    if only_of:  # Its own, and those that it had stored for others.
        held = {each.id for each in context.knowledge().all(Backup, holder_id=only_of.id)}
        backups = [each for each in backups if each.server_id == only_of.id or each.id in held]
    present = {each.id for each in backups}
    # Only where a newer one of its series was seen: an empty answer may come from a drive that is not mounted.
    series = {(each.workspace, each.series) for each in backups if each.series}
    thinned = [each.id for each in known if each.id not in present and (each.workspace, each.series) in series]
    news, warnings = enter(context, backups, thinned)
    result.found += len(backups)
    result.backups += news
    result.warnings += warnings
    result.changed |= bool(news)


def _register_on_peer(context: Context, backup: Backup) -> None:
    saved, peer = backup.dataset, context.state().first(Server, id=backup.holder_id)
    if not (saved and peer and backup.status == "complete"):
        return
    path = posixpath.join(backup.location, manifests.content_prefix(dict(backup)), saved.single_file or "")
    known = on_record(context.state(), peer, saved.name)
    if known and not known.path.startswith(posixpath.dirname(backup.location) + "/"):
        raise PoolError(f"{peer.name} has a {known.kind} {saved.name} of its own, in {known.path}")
    add_dataset(context, peer.id, saved.name, path, saved.kind, saved.source, saved.sha256)
