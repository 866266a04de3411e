"""Calling a host as root: by a root login, Ansible's `become`, or sudo without a password."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils import privilege
from ...module_utils.errors import PoolError
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Server


def root_if_possible(context: Context, server: Server) -> Host | None:
    host = context.host(server)
    way = host.call(privilege.way_to_root)
    return replace(host, through_sudo=way == "sudo") if way else None


def as_root(context: Context, servers: Sequence[Server], doing: str) -> dict[str, Host]:
    """By server name. Call it before any of them is changed. `doing` starts a sentence, as in "a reboot"."""
    hosts = {server.name: root_if_possible(context, server) for server in servers}
    if lacking := [f"{context.login(each).account} on {each.name}" for each in servers if not hosts[each.name]]:
        raise PoolError(
            f"{doing} needs root, and {', '.join(lacking)} has neither that nor sudo without a password. "
            "Nothing was changed. In a playbook, `become: true` can give a password"
        )
    return {name: host for name, host in hosts.items() if host}
