"""Which of the pool's servers is the host of an `ssh://` memory. Nothing is contacted."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import cast

from ..context import Context
from ..hosts.first_use import FirstUseSsh
from ..hosts.local import run_process
from .records import Login, Server
from .remote import RemoteFolder
from .store import Memory


def servers_holding(context: Context, servers: list[Server]) -> list[Server]:
    """The port must agree, since rented containers share an address and a key; and then the address or the key."""
    ssh = cast(RemoteFolder, context.memory.storage).link.ssh
    settings = ssh.settings()
    host, port = settings.get("hostname"), settings.get("port")
    keys = _pinned_keys(settings)

    def leads_there(server: Server, login: Login) -> bool:
        its_host, its_port = _endpoint(context, ssh, login)
        return its_port == port and (its_host == host or not keys.isdisjoint(server.host_keys))

    return [server for server in servers if any(leads_there(server, each) for each in server.logins if each.route.host)]


def known_host_keys(memory: Memory) -> list[str]:
    """What this account has pinned for the host of an `ssh://` memory."""
    return sorted(_pinned_keys(cast(RemoteFolder, memory.storage).link.ssh.settings()))


def _endpoint(context: Context, ssh: FirstUseSsh, login: Login) -> tuple[str | None, str | None]:
    route = login.route
    host = str(route.host)
    # An alias means something only to the account whose ssh_config has it.
    if login.controller == context.controller and not (route.port and ("." in host or ":" in host)):
        settings = replace(ssh, route=route, config=Path(route.config_file or ssh.config)).settings()
        return settings.get("hostname"), settings.get("port")
    return host.lower(), str(route.port or 22)


def _pinned_keys(settings: dict[str, str]) -> set[str]:
    host, port = settings.get("hostname", ""), settings.get("port")
    name = settings.get("hostkeyalias") or (host if port == "22" else f"[{host}]:{port}")
    # ssh prints the files' names unquoted; each is absolute.
    files = ("/" + path for path in f" {settings.get('userknownhostsfile', '')}".split(" /")[1:])
    lines = (line for file in files for line in run_process(["ssh-keygen", "-F", name, "-f", file]).stdout.splitlines())
    return {" ".join(line.split()[1:3]) for line in lines if not line.startswith(("#", "@"))}
