"""How one host dials another."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import PoolError
from ..context import Context
from ..hosts.connect_string import destination, login_arguments, route_arguments
from ..hosts.local import run_process
from ..hosts.ssh_files import pinned_config
from ..memory.records import Server


def address_of(context: Context, peer: Server) -> dict[str, Any]:
    """`host`, `port`, `user` and `host_keys`, for `peer_keys.ssh_command`. Other hosts lack our ssh_config."""
    login = context.login(peer)
    route = login.route
    if route.host is None:
        raise PoolError(f"{peer.name} is the controller itself, which has no SSH address for other hosts to dial")
    config = pinned_config(peer.id, route, peer.host_keys, login.jump_host_keys)
    arguments = ["-F", str(config), *route_arguments(route), *login_arguments(route), "--", destination(route)]
    output = run_process(["ssh", "-G", *arguments], timeout=60)
    if output.status:
        raise PoolError(f"ssh cannot work out the address of {peer.name}: {output.stderr.strip()}")
    settings = {name: value for name, __, value in (line.partition(" ") for line in output.stdout.splitlines())}
    for setting, obstacle in (("proxyjump", "a jump host"), ("proxycommand", "a ProxyCommand")):
        if settings.get(setting, "none") != "none":
            raise PoolError(f"{peer.name} is behind {obstacle}, so other hosts cannot dial it")
    if not peer.host_keys:
        raise PoolError(f"{peer.name} has no pinned host key; pin it with: gpupool server set {peer.name} --repin")
    return {
        "host": settings["hostname"],
        "port": int(settings["port"]),
        "user": settings["user"],
        "host_keys": peer.host_keys,
    }
