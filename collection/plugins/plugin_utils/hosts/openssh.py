"""The OpenSSH carrier: multiplexed, with the user's agent, keys and ssh_config."""

from __future__ import annotations

import math
import os
import random
import re
import shlex
import subprocess
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ...module_utils.errors import PoolError, Unreachable
from .. import service
from ..memory.records import Login, Route, Server
from ..proxies.detour import Detour
from ..proxies.ways import CLOSED, NO_WAY
from .connect_string import destination, format_connect_string, login_arguments, route_arguments
from .host import Carrier, Output
from .local import LocalCarrier, run_process
from .ssh_files import HOST_KEY_ALIAS, password_variables, pinned_config, pinned_keys, proxied_config

_SSH_FAILED = 255
# What a crowded sshd (MaxStartups) or a master that is just closing does to a new session.
_TURNED_AWAY = re.compile(r"kex_exchange_identification|Connection (reset|closed) by|mux_client_|Broken pipe")
_PERSONAL_OPTIONS = ("identitiesonly", "identityagent", "controlpath")
_ATTEMPTS = 5
_SETTINGS_KEPT_SECONDS = 60


class LoginRefused(Unreachable):
    def __init__(self, message: str, offers_password: bool) -> None:
        super().__init__(message)
        self.offers_password = offers_password


@dataclass(frozen=True)
class OpenSsh:
    name: str
    route: Route
    config: Path
    connect_timeout: float
    password: str | None = None
    password_env: str | None = None
    overrides: tuple[str, ...] = ()
    # The route may then be one that the memory does not have yet.
    enrolling: bool = False
    # Set where `config` falls back on the pool's proxies.
    detour: Detour | None = None

    def pin_arguments(self) -> list[str]:
        return ["-F", str(self.config), "-o", f"HostKeyAlias={HOST_KEY_ALIAS}", *route_arguments(self.route)]

    def settings(self) -> dict[str, str]:
        """What ssh makes of the route and the user's ssh_config. It connects to nothing."""
        return _settings_in(run_process(self._settings_command()))

    def address(self) -> dict[str, str]:
        """`settings`, for a caller that cannot do without `hostname`, `port` and `user`."""
        output = LocalCarrier(self.name).execute(shlex.join(self._settings_command()), b"", 60)
        if output.status:
            raise PoolError(f"ssh cannot work out the address of {self.name}: {last_words(output.stderr)}")
        return _settings_in(output)

    def plan_detour(self, proxies: Path | None) -> Detour | None:
        """None without proxies, and for a route that names its own way."""
        if proxies is None or self.route.jump or "proxycommand" in self.route.options:
            return None
        settings = _recent_settings(self._settings_command(), time.monotonic() // _SETTINGS_KEPT_SECONDS)
        return Detour.of(settings, self.config, proxies)

    def interactive_command(self) -> str:
        return shlex.join(["ssh", *self.pin_arguments(), *login_arguments(self.route), destination(self.route)])

    def batch_command(self) -> list[str]:
        """The ssh command without its destination."""
        options = [
            *self.overrides,
            f"ConnectTimeout={math.ceil(self.connect_timeout)}",
            "ClearAllForwardings=yes",
            "ForwardX11=no",
            "LogLevel=ERROR",
            *(["BatchMode=no", "NumberOfPasswordPrompts=1"] if self._password() else ["BatchMode=yes"]),
        ]
        flags = [word for option in options for word in ("-o", option)]
        return ["ssh", "-T", *flags, *self.pin_arguments(), *login_arguments(self.route)]

    def terminal_command(self, command: str) -> list[str]:
        """ssh with a terminal on the host. Of -T and -tt, the later one counts."""
        return [*self.batch_command(), "-tt", "--", destination(self.route), command]

    def variables(self) -> dict[str, str]:
        password = self._password()
        # ssh starts a ProxyCommand with the account's shell, which for a service may be nologin.
        shell = {"SHELL": "/bin/sh"} if self.detour else {}
        return shell | (password_variables(password) if password else {})

    def execute(self, command: str, stdin: bytes, timeout: float | None) -> Output:
        argv = [*self.batch_command(), "--", destination(self.route), command]
        started = time.monotonic()
        for attempt in range(1, _ATTEMPTS + 1):
            remaining = timeout and max(0.1, timeout - (time.monotonic() - started))
            try:
                output = run_process(argv, stdin, remaining, self.variables())
            except subprocess.TimeoutExpired as error:
                if self.detour and self.detour.last_proxy():
                    self.detour.choose_again()  # The proxy may be what hangs.
                raise Unreachable(f"{self.name}: no answer within {timeout:g} s") from error
            if output.status != _SSH_FAILED:
                return output
            if attempt == _ATTEMPTS or not self._worth_repeating(output.stderr):
                break
            time.sleep(random.uniform(0.1, 0.3) * attempt)
        raise self._explain(output.stderr)

    def _worth_repeating(self, stderr: str) -> bool:
        if self.detour and NO_WAY in stderr:
            why = self.detour.last_failure()
            return why.startswith((f"direct: {CLOSED}", "direct: Connection reset")) and "timed out" not in why
        # A shared connection whose proxy dies ends without a word, and the next one takes another.
        return bool(_TURNED_AWAY.search(stderr) or (self.detour and not stderr.strip() and self.detour.last_proxy()))

    def _settings_command(self) -> tuple[str, ...]:
        return "ssh", "-G", *self.pin_arguments(), *login_arguments(self.route), "--", destination(self.route)

    def _password(self) -> str | None:
        return self.password or os.environ.get(self.password_env or "")

    def _explain(self, stderr: str) -> Unreachable:
        if self.detour and NO_WAY in stderr:
            place = f"{self.detour.host} port {self.detour.port}"
            return Unreachable(f"{self.name}: no way leads to {place} ({self.detour.last_failure()})")
        if "Host key verification failed" in stderr:
            address = f" --ssh {shlex.quote(format_connect_string(self.route))}" if self.enrolling else ""
            return Unreachable(
                f"{self.name}: its host key is not the one pinned at enrolment, so the connection was refused. "
                f"If the machine was rebuilt, trust the new key with: gpupool server set {self.name}{address} --repin"
            )
        said = last_words(stderr).replace(HOST_KEY_ALIAS, str(self.route.host))
        if "Permission denied" not in stderr and "Too many authentication failures" not in stderr:
            return Unreachable(f"{self.name}: {said or 'the connection was closed'}")
        if self._password():
            remedy = "The password was not accepted."
        elif self.password_env:
            remedy = f"Set {self.password_env} to its password."
        elif service.name():
            remedy = "Give the service a key that this account accepts: AWX's machine credential, or Semaphore's key."
        elif self.route.options.get("controlpath") or "keyboard-interactive" in stderr:
            remedy = (
                "For a password, use --ask-password or --password-env. For two-factor login, open a master with "
                "`ssh -fNM -S SOCKET ...` and have -S SOCKET in the connect string."
            )
        else:
            remedy = "Name a key with -i in the connect string, or use --ask-password or --password-env."
        return LoginRefused(f"{self.name}: {said} {remedy}", offers_password="password" in stderr)


def last_words(stderr: str) -> str:
    return " ".join(stderr.strip().splitlines()[-2:])[-400:]


def _settings_in(output: Output) -> dict[str, str]:
    return dict(line.partition(" ")[::2] for line in output.stdout.splitlines())


@lru_cache(4096)
def _recent_settings(command: tuple[str, ...], period: float) -> dict[str, str]:
    return _settings_in(run_process(command))


def carrier_for(server: Server, login: Login, connect_timeout: float, proxies: Path | None = None) -> Carrier:
    return ssh_for(server, login, connect_timeout, proxies) or LocalCarrier(server.name)


def ssh_for(server: Server, login: Login, connect_timeout: float = 15, proxies: Path | None = None) -> OpenSsh | None:
    """None for the controller's own machine. `proxies` is from `Context.proxies`."""
    if login.route.host is None:
        return None
    route = route_here(login)
    config = pinned_config(server.id, route, server.host_keys, login.jump_host_keys)
    ssh = OpenSsh(server.name, route, config, connect_timeout, password_env=login.password_env)
    if detour := ssh.plan_detour(proxies):
        known_hosts = pinned_keys(server.host_keys, login.jump_host_keys)
        config = proxied_config(route, known_hosts, detour.command(connect_timeout), detour.sockets)
        return replace(ssh, config=config, detour=detour)
    return ssh


def route_here(login: Login) -> Route:
    """A service has its key in an ssh agent, and not the user name, files and sockets of whoever enrolled the login."""
    route = login.route
    if not service.name():
        return route
    files = {"key": route.key, "config_file": route.config_file}
    missing = {field: None for field, path in files.items() if path and not os.access(path, os.R_OK)}
    options = {name: value for name, value in route.options.items() if name not in _PERSONAL_OPTIONS}
    return route.model_copy(update={**missing, "options": options, "user": route.user or login.account or None})
