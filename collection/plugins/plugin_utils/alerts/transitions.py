"""Firing and clearing. Each is one commit together with its messages, so that of two ticks only one does it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Literal

from ..memory.records import Hit, Run, Server, new_id
from ..memory.store import Transaction
from . import failed_backups, failed_jobs
from .conditions import READERS, Look, Reading, Readings
from .firing import AlertView, view_of
from .records import Alert, AlertRule, BackupFailure, Message, Watch
from .texts import body_of, one_line, spell_time, title_of

# A look can be this much older than its commit. A greater difference is a wrong clock, which must not silence a rule.
_OVERTAKEN_WITHIN = timedelta(minutes=10)

# From the condition, the server, the error and the job.
Advise = Callable[[str, Server | None, str | None, Run | None], list[Hit]]


class Transitions:
    def __init__(self, transaction: Transaction, now: datetime, advise: Advise) -> None:
        self._transaction, self._now, self._advise = transaction, now, advise
        self.fired: list[AlertView] = []
        self.cleared: list[AlertView] = []

    def follow(self, rule: AlertRule, looks: Sequence[Look], archive: failed_jobs.Archive) -> None:
        transaction = self._transaction
        servers = {server.id: server for server in transaction.all(Server)}
        open_alerts: dict[tuple[str, str | None], dict[str, Alert]] = {}
        for alert in transaction.all(Alert, rule_id=rule.id):
            if server := servers.get(alert.server_id or ""):
                if why := _why_unwatched(rule, alert, server):
                    self._clear(rule, alert, why, self._now)
                else:
                    open_alerts.setdefault((alert.when, server.id), {})[alert.subject] = alert
            else:  # An earlier release removed it.
                transaction.delete(alert, "alert.drop", rule=rule.name, when=alert.when)
        covered = {key: server for key, server in servers.items() if rule.covers(server)}
        for watch in rule.watches:
            for server, readings, time in self._readings(watch, covered, looks):
                self._compare(rule, watch, server, readings, time, open_alerts.get((watch.when, server.id), {}))
        for alert in transaction.all(Alert, rule_id=rule.id):
            if alert.fired_at and self._tell_firing(rule, alert):  # To a recipient that is new since.
                transaction.save(alert, "alert.queue", rule=rule.name, when=alert.when)
        if rule.watch("failed_job"):
            for run in failed_jobs.take_new(rule, transaction, archive):
                self._tell_job(rule, run, servers.get(run.server_id or ""))
            transaction.save(rule, "alert.jobs_seen", rule=rule.name)

    def _readings(
        self, watch: Watch, servers: dict[str, Server], looks: Sequence[Look]
    ) -> list[tuple[Server, Readings, datetime | None]]:
        """With the time of the look, or None for what this transaction itself has read."""
        if watch.when == "failed_backup":
            found: dict[str, list[Reading]] = {key: [] for key in servers}
            for each in self._transaction.all(BackupFailure):
                reading = Reading(each.id, "bad", failed_backups.summary_of(each), each.time, each.error)
                found.get(each.server_id, []).append(reading)
            return [(servers[key], Readings(readings, True), None) for key, readings in found.items()]
        read = READERS.get(watch.when)
        current = [look for look in looks if look.server.id in servers and servers[look.server.id].enabled]
        return [(look.server, read(watch, look), look.time) for look in current] if read else []

    def _compare(
        self,
        rule: AlertRule,
        watch: Watch,
        server: Server,
        readings: Readings,
        time: datetime | None,
        known: dict[str, Alert],
    ) -> None:
        def is_overtaken(by: datetime | None) -> bool:
            return bool(time and by and timedelta(0) < by - time < _OVERTAKEN_WITHIN)

        seen_at, subjects = time or self._now, {reading.subject for reading in readings.each}
        gone = [Reading(subject, "good") for subject in known if readings.complete and subject not in subjects]
        cleared_at = rule.cleared_at.get(server.id)
        for reading in [*readings.each, *gone]:
            alert = known.get(reading.subject)
            if is_overtaken(alert.seen_at if alert else cleared_at):
                continue
            if reading.verdict == "bad" and not (alert and alert.fired_at):
                self._start(rule, watch, server, reading, seen_at, alert)
            elif alert and (reading.verdict == "good" or (reading.verdict == "near" and not alert.fired_at)):
                self._clear(rule, alert, reading.summary, seen_at)

    def _start(
        self, rule: AlertRule, watch: Watch, server: Server, reading: Reading, time: datetime, pending: Alert | None
    ) -> None:
        since = reading.since or (pending.since if pending else time)
        is_due = not watch.hold_seconds or (time - since).total_seconds() >= watch.hold_seconds
        if not is_due and (pending or reading.since):
            return
        alert = _new_alert(rule, watch.when, server, reading.subject, reading.summary, since, time)
        alert.id = pending.id if pending else alert.id
        if is_due:
            alert.fired_at, alert.pitfalls = self._now, self._advise(watch.when, server, reading.error, None)
            self._tell_firing(rule, alert)
            self.fired.append(view_of(alert))
        action = "alert.fire" if is_due else "alert.pending"
        self._transaction.save(alert, action, rule=rule.name, when=alert.when, summary=alert.summary)

    def _clear(self, rule: AlertRule, alert: Alert, now_so: str, time: datetime) -> None:
        action = "alert.clear" if alert.fired_at else "alert.drop"
        self._transaction.delete(alert, action, rule=rule.name, when=alert.when, summary=alert.summary)
        rule.cleared_at[str(alert.server_id)] = time
        self._transaction.put(rule)
        if alert.fired_at:
            lines = [one_line(now_so), f"Was: {alert.summary}", f"From {spell_time(alert.since)} to {spell_time(time)}"]
            told = [each.id for each in rule.recipients if each.id in alert.told]
            self._queue(alert, told, "cleared", now_so or alert.summary, lines)
            self.cleared.append(view_of(alert))

    def _tell_job(self, rule: AlertRule, run: Run, server: Server | None) -> None:
        """A failure is an event, so nothing stays to be cleared."""
        ended = run.ended_at or self._now
        alert = _new_alert(rule, "failed_job", server, run.id, failed_jobs.summary_of(run), ended, self._now)
        alert.fired_at, alert.pitfalls = self._now, self._advise("failed_job", server, None, run)
        self._tell_firing(rule, alert, one_line(failed_jobs.details_of(run)))
        self._transaction.audit(alert, "alert.fire", rule=rule.name, when=alert.when, summary=alert.summary)
        self.fired.append(view_of(alert))

    def _tell_firing(self, rule: AlertRule, alert: Alert, details: str = "") -> bool:
        untold = [each.id for each in rule.recipients if each.id not in alert.told]
        self._queue(
            alert, untold, "firing", alert.summary, [alert.summary, details, f"Since {spell_time(alert.since)}"]
        )
        alert.told += untold
        return bool(untold)

    def _queue(
        self, alert: Alert, recipients: list[str], event: Literal["firing", "cleared"], headline: str, lines: list[str]
    ) -> None:
        for recipient_id in recipients:
            message = Message(
                id=new_id("message"),
                **alert.model_dump(include={"rule_id", "rule", "server_id", "server"}),
                recipient_id=recipient_id,
                event=event,
                title=title_of(event, headline),
                body=body_of(lines, alert.rule, alert.when, alert.pitfalls),
                created_at=self._now,
            )
            self._transaction.put(message)


def _why_unwatched(rule: AlertRule, alert: Alert, server: Server) -> str | None:
    if not (rule.covers(server) and rule.watch(alert.when)):
        return f"The rule no longer watches {alert.when} on {server.name}"
    if not server.enabled and alert.when != "failed_backup":
        ended = "has expired" if server.retired_at else "was shut down" if server.shut_down_at else "was disabled"
        return f"{server.name} {ended}, and is no longer watched"
    return None


def _new_alert(
    rule: AlertRule, when: str, server: Server | None, subject: str, summary: str, since: datetime, seen_at: datetime
) -> Alert:
    return Alert(
        id=new_id("alert"),
        rule_id=rule.id,
        rule=rule.name,
        when=when,
        server_id=server.id if server else None,
        server=server.name if server else None,
        subject=subject,
        summary=one_line(summary),
        since=since,
        seen_at=seen_at,
    )
