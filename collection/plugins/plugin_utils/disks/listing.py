"""The recorded mounts, and how they are doing."""

from __future__ import annotations

from ...module_utils import disk_state
from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Server
from ..memory.tables import Tables
from ..parallel import side_by_side
from ..peers.room import objection
from .records import DiskMount, Health

_MOST_AT_ONCE = 128


class MountView(DiskMount, Health):
    warnings: list[str]


def list_mounts(context: Context, server_name: str | None = None) -> list[MountView]:
    state = context.state()
    only = {"server_id": context.server(server_name, state).id} if server_name else {}
    mounts = sorted(state.all(DiskMount, **only), key=lambda mount: (mount.server, mount.path))
    servers = {server.id: server for server in state.all(Server)}

    def look(mount: DiskMount) -> Health:
        try:
            if mount.server_id not in servers:
                raise PoolError(f"{mount.server} has left the pool")
            server = servers[mount.server_id]
            require_account(context, server, mount.account)
            return health_of(context, context.host(server, own_connection=True, only_looking=True), mount)
        except PoolError as error:
            return Health(state="unknown", problem=str(error))

    return [
        MountView(**dict(mount), **dict(health), warnings=peer_warnings(context, state, mount))
        for mount, health in zip(mounts, side_by_side(look, mounts, _MOST_AT_ONCE), strict=True)
    ]


def health_of(context: Context, host: Host, mount: DiskMount) -> Health:
    seen = host.within(3 * context.timeout).call(disk_state.inspect, mount.mount_point, mount.source, context.timeout)
    return Health.model_validate(seen)


def peer_warnings(context: Context, state: Tables, mount: DiskMount) -> list[str]:
    server, peer = (state.first(Server, id=each) for each in (mount.server_id, mount.peer_id))
    reason = "it has left the pool" if peer is None else server and objection(peer, server, context.now())
    return [f"the files in {mount.server}:{mount.path} are on {mount.peer}, and {reason}"] if reason else []


def recorded_mount(context: Context, state: Tables, server: Server, path: str) -> DiskMount | None:
    path = context.login(server).resolve(path)
    mounts = state.all(DiskMount, server_id=server.id)
    mount = next((each for each in mounts if path in (each.path, each.mount_point)), None)
    if mount:
        require_account(context, server, mount.account)
    return mount


def require_account(context: Context, server: Server, account: str) -> None:
    """A mount and its key belong to the accounts that made them."""
    if (own := context.login(server).account) != account:
        raise BadInput(f"that mount belongs to the account {account} on {server.name}, and yours there is {own}")
