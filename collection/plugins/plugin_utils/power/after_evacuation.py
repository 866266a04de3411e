"""Shutting a rented server down once `tick` has evacuated it, where its owner has opted in."""

from __future__ import annotations

from ...module_utils.errors import PoolError
from ..backups.evacuate import SERIES, Evacuation, in_last_hour
from ..context import Context
from ..memory.records import Server
from ..timers.result import TickResult
from .request import Request

# A tick has other servers to look after.
_WITHIN = "2m"


def shut_down_if_due(context: Context, server: Server, evacuation: Evacuation | None, result: TickResult) -> bool:
    """`evacuation` is this tick's. Whatever stands in the way is a warning, and the next tick tries again."""

    def is_due() -> bool:
        """Its owner may have extended it during a copy. An early evacuation leaves hours that are paid for."""
        now = context.server(server.id)
        return now.shutdown_after_evacuation and not now.shut_down_at and in_last_hour(context, now)

    if not (server.shutdown_after_evacuation and evacuation and is_due()):
        return False
    from .batches import switch_power
    from .saving import shortfalls

    try:
        if lacking := shortfalls(evacuation):
            raise PoolError(f"its evacuation is partial: {'; '.join(lacking)}")
        request = Request("shutdown", yes=True, backup="evacuation", within=_WITHIN, series=SERIES, is_wanted=is_due)
        done = switch_power(context, request, [server.id])
    except PoolError as error:
        result.warnings.append(f"{server.name} is not shut down yet: {error}")
        return False
    result.warnings += done.warnings + [f"not shut down yet: {each.error}" for each in done.failures]
    return not done.failures


def opt_in_warnings(context: Context, server: Server) -> list[str]:
    """Says now what would stop the shutdown in the server's last hour."""
    from ..admin.root import as_root
    from .checks import look, require_possible

    try:
        require_possible(context, server, look(context, server), "shutdown", force=False)
        as_root(context, [server], "a shutdown")
    except PoolError as error:
        return [f"as things are, tick cannot shut it down: {str(error).partition('. Nothing was changed')[0]}"]
    return [] if server.expires_at else [f"{server.name} has no expiry, so tick neither evacuates nor shuts it down"]
