"""Finding which proxies reach which server from this controller, and how fast."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, Field

from ...module_utils.errors import PoolError
from ..context import Context
from ..hosts.openssh import ssh_for
from ..memory.records import Server
from ..parallel import side_by_side
from .detour import Detour
from .dial import WAVE
from .tunnel import PROBE_GREETING, Hop, NoWay, reach
from .ways import DIRECT, recall, remember

_SERVERS_AT_ONCE = 32
_LONGEST_ATTEMPT_SECONDS = 5.0
# In timeouts. What has not been tried by then is reported as such.
_TIME_FOR_A_SERVER = 4


class Way(BaseModel):
    # A proxy's, or "direct".
    name: str
    works: bool
    milliseconds: float | None = None
    error: str | None = None


class Reach(BaseModel):
    server: str
    # The way that SSH takes now, if any works.
    via: str | None = None
    # Why the proxies are not for this server.
    skipped: str | None = None
    # Direct, and then the proxies, fastest first.
    ways: list[Way] = Field(default_factory=list)


def check_proxies(context: Context, servers: Sequence[str] = ()) -> list[Reach]:
    """Times each way up to the server's SSH banner, without logging in. SSH then tries the proxies in that order."""
    state = context.state()
    chosen = [context.server(name, state) for name in dict.fromkeys(servers)] or state.all(Server, enabled=True)
    proxies = context.proxies()
    if proxies is None:
        return [Reach(server=server.name, skipped="this controller has no proxies") for server in chosen]
    hops = json.loads(proxies.read_bytes())
    context.report(f"trying {len(hops)} proxies on {len(chosen)} servers")
    return side_by_side(partial(_check_server, context, hops), chosen, _SERVERS_AT_ONCE)


def _check_server(context: Context, hops: list[Hop], server: Server) -> Reach:
    try:
        ssh = ssh_for(server, context.login(server), context.timeout, context.proxies())
    except PoolError as error:
        return Reach(server=server.name, skipped=str(error))
    if ssh is None:
        return Reach(server=server.name, skipped="it is this machine")
    # `ProxyCommand none` in the user's ssh_config shows only by its winning over the pool's.
    if ssh.detour is None or "proxycommand" not in ssh.settings():
        return Reach(server=server.name, skipped="its connect string or ssh_config names its own way")
    deadline = time.monotonic() + context.timeout * _TIME_FOR_A_SERVER
    seconds = min(context.timeout, _LONGEST_ATTEMPT_SECONDS)
    direct, *ways = side_by_side(partial(_time, ssh.detour, seconds, deadline), [None, *hops], WAVE)
    ways.sort(key=lambda way: (not way.works, way.milliseconds or 0))
    via = next((way.name for way in [direct, *ways] if way.works), None)
    if not context.dry_run:
        ids = {hop["name"]: hop["id"] for hop in hops} | {DIRECT: DIRECT}
        remember(ssh.detour.ways, order=[ids[way.name] for way in ways if way.works])
        if via and ids[via] != recall(ssh.detour.ways)["via"]:
            remember(ssh.detour.ways, via=ids[via])
            ssh.detour.choose_again()
    context.report(f"{server.name}: {via or 'unreachable'}")
    return Reach(server=server.name, via=via, ways=[direct, *ways])


def _time(detour: Detour, seconds: float, deadline: float, hop: Hop | None) -> Way:
    name, started = hop["name"] if hop else DIRECT, time.monotonic()
    if started > deadline:
        return Way(name=name, works=False, error="not tried, as time ran out; raise --timeout")
    try:
        reach(detour.host, detour.port, hop, PROBE_GREETING, seconds)[0].close()
    except NoWay as error:
        return Way(name=name, works=False, error=str(error))
    return Way(name=name, works=True, milliseconds=round((time.monotonic() - started) * 1000, 1))
