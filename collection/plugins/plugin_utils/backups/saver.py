"""Saving a server's items: from the host itself where it can reach the destination, else through the controller."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any, Self

from pydantic import Field

from ...module_utils import places, pumping, saving
from ...module_utils.errors import BadInput, PoolError, Unreachable
from ...module_utils.shelf import Shelf
from ...module_utils.shelf_folder import FolderShelf
from ..context import Context
from ..hosts.progress import progress_from
from ..memory.records import Backup, Server
from ..transfers.direct import direct_way
from ..transfers.ends import call_at, reader_at, source_at, state_folder
from ..wording import name_some
from .destinations import Destination
from .index import enter
from .reaching import Place, place_of, whereabouts

Item = dict[str, Any]


class BackupChange(Backup):
    changed: bool
    warnings: list[str] = Field(default_factory=list)
    copied: list[str] = Field(default_factory=list, exclude=True)


class Saver:
    def __init__(self, context: Context, server: Server) -> None:
        self._context = context
        self._server = server
        self._keys = ExitStack()
        # By destination: how the host reaches it, or None for a relay.
        self._direct: dict[tuple[str, str], Place | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keys.close()

    def save(self, destination: Destination, item: Item) -> BackupChange:
        context, server = self._context, self._server
        item = item | {"dry_run": context.dry_run}
        fields = fields_for(context, server, destination)
        context.report(f"saving {item['name']} to {destination.name}")
        if place := self._from_host(destination):
            with progress_from(context, server) as progress:
                arguments = place, item, fields, state_folder(context, server), progress
                result = call_at(context, server)(saving.save_from_host, *arguments)
        else:
            result = self._relay(destination, item, fields)
        backup = Backup.model_validate(
            {"location": destination.shelf_of(server.name)} | result["backup"] | whereabouts(context, destination)
        )
        is_new, warnings = enter(context, [backup], result["removed"])
        if left_out := result["left_out"]:
            warnings.append(
                f"{name_some(left_out, 3)} stayed on {server.name}: too big to be configuration. "
                "Write results to $GPUPOOL_OUTPUT, or save the whole workspace with --scope evacuation"
            )
        if backup.unfinished and not backup.series:
            warnings.append(f"{backup.id} is partial, since these were being written: {', '.join(backup.unfinished)}")
        if item.get("held") and backup.missing and result["changed"]:
            warnings.append(f"{backup.id}, which {server.name} stored, has moved without {', '.join(backup.missing)}")
        changed = result["changed"] or bool(is_new)
        return BackupChange(**dict(backup), changed=changed, warnings=warnings, copied=result["copied"])

    def measure(self, destination: Destination) -> float:
        """Bytes a second, from a sample that takes the way a backup would."""
        context, server = self._context, self._server
        if place := self._from_host(destination):
            return float(call_at(context, server)(places.on_shelf, place, "assess")[0])
        started = time.monotonic()
        reader_at(context, server)("/dev", [{"path": "urandom", "offset": 0, "length": pumping.BATCH_BYTES}])
        seconds_per_byte = (time.monotonic() - started) / pumping.BATCH_BYTES
        if destination.storage != "controller":
            with self._shelf(destination, "sample") as shelf:
                seconds_per_byte += 1 / shelf.measure()
        return 1 / seconds_per_byte

    def _from_host(self, destination: Destination) -> Place | None:
        key = destination.name, destination.root
        if key not in self._direct:
            self._direct[key] = self._find_way(destination)
        return self._direct[key]

    def _find_way(self, destination: Destination) -> Place | None:
        context, server = self._context, self._server
        if destination.storage == "controller":
            return None
        place = place_from(context, server, destination)
        if destination.holder:
            if destination.holder.id == server.id:
                raise BadInput(f"{server.name} cannot keep its own backups")
            if context.dry_run:
                return None
            way = self._keys.enter_context(direct_way(context, server, destination.holder, place["location"]))
            return place | {"way": way} if way else None
        if destination.storage == "rclone":
            try:
                call_at(context, server)(places.check, place)
            except Unreachable:
                raise
            except PoolError as error:
                context.report(f"using this machine's rclone, since {error}")
                return None
        return place

    def _relay(self, destination: Destination, item: Item, fields: dict[str, Any]) -> dict[str, Any]:
        context, server = self._context, self._server
        source = source_at(context, server, item, to_controller=destination.storage != "peer")
        locks = None if context.dry_run else str(context.memory.cache_folder / server.id)
        try:
            with saving.one_at_a_time(locks, item), self._shelf(destination, item["name"]) as shelf:
                return saving.save(shelf, source, item, fields, context.report)
        except OSError as error:
            raise PoolError(f"cannot save to {destination.root}: {error}") from error

    def _shelf(self, destination: Destination, item_name: str) -> AbstractContextManager[Shelf]:
        place = place_of(destination, self._server.name, on_host=False)
        if destination.storage == "rclone":
            scratch = self._context.memory.cache_folder / self._server.id / "relay" / item_name
            return places.open_shelf(place | {"scratch": str(scratch)})
        return nullcontext(FolderShelf(call_at(self._context, destination.holder), place["location"]))


def place_from(context: Context, server: Server, destination: Destination) -> Place:
    """For the server to save its own data."""
    return place_of(destination, server.name, on_host=True) | {"outlive": context.login(server).data_root}


def fields_for(context: Context, server: Server, destination: Destination) -> dict[str, Any]:
    who = {"server_id": server.id, "server": server.name, "agent": context.agent, "controller": context.controller}
    return who | whereabouts(context, destination)
