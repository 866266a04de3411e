"""What a tick can reach from here. Each host is logged in to anew, since an open connection hides a missing key."""

from __future__ import annotations

from dataclasses import replace

from pydantic import BaseModel

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..hosts.openssh import LoginRefused, OpenSsh
from ..memory.records import Server
from ..memory.remote import RemoteFolder
from ..parallel import side_by_side
from .heartbeat import timed_servers

_MOST_AT_ONCE = 32


class ServerReach(BaseModel):
    id: str
    name: str
    has_timers: bool
    has_login: bool
    refused: bool = False
    error: str | None = None


class Reach(BaseModel):
    memory: str
    agent: str
    servers: list[ServerReach]


def check_reach(context: Context) -> Reach:
    if isinstance(context.memory.storage, RemoteFolder):
        _log_in(context, context.memory.storage.link.ssh)
    if not context.memory.exists():
        raise BadInput(f"there is no memory at {context.memory.location}")
    state = context.state()
    context.memory.require_current()
    timed = {server.id for server in timed_servers(state)}

    def check(server: Server) -> ServerReach:
        has_login = context.find_login(server) is not None
        reach = ServerReach(id=server.id, name=server.name, has_timers=server.id in timed, has_login=has_login)
        try:
            if isinstance(carrier := context.host(server).carrier, OpenSsh):
                _log_in(context, carrier)
        except PoolError as error:
            reach.refused, reach.error = isinstance(error, LoginRefused), str(error)
        return reach

    servers = side_by_side(check, (server for server in state.all(Server) if not server.retired_at), _MOST_AT_ONCE)
    return Reach(memory=context.memory.location, agent=context.agent, servers=servers)


def _log_in(context: Context, ssh: OpenSsh) -> None:
    # A master that the login itself names is how a two-factor host is meant to be reached.
    if not any(option.lower() == "controlpath" for option in ssh.route.options):
        ssh = replace(ssh, overrides=("ControlPath=none", *ssh.overrides))
    ssh.execute("true", b"", 2 * context.timeout)
