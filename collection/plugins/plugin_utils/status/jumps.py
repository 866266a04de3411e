"""The ssh command that reaches a server through another machine."""

from __future__ import annotations

import shlex

from ..context import Context
from ..hosts.openssh import ssh_for
from ..memory.records import Route, Server
from ..proxies.tunnel import is_loopback
from .observe import last_observed
from .views import ServerStatus

_JUMP_TAG = "jump"


class Jumps:
    """The servers that answered last and need no password, as jump hosts: those tagged `jump` first."""

    def __init__(self, context: Context) -> None:
        self._routes: dict[str, Route] = {}
        self._hosts: list[tuple[str, str]] = []
        for server in sorted(context.state().all(Server), key=lambda each: (_JUMP_TAG not in each.tags, each.name)):
            login = context.find_login(server)
            if login and (ssh := ssh_for(server, login, proxies=context.proxies())):
                self._routes[server.id] = login.route
                if server.enabled and not login.password_env and last_observed(context, server).online:
                    self._hosts.append((server.id, ssh.interactive_command()))

    def command(self, server: ServerStatus) -> str | None:
        route = self._routes.get(server.id)
        if not (route and server.ssh_command):
            return None
        if route.jump or "proxycommand" in route.options:
            return server.ssh_command
        # A loopback address means another machine there.
        is_here = is_loopback(str(route.host))
        usable = (
            command
            for each, command in self._hosts
            if each != server.id and is_loopback(str(self._routes[each].host)) == is_here
        )
        jump = next(usable, None)
        return jump and _through(jump, server.ssh_command)


def _through(jump_ssh_command: str, ssh_command: str) -> str:
    """Not -J, which would use neither the jump host's key nor its pinned host key."""
    program, *jump = shlex.split(jump_ssh_command.replace("%", "%%"))
    proxy = shlex.join([program, "-W", "[%h]:%p", *jump])
    return shlex.join([program, "-o", f"ProxyCommand={proxy}", *shlex.split(ssh_command)[1:]])
