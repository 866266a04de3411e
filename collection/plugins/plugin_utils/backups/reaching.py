"""Describing a destination to the machine that will open it, and finding a machine that can."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from typing import Any

from ...module_utils import places
from ...module_utils.errors import PoolError
from ...module_utils.rclone import Rclone
from ..context import Context
from ..hosts.connect_string import format_connect_string
from ..memory.records import Server
from ..transfers.ends import call_at
from .destinations import DRIVES, Destination

Place = dict[str, Any]


def place_of(destination: Destination, shelf: str | None, on_host: bool) -> Place:
    """For `places`: one server's shelf, or with None the folder that has them all."""
    location = destination.shelf_of(shelf) if shelf else destination.root
    place: Place = {"storage": destination.storage, "location": location}
    if destination.storage == "rclone":
        target = destination.target
        place |= {"remote": location, "marker": target and f".gpupool-{target.id}"}
        if on_host and target and target.lend_config:
            place |= _lent(location)
    return place


def somewhere(
    context: Context,
    destination: Destination,
    shelf: str | None,
    function: Callable[..., Any],
    *arguments: Any,
    first: Sequence[Server] = (),
) -> tuple[Server | None, Place, Any]:
    """Run a function of `places` on the first machine where it works. A drive may be set up on only some."""
    machines: list[Server | None] = [destination.holder]
    if destination.storage in DRIVES:
        others = [each for each in context.state().all(Server) if each.enabled and context.find_login(each)]
        machines = [*first, None, *(each for each in others if each not in first)]
    reasons: list[PoolError] = []
    for machine in machines:
        try:
            place = place_of(destination, shelf, on_host=machine is not None)
            return machine, place, call_at(context, machine)(function, place, *arguments)
        except PoolError as error:
            reasons.append(error if machine or len(machines) == 1 else PoolError(f"this machine: {error}"))
    if len(reasons) == 1:
        raise reasons[0]
    raise PoolError(f"no machine can use {destination.root}: " + "; ".join(map(str, reasons[:4])))


def whereabouts(context: Context, destination: Destination) -> dict[str, Any]:
    holder = destination.holder
    if holder and (route := context.login(holder).route).host:
        connect = format_connect_string(route)
    else:
        connect = {
            "rclone": shlex.join(["rclone", "lsf", destination.root]),
            "mount": f"a machine that has the drive of {destination.root} mounted",
        }.get(destination.storage, context.controller)
    return {
        "storage": destination.storage,
        "target": destination.name,
        "holder_id": holder and holder.id,
        "connect": connect,
    }


def mark_drive(context: Context, destination: Destination) -> None:
    """The mark later tells whether a host's remote of the same name is the same drive."""
    somewhere(context, destination, None, places.mark)


def _lent(location: str) -> Place:
    """The remote and those that it wraps, as variables under names that no host's own configuration has."""
    try:
        remotes = Rclone().json("config", "dump")
    except PoolError:
        return {}
    variables = {"RCLONE_CONFIG": "/dev/null"}
    aliases: dict[str, str] = {}

    def lend(path: str) -> str:
        name, colon, rest = path.partition(":")
        if not colon or name not in remotes:
            return path
        if name not in aliases:
            aliases[name] = alias = f"lent{len(aliases)}"
            for key, value in remotes[name].items():
                variables[f"RCLONE_CONFIG_{alias}_{key}".upper()] = lend(value) if key == "remote" else value
        return f"{aliases[name]}:{rest}"

    remote = lend(location)
    return {"remote": remote, "variables": variables} if aliases else {}
