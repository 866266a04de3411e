"""Granting a guest's key on servers until a time, listing the grants and revoking them."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils import access_grants
from ...module_utils.errors import BadInput, PoolError, Unreachable
from ..admin.targets import audit, select_servers
from ..context import Context
from ..hosts.openssh import ssh_for
from ..memory.records import Server
from ..names import check_name, did_you_mean
from ..parallel import side_by_side
from ..quantities import parse_expiry
from ..servers.keys import fingerprint
from .public_key import read_public_key

_LONGEST = timedelta(days=366)


class Grant(BaseModel):
    name: str
    server: str
    account: str
    fingerprint: str
    granted_by: str
    expires_at: datetime
    remaining_minutes: int
    is_expired: bool
    key: str
    ssh: str | None = Field(description="How the guest connects")
    host_keys: list[str] = Field(description="The fingerprints that the guest should be shown")

    def summary(self) -> str:
        return f"{self.account} on {self.server}: {self.name} ({self.fingerprint})"


class Grants(BaseModel):
    changed: bool = False
    grants: list[Grant] = Field(default_factory=list)
    # What a change replaced or removed.
    before: list[Grant] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def grant_access(
    context: Context,
    key: str,
    until: str | float | date | None,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    name: str | None = None,
    renew: bool = False,
) -> Grants:
    """`until` is a duration or a date. Unless `renew`, repeating a duration does not start it again."""
    public = read_public_key(key)
    name = check_name("grant's name", name or re.sub(r"[^A-Za-z0-9]+", "-", public.comment)[:40].strip("-") or "guest")
    expiry = parse_expiry(until)
    if expiry is None:
        raise BadInput("a grant needs an end: a duration such as 4h, or a date")
    end = expiry if isinstance(expiry, datetime) else context.now() + expiry
    if not timedelta(0) < end - context.now() <= _LONGEST:
        raise BadInput(f"a grant ends in the future, and within {_LONGEST.days} days")
    term = expiry.isoformat() if isinstance(expiry, datetime) else f"{expiry.total_seconds():.0f}s"
    servers, result = select_servers(context, names, tags), Grants()

    def call(server: Server, check: bool) -> dict[str, Any]:
        seconds, restarts = (end - context.now()).total_seconds(), renew and isinstance(expiry, timedelta)
        return context.host(server).call(
            access_grants.grant, name, public.text, seconds, term, context.agent, restarts, check
        )

    plans = [call(server, check=True) for server in servers]  # One that refuses stops it on all.
    for server, plan in zip(servers, plans, strict=True):
        done = plan
        if plan["changed"] and not context.dry_run:
            # First, so that no key is ever let in without a line in the audit.
            audit(context, server, "access.grant", name=name, fingerprint=fingerprint(public.text), until=end)
            done = call(server, check=False)
        result.changed |= plan["changed"]
        result.grants.append(_view(context, server, done["after"]))
        result.before += [_view(context, server, plan["before"])] if plan["before"] else []
    return result


def list_grants(context: Context, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Grants:
    """Asks the hosts, all that this login has unless told. One that does not answer gives a warning."""
    if names or tags:
        servers = select_servers(context, names, tags)
    else:
        servers = [each for each in context.state().all(Server) if context.find_login(each) and not each.retired_at]

    def ask(server: Server) -> Grants:
        try:
            found = context.host(server, own_connection=True).within(context.timeout).call(access_grants.grants)
        except PoolError as error:
            return Grants(warnings=[str(error)])
        return Grants(grants=[_view(context, server, each) for each in found])

    answers = side_by_side(ask, sorted(servers, key=lambda server: server.name))
    return Grants(
        grants=[grant for each in answers for grant in each.grants],
        warnings=[warning for each in answers for warning in each.warnings],
    )


def revoke_access(context: Context, reference: str, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Grants:
    """By name or fingerprint. Raises `Unreachable`, after revoking the rest, if a server could not be asked."""
    found = list_grants(context, names, tags)
    revoked = [each for each in found.grants if reference in (each.name, each.fingerprint)]
    for grant in revoked if not context.dry_run else []:
        server = context.server(grant.server)
        try:
            context.host(server).call(access_grants.revoke, [grant.key])
        except PoolError as error:
            found.warnings.append(str(error))
        else:
            audit(context, server, "access.revoke", name=grant.name, fingerprint=grant.fingerprint)
    if found.warnings:
        raise Unreachable(f"{reference} is revoked, but may still get in here: {'; '.join(found.warnings)}")
    hint = "" if revoked else did_you_mean(reference, {each.name for each in found.grants})
    return Grants(changed=bool(revoked), before=revoked, warnings=[f"there is no {reference!r}{hint}"] if hint else [])


def _view(context: Context, server: Server, found: dict[str, Any]) -> Grant:
    login, left = context.login(server), found["seconds_left"]
    return Grant(
        name=found["name"],
        server=server.name,
        account=login.account,
        fingerprint=fingerprint(found["key"]),
        granted_by=found["agent"],
        expires_at=(context.now() + timedelta(seconds=left)).replace(microsecond=0),
        remaining_minutes=max(0, math.ceil(left / 60)),
        is_expired=left <= 0,
        key=found["key"],
        ssh=_guest_command(context, server),
        host_keys=list(map(fingerprint, server.host_keys)),
    )


def _guest_command(context: Context, server: Server) -> str | None:
    """With the address behind an ssh_config alias, which the guest does not have."""
    login = context.login(server)
    if (ssh := ssh_for(server, login)) is None:
        return None
    settings = ssh.address()
    jump = ["-J", settings["proxyjump"]] if "proxyjump" in settings else []
    return shlex.join(["ssh", *jump, "-p", settings["port"], f"{settings['user']}@{settings['hostname']}"])
