"""What a server's record becomes under a spec. Nothing here touches a host or the memory."""

from __future__ import annotations

import posixpath
from datetime import datetime, timedelta
from typing import Any

from ...module_utils.errors import BadInput
from ..context import Context
from ..hosts.connect_string import format_connect_string, parse_connect_string
from ..memory.records import DEFAULT_LEASE_DIR, Login, Route, Server, new_id
from ..quantities import parse_expiry
from .keys import pool_key_path
from .spec import ServerSpec

_TAKEN_AS_GIVEN = (
    "profile", "engine", "enabled", "draining", "one_job_at_a_time", "shutdown_after_evacuation", "tags",
    "hourly_price",
)  # fmt: skip


def plan_server(before: Server | None, spec: ServerSpec, now: datetime, restart_expiry: bool = False) -> Server:
    server = before.model_copy(deep=True) if before else Server(id=new_id("srv"), name=spec.name, created_at=now)
    for field in _TAKEN_AS_GIVEN:
        if (value := getattr(spec, field)) is not None:
            setattr(server, field, value)
    if spec.provider is not None:
        server.provider = None if spec.provider.lower() in ("", "none") else spec.provider
    if spec.exclude_gpus is not None:
        server.excluded_gpus = spec.exclude_gpus
    if spec.lease_dir is not None:
        server.lease_dir = posixpath.normpath(spec.lease_dir or DEFAULT_LEASE_DIR)
    if spec.expires is not None:
        expiry = parse_expiry(spec.expires)
        if not isinstance(expiry, timedelta):
            if expiry != server.expires_at:
                server.expires_at, server.expires_after_seconds = expiry, None
        elif restart_expiry or expiry.total_seconds() != server.expires_after_seconds:
            server.expires_at, server.expires_after_seconds = (
                (now + expiry).replace(microsecond=0),
                expiry.total_seconds(),
            )
    if server.retired_at:
        back = not has_expired(server, now)
        server.enabled = back and spec.enabled is not False
        server.retired_at = None if back else server.retired_at
    if server.enabled:
        server.shut_down_at = None
    if server.shutdown_after_evacuation and server.profile != "rented":
        raise BadInput(f"only a rented server is shut down after its evacuation, and {server.name} is {server.profile}")
    return server


def has_expired(server: Server, now: datetime) -> bool:
    return server.expires_at is not None and server.expires_at <= now


def plan_login(context: Context, current: Login | None, spec: ServerSpec) -> Login | None:
    """The actor's login under the spec. An empty `python` or `home` is for enrolment to find."""
    route = Route() if spec.local else parse_connect_string(spec.ssh) if spec.ssh is not None else None
    if current is None:
        if route is None:
            if spec.python or spec.data_root or spec.password or spec.password_env or spec.repin:
                raise BadInput(f"{context.agent} has no login to {spec.name}; give a connect string too")
            return None
        login = Login(agent=context.agent, controller=context.controller, route=route)
    elif route is not None and not _same_account(context, current, route):
        login = Login(agent=context.agent, controller=context.controller, route=route)
    else:
        login = current.model_copy(deep=True)
        if route is not None:
            if route.key is None and current.route.key == str(pool_key_path()):
                route.key = current.route.key
            login.route = route
    if spec.python is not None:
        python = login.resolve(spec.python) if login.home and "/" in spec.python else spec.python
        login.python = "" if python == "auto" else python
    if spec.data_root is not None:
        login.data_root = login.resolve(spec.data_root) if login.home else spec.data_root
    if spec.password_env is not None and (login.password_env or not spec.install_key):
        login.password_env = spec.password_env or None
    return login


def place_login(context: Context, server: Server, current: Login | None, login: Login, connects: bool) -> None:
    """Put the actor's changed login on the server, leaving teammates' logins theirs.

    `connects` says that a connect string was given: with a new account, key or folder, that asks for one's own login.
    """
    if login == current:
        return
    if current and _moved_for_everyone(current, login):
        old = (current.route.host, current.route.port)
        for other in server.logins:
            if (other.route.host, other.route.port) == old:
                other.route = other.route.model_copy(update={"host": login.route.host, "port": login.route.port})
        if login == current:  # It has moved with the others, and nothing else differs.
            return
    if current and current.controller == context.controller and (current.agent == context.agent or not connects):
        server.logins[server.logins.index(current)] = login
    else:
        server.logins.append(login.model_copy(update={"agent": context.agent, "controller": context.controller}))


def _moved_for_everyone(current: Login, login: Login) -> bool:
    """Whether the address changed in a way that holds for teammates too, unlike an alias or a tunnel of one's own."""
    old, new = current.route, login.route
    if not (old.host and new.host) or current.account != login.account:
        return False
    same_way = (old.config_file, old.jump, old.options) == (new.config_file, new.jump, new.options)
    public = ("." in new.host or ":" in new.host) and not new.host.startswith(("127.", "::1"))
    return same_way and (new.host == old.host or public)


def settings_of(server: Server, login: Login | None) -> dict[str, Any]:
    """The server as a declaration states it, which is also what diffs show."""
    settings: dict[str, Any] = {}
    if login:
        settings = {"ssh": format_connect_string(login.route)} if login.route.host else {"local": True}
        settings |= {"password_env": login.password_env, "python": login.python, "data_root": login.data_root}
    return settings | {
        "profile": server.profile,
        "engine": server.engine,
        "enabled": server.enabled,
        "draining": server.draining,
        "one_job_at_a_time": server.one_job_at_a_time,
        "shutdown_after_evacuation": server.shutdown_after_evacuation,
        "expires": server.expires_at.isoformat() if server.expires_at else None,
        "tags": server.tags,
        "provider": server.provider,
        "hourly_price": server.hourly_price,
        "exclude_gpus": server.excluded_gpus,
        "lease_dir": server.lease_dir,
    }


def _same_account(context: Context, current: Login, route: Route) -> bool:
    if (route.host is None) != (current.route.host is None):
        return False
    if route.user:
        return route.user in (current.route.user, current.account)
    return current.agent == context.agent or route.host == current.route.host
