"""How one host dials another."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import PoolError
from ..context import Context
from ..hosts.openssh import ssh_for
from ..memory.records import Server


def address_of(context: Context, peer: Server) -> dict[str, Any]:
    """`host`, `port`, `user` and `host_keys`, for `peer_keys.ssh_command`. Other hosts lack our ssh_config."""
    ssh = ssh_for(peer, context.login(peer))
    if ssh is None:
        raise PoolError(f"{peer.name} is the controller itself, which has no SSH address for other hosts to dial")
    settings = ssh.address()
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
