"""Which other servers can keep a server's data."""

from __future__ import annotations

from datetime import datetime, timedelta

from ..context import Context
from ..memory.records import Run, Server
from ..quantities import minutes_until, spell_minutes, spell_size
from ..status.observe import observe

_MARGIN = timedelta(days=1)


def peers_with_room(context: Context, server: Server, needed_bytes: int) -> tuple[list[Server], dict[str, str]]:
    """The peers that qualify, best first, and by name the reason against each other one."""
    offers, rejected = room_on_peers(context, server, needed_bytes)
    return [peer for peer, __ in offers], rejected


def room_on_peers(
    context: Context, server: Server, needed_bytes: int
) -> tuple[list[tuple[Server, int]], dict[str, str]]:
    """As `peers_with_room`, with the bytes that are free under each peer's data root."""
    state = context.state()
    others = [peer for peer in state.all(Server) if peer.id != server.id]
    rejected = {peer.name: reason for peer in others if (reason := objection(peer, server, context.now()))}
    candidates = [peer for peer in others if peer.name not in rejected]
    observations = observe(context, candidates, state.all(Run))
    offers = []
    for peer in candidates:
        seen = observations[peer.id]
        if not seen.online:
            rejected[peer.name] = f"it is offline: {seen.error}"
        elif seen.hardware.disk_free_gib is None:
            rejected[peer.name] = "its free space is unknown"
        elif (free := int(seen.hardware.disk_free_gib * 2**30)) < needed_bytes:
            rejected[peer.name] = f"it has {spell_size(free)} free, and {spell_size(needed_bytes)} is needed"
        else:
            offers.append((peer, free))
    offers.sort(key=lambda offer: (offer[0].expires_at is not None, -offer[1], offer[0].name))
    return offers, dict(sorted(rejected.items()))


def objection(peer: Server, server: Server, now: datetime) -> str | None:
    """What the records alone hold against leaving `server`'s data on `peer`."""
    if peer.expires_at and peer.expires_at <= now:
        return "it has expired"
    if not peer.enabled:
        return "it is disabled"
    if peer.expires_at and peer.expires_at < max(server.expires_at or now, now) + _MARGIN:
        left = spell_minutes(minutes_until(peer.expires_at, now))
        return f"it expires in {left}" + (f", and must outlast {server.name} by a day" if server.expires_at else "")
    return None
