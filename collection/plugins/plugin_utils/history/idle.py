"""Since when claims and servers have been idle, by the history."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from ...module_utils import history_store
from ..context import Context
from ..status.usage import is_idle, is_working
from ..status.views import ServerStatus


def idle_since(context: Context, servers: Sequence[ServerStatus]) -> dict[str, datetime]:
    """By the id of each claim and server that is idle now: its first idle sample since it last worked or was unseen.

    Where the history has no such sample, it is the time of this look.
    """
    now = context.now()
    idle = {server.id: ids for server in servers if (ids := idle_now(server))}
    register = context.memory.storage.call(history_store.read_register) if idle else {}
    found = {}
    for server_id, ids in idle.items():
        entry = register.get(server_id, {})
        is_recent = abs(now.timestamp() - entry.get("sampled", 0)) <= history_store.LONGEST_SECONDS
        recorded = entry.get("idle", {}) if is_recent else {}
        found |= {key: min(now, datetime.fromtimestamp(recorded[key], UTC)) if key in recorded else now for key in ids}
    return found


def idle_now(server: ServerStatus) -> list[str]:
    """The ids of its idle claims, and its own if it has GPUs and all are known not to work, claimed or not."""
    ids = [claim.id for claim in server.claims if is_idle(claim, server)]
    is_all_idle = server.online and server.gpus and all(is_working(gpu) is False for gpu in server.gpus)
    return [server.id, *ids] if is_all_idle else ids
