"""The backup that comes before a server goes down. Whatever falls short raises."""

from __future__ import annotations

from ...module_utils import guard
from ...module_utils.errors import Held, PoolError
from ..backups.create import backup_server
from ..backups.evacuate import Evacuation, beyond_reach, evacuate
from ..backups.index import find_backup
from ..backups.items import stock_of
from ..backups.restore import verify_backup
from ..backups.saver import Item
from ..context import Context
from ..memory.records import Server
from .checks import look
from .records import going_off


def back_up(context: Context, server: Server) -> Evacuation:
    saved = backup_server(context, server.id)
    if saved.failures:
        raise PoolError(f"its backup failed: {'; '.join(saved.failures)}")
    saved.warnings = list(dict.fromkeys(saved.warnings + beyond_reach(context, server)))
    return saved


def require_quiet(context: Context, server: Server) -> None:
    """What no evacuation could vouch for."""
    if others := beyond_reach(context, server):
        raise PoolError(f"an evacuation would not save everything: {'; '.join(others)}")
    if context.host(server).call(guard.is_busy, stock_of(context, server)):
        raise Held("a job or another process is still at work in a workspace")


def shortfalls(saved: Evacuation) -> list[str]:
    """The copies that it stored for other servers are as whole as they ever were."""
    own = (each for each in saved.backups if each.server == saved.server and each.status != "complete")
    return saved.failures + [f"{each.id} lacks all of {', '.join(each.unfinished + each.missing)}" for each in own]


def require_elsewhere(context: Context, server: Server, saved: Evacuation) -> None:
    """Asked last. A peer whose own shutdown begins after this finds the copies, and answers for them."""
    holders = {copy.holder_id: copy for each in saved.backups for copy in (each, find_backup(context, each.id))}
    state = context.state()
    for holder, copy in ((context.server(key, state), copy) for key, copy in holders.items() if key):
        if holder.shut_down_at or holder.id in going_off(state, server):
            raise PoolError(f"{copy.id} is on {holder.name}, which is being shut down too")
        own, other = look(context, server), look(context, holder)
        if own.boot == other.boot or (own.has_init and own.kernel == other.kernel):
            raise PoolError(f"{copy.id} is on {holder.name}, which is the same machine. Add a backup target elsewhere")


def evacuate_for_good(context: Context, server: Server, extra: Item | None = None) -> Evacuation:
    """Every copy is read back, and a second pass must then find nothing new."""
    require_quiet(context, server)
    saved = evacuate(context, server, extra=extra)
    if lacking := shortfalls(saved):
        raise PoolError(f"its evacuation is partial: {'; '.join(lacking)}")
    for backup in saved.backups:
        if damaged := verify_backup(context, backup.id).damaged:
            raise PoolError(f"its evacuation is damaged: {backup.id}: {', '.join(damaged[:5])}")
    again = evacuate(context, server, extra=extra)
    if again.changed or shortfalls(again):
        raise Held("its files changed after they were evacuated, so work is still being written")
    require_quiet(context, server)
    return saved
