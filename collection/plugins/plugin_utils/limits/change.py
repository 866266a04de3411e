"""Setting and removing limits. Every server is looked at before any is changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils import limit_login, limit_users
from ...module_utils.errors import Unreachable
from ...module_utils.limit_policy import EACH_USER, Limits
from ..admin.root import as_root, root_if_possible
from ..admin.targets import confirm, select_servers
from ..context import Context
from ..hosts.bundle import as_program
from ..hosts.host import Host
from ..memory.records import Amounts, Enforcement, Server
from ..memory.store import Transaction
from ..status.report import pool_status
from ..status.views import ServerStatus
from .amounts import spell
from .harm import cuts_of, spare_login
from .listing import each_job_rows
from .records import EACH_JOB, Limit, for_host, given, limit_id, limits_on, users_for_host
from .request import Wish
from .survey import Survey, read_survey, user_rows
from .views import LABELS, LimitsResult, LimitView

_PLANNED = Enforcement(why="it would be set up and read back", standby=True)


@dataclass
class _Plan:
    server: Server
    status: ServerStatus
    subject: str
    before: Limit | None
    # All of the server's limits, as they will be.
    limits: dict[str, Limit]
    survey: Survey = field(default_factory=Survey)
    # Set where the host is to be changed.
    root: Host | None = None

    @property
    def after(self) -> Limit | None:
        return self.limits.get(self.subject)

    @property
    def wanted(self) -> dict[str, Any]:
        return for_host(self.after.amounts) if self.after else {}

    @property
    def changes_host(self) -> bool:
        return bool(self.root) and self.survey.installed.get(self.subject, {}) != self.wanted

    @property
    def host_policy(self) -> Limits:
        return self.survey.installed | {self.subject: self.wanted}

    def cuts(self) -> list[str]:
        return cuts_of(self.status, self.survey, self.host_policy) if self.changes_host else []


def set_limit(
    context: Context,
    subject: str,
    wish: Wish,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    yes: bool = False,
    force: bool = False,
) -> LimitsResult:
    """Where it cannot be enforced it is recorded and watched, and a warning says so."""
    wish.check(subject)
    servers = select_servers(context, names, tags)
    return _change(context, servers, subject, lambda old, status: wish.applied_to(old, subject, status), yes, force)


def remove_limit(
    context: Context,
    subject: str,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    yes: bool = False,
    force: bool = False,
) -> LimitsResult:
    """A named user falls back to the limit for each user, which may be lower."""
    return _change(context, select_servers(context, names, tags), subject, lambda *_: Amounts(), yes, force)


def _change(
    context: Context,
    servers: list[Server],
    subject: str,
    amend: Callable[[Amounts, ServerStatus], Amounts],
    yes: bool,
    force: bool,
) -> LimitsResult:
    statuses = {each.id: each for each in pool_status(context, [server.name for server in servers]).servers}
    silent = [f"{each.name}: {each.error}" for each in statuses.values() if not each.online]
    if silent and subject != EACH_JOB:
        raise Unreachable(f"nothing was changed, since not every server answers. {'; '.join(silent)}")
    plans = [_plan(context, server, statuses[server.id], subject, amend) for server in servers]
    result = LimitsResult()
    if cuts := [(plan.server, cut) for plan in plans for cut in plan.cuts()]:
        doing = f"cut {' and '.join(cut for __, cut in cuts)}, which can kill or break their processes, on"
        confirm(context, list({server.id: server for server, __ in cuts}.values()), doing, yes, force)
        result.warnings += [f"this cuts {cut}" for __, cut in cuts]
    for plan in plans:
        result.changed |= plan.changes_host or plan.before != plan.after
        result.before += _line(plan.before)
        result.after += _line(plan.after)
        result.limits += _carry_out(context, plan, forced=force and bool(cuts))
    advisory = (f"{each.server}: {LABELS[each.resource]}" for each in result.limits if each.mode == "advisory")
    result.warnings += [f"{each} is only watched by tick, and not enforced" for each in dict.fromkeys(advisory)]
    return result


def _plan(
    context: Context,
    server: Server,
    status: ServerStatus,
    subject: str,
    amend: Callable[[Amounts, ServerStatus], Amounts],
) -> _Plan:
    limits = limits_on(context.state(), server.id)
    plan = _Plan(server, status, subject, limits.pop(subject, None), limits)
    amounts = amend(plan.before.amounts if plan.before else Amounts(), status)
    if given(amounts):
        place = {"id": limit_id(server.id, subject), "server_id": server.id, "server": server.name, "subject": subject}
        limits[subject] = Limit.model_validate({**dict(plan.before or {}), **place, "amounts": amounts})
    if subject == EACH_JOB:
        return plan
    root = root_if_possible(context, server)
    host = root or context.host(server)
    if plan.after and subject != EACH_USER:
        host.call(limit_users.check_account, subject)
    plan.survey = read_survey(server.name, host.call(limit_users.survey, users_for_host(limits)))
    if subject in plan.survey.installed:
        plan.root = root or as_root(context, [server], "changing a limit that the host enforces")[server.name]
    elif plan.wanted and not plan.survey.obstacle:
        plan.root = root
    elif not plan.wanted and plan.before and plan.before.installed:
        plan.root = root  # A removal that was cut off may have left the hook, cgroups or drop-ins.
    if plan.changes_host:
        spare_login(server.name, context.login(server).account, plan.survey, plan.host_policy)
    if plan.after:
        plan.after.installed = bool(plan.root and plan.wanted)
    return plan


def _carry_out(context: Context, plan: _Plan, forced: bool) -> list[LimitView]:
    """The memory never knows of less than the host enforces: it gains a limit first, and loses one last."""

    def edit(transaction: Transaction) -> None:
        details = {"subject": plan.subject, **({"forced": True} if forced else {})}
        if plan.after and (plan.after != plan.before or plan.changes_host):
            transaction.put(plan.after)
            transaction.audit(plan.after, "limit.set", **details, **given(plan.after.amounts))
        elif plan.before and not plan.after:
            transaction.delete(plan.before, "limit.remove", **details)
        elif plan.changes_host:
            transaction.audit(plan.server, "limit.remove", **details)

    survey = plan.survey
    if plan.after:
        context.change(edit)
    if plan.root and not context.dry_run:
        arguments = plan.subject, plan.wanted, as_program(limit_login.on_login), users_for_host(plan.limits)
        survey = read_survey(plan.server.name, plan.root.call(limit_users.change, *arguments))
    elif plan.changes_host:
        for verdicts in [survey.each_user, *(user.verdicts for user in survey.users)]:
            verdicts.update(dict.fromkeys(plan.wanted, _PLANNED))
    if not plan.after:
        context.change(edit)
        return []
    if plan.subject == EACH_JOB:
        return each_job_rows(context, plan.status, plan.after)
    rows = user_rows(plan.status, plan.limits, survey)
    return [
        each for each in rows if each.user == plan.subject or (plan.subject, each.scope) == (EACH_USER, "each_user")
    ]


def _line(limit: Limit | None) -> list[str]:
    if limit is None:
        return []
    whom = {EACH_USER: "each user", EACH_JOB: "each job"}.get(limit.subject, limit.subject)
    amounts = (
        ", ".join(each) or "no GPU" if isinstance(each, list) else spell(name, each)
        for name, each in given(limit.amounts).items()
    )
    return [f"{limit.server}: {whom}: {', '.join(amounts)}"]
