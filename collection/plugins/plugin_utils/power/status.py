"""Asking servers for their power draw, caps and fans."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils import power_sensors
from ...module_utils.errors import PoolError, Unreachable
from ..admin.root import as_root
from ..admin.targets import select_servers
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Server
from ..parallel import side_by_side
from ..status.observe import last_observed
from .readings import ServerPower, parse_readings

# The tools get this share of the time limit, so that a host where one hangs still answers.
_TOOL_SHARE = 2 / 3


def power_status(
    context: Context, names: Sequence[str] = (), tags: Sequence[str] = (), sudo: bool = False
) -> list[ServerPower]:
    """Of every enabled server unless told. Only a BMC needs root; `sudo` asks for it."""
    servers = select_servers(context, names, tags) if names or tags else context.state().all(Server, enabled=True)

    def ask(server: Server) -> ServerPower:
        try:
            host = context.host(server, own_connection=len(servers) > 1, only_looking=True).within(context.timeout)
            if sudo and context.login(server).account != "root":
                (host,) = as_root(context, [server], "reading the BMC").values()
            return read_power(context, server, host, with_bmc=True)
        except PoolError as error:
            cause = "it was shut down" if server.shut_down_at else str(error).removeprefix(f"{server.name}: ")
            return ServerPower(server=server.name, online=not isinstance(error, Unreachable), error=cause)

    return side_by_side(ask, sorted(servers, key=lambda server: server.name))


def read_power(context: Context, server: Server, host: Host, with_bmc: bool = False) -> ServerPower:
    found = parse_readings(server.name, host.call(power_sensors.read, context.timeout * _TOOL_SHARE, with_bmc))
    known = {gpu.uuid: gpu for gpu in last_observed(context, server).hardware.gpus}
    for gpu in (gpu for gpu in found.gpus if gpu.chip and gpu.uuid in known):  # sysfs has no index.
        gpu.index, gpu.name = known[gpu.uuid].index, known[gpu.uuid].name
    return found
