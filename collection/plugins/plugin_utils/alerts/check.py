"""Checking the rules and sending what is due: a step of each tick, and a command of its own."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel, Field, computed_field

from ..context import Context
from ..memory.records import Hit, Run, Server
from ..memory.store import Transaction
from ..status.report import pool_status
from ..status.views import ServerStatus
from ..timers.result import TickResult
from .advice import Adviser
from .delivery import Delivery, deliver
from .failed_backups import note_tick
from .failed_jobs import read_archive
from .firing import AlertView, firing_alerts
from .looks import looks_at, observation_of
from .recipients import sweep_saved
from .records import AlertRule
from .transitions import Transitions


class Checked(BaseModel):
    fired: list[AlertView] = Field(default_factory=list)
    cleared: list[AlertView] = Field(default_factory=list)
    firing: list[AlertView] = Field(default_factory=list, description="All that fire after this check")
    deliveries: list[Delivery] = Field(default_factory=list, description="What this check tried to send")
    warnings: list[str] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def changed(self) -> bool:
        return bool(self.fired or self.cleared or any(each.delivered for each in self.deliveries))

    def news(self) -> list[str]:
        return [
            *(f"alert {each.rule} fired: {each.summary}" for each in self.fired),
            *(f"alert {each.rule} cleared: {each.summary}" for each in self.cleared),
            *(f"alert {each.rule} sent to {each.to}: {each.title}" for each in self.deliveries if each.delivered),
        ]


def check_alerts(context: Context, servers: Sequence[ServerStatus], result: TickResult) -> None:
    sweep_saved(context)
    if context.state().rows(AlertRule):
        checked = _check(context, servers, result)
        result.alerts += checked.news()
        result.warnings += checked.warnings


def check_now(context: Context, names: Sequence[str] = ()) -> Checked:
    """Looks at the named servers or all, as `status` does. Nothing else of a tick is done."""
    state = context.state()
    context.memory.require_current()
    sweep_saved(context)
    servers = [context.server(name, state) for name in names] or state.all(Server)
    if not (rules := state.all(AlertRule)):
        return Checked(warnings=["there is no alert rule; add one with: gpupool alert add"])
    watched = [server for server in servers if server.enabled and any(rule.covers(server) for rule in rules)]
    seen = [server.name for server in watched if _can_try(context, server)]
    checked = _check(context, pool_status(context, seen).servers if seen else [], None)
    checked.warnings += [
        f"{each.name} was not looked at, for want of a login" for each in watched if each.name not in seen
    ]
    checked.firing = firing_alerts(context)
    return checked


def _can_try(context: Context, server: Server) -> bool:
    login = context.find_login(server)
    return login is not None and not login.lacks_password


def _check(context: Context, statuses: Sequence[ServerStatus], tick: TickResult | None) -> Checked:
    state, checked = context.state(), Checked()
    rules = state.all(AlertRule)
    looks = looks_at(context, state, statuses, checked.warnings)
    archive = read_archive(context) if any(rule.watch("failed_job") for rule in rules) else {}
    protections: dict[str, Sequence[str] | None] = {}
    for look in looks if any(rule.watch("failed_backup") for rule in rules) else []:
        if look.status.online:
            seen = observation_of(context, look)
            protections[look.server.id] = None if seen is None else seen.guard.failures if seen.guard else []
    asked: dict[tuple[str | None, ...], tuple[str, Server | None, str | None, Run | None]] = {}
    advice: dict[tuple[str | None, ...], list[Hit]] = {}

    def advise(when: str, server: Server | None, error: str | None, run: Run | None) -> list[Hit]:
        key = when, server.id if server else None, run.id if run else error
        asked[key] = when, server, error, run
        return advice.get(key, [])

    def edit(transaction: Transaction) -> tuple[Transitions, bool]:
        note_tick(transaction, context, tick, protections)
        transitions = Transitions(transaction, context.now(), advise)
        for rule in transaction.all(AlertRule):
            transitions.follow(rule, looks, archive)
        return transitions, bool(transaction.lines)

    # A rehearsal finds what will fire, since its advice may need a host and a transaction must not wait for one.
    __, is_news = context.memory.change("state", context.stamp(), edit, commit=False)
    if is_news:
        adviser = Adviser(context)
        for key, (when, server, error, run) in asked.items():
            advice[key] = adviser.on_job(run, server) if run else adviser.on_condition(when, server, error)
        transitions = context.change(edit)[0]
        checked.fired, checked.cleared = transitions.fired, transitions.cleared
    if not context.dry_run:
        checked.deliveries = deliver(context, checked.warnings)
    return checked
