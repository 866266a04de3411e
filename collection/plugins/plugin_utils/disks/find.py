"""Finding a peer that has room and that the borrower can dial."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from ...module_utils import disk_route
from ...module_utils.errors import PoolError
from ..context import Context
from ..peers.address import address_of
from ..peers.room import room_on_peers
from ..quantities import minutes_until, parse_mib


class Offer(BaseModel):
    name: str
    free_bytes: int
    server_remaining_minutes: int | None


class Offers(BaseModel):
    server: str
    needed_bytes: int
    # Best first.
    peers: list[Offer]
    rejected: dict[str, str]


def find_peers(context: Context, server_name: str, size: str | float | None = None) -> Offers:
    server, needed = context.server(server_name), needed_bytes(size)
    context.report(f"Looking for a peer of {server.name} with room")
    roomy, rejected = room_on_peers(context, server, needed)
    addresses: dict[str, dict[str, Any]] = {}
    for peer, __ in roomy:
        try:
            addresses[peer.name] = address_of(context, peer)
        except PoolError as error:
            rejected[peer.name] = str(error)
    if addresses:
        routes = context.host(server, only_looking=True).call(disk_route.dial, [*addresses.values()], context.timeout)
        for (name, address), route in zip(addresses.items(), routes, strict=True):
            if "error" in route:
                rejected[name] = no_route(server.name, name, address, route["error"])
    offers = [
        Offer(name=peer.name, free_bytes=free, server_remaining_minutes=minutes_until(peer.expires_at, context.now()))
        for peer, free in roomy
        if peer.name not in rejected
    ]
    return Offers(server=server.name, needed_bytes=needed, peers=offers, rejected=dict(sorted(rejected.items())))


def needed_bytes(size: str | float | None) -> int:
    """Without a size, any peer that is not full will do."""
    return max(round((parse_mib(size) or 0) * 2**20), 1)


def no_route(server: str, peer: str, address: dict[str, Any], error: str) -> str:
    return f"{server} has no route to {peer} at {address['host']} port {address['port']} ({error})"
