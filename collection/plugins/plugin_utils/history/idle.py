"""Since when claims and servers have been idle, and GPUs used without a claim, by the history."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from ...module_utils import history_store
from ..context import Context
from ..status.usage import is_idle, is_working, unclaimed_on
from ..status.views import ServerStatus


def idle_since(context: Context, servers: Sequence[ServerStatus]) -> dict[str, datetime]:
    """By the id of each claim and server that is idle now: its first idle sample since it last worked or was unseen.

    Where the history has no such sample, it is the time of this look.
    """
    return _since(context, servers, idle_now)


def unclaimed_since(context: Context, servers: Sequence[ServerStatus]) -> dict[str, datetime]:
    """Likewise, by the UUID of each GPU that is in use without a claim. Where ids repeat, ask for one server."""
    return _since(context, servers, unclaimed_now)


def idle_now(server: ServerStatus) -> list[str]:
    """The ids of its idle claims, and its own if it has GPUs and all are known not to work, claimed or not."""
    ids = [claim.id for claim in server.claims if is_idle(claim, server)]
    is_all_idle = server.online and server.gpus and all(is_working(gpu) is False for gpu in server.gpus)
    return [server.id, *ids] if is_all_idle else ids


def unclaimed_now(server: ServerStatus) -> list[str]:
    return [gpu.uuid for gpu in unclaimed_on(server) if server.online and gpu.uuid]


def _since(
    context: Context, servers: Sequence[ServerStatus], find: Callable[[ServerStatus], list[str]]
) -> dict[str, datetime]:
    now = context.now()
    watched = {server.id: ids for server in servers if (ids := find(server))}
    register = context.memory.storage.call(history_store.read_register) if watched else {}
    found: dict[str, datetime] = {}
    for server_id, ids in watched.items():
        entry = register.get(server_id, {})
        is_recent = abs(now.timestamp() - entry.get("sampled", 0)) <= history_store.LONGEST_SECONDS
        recorded = entry.get("since", {}) if is_recent else {}
        found |= {key: min(now, datetime.fromtimestamp(recorded[key], UTC)) if key in recorded else now for key in ids}
    return found
