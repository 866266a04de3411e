"""Rules, what fires under them, and the messages that are not delivered yet."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import Field

from ..memory.records import Hit, Record, Server, Stored
from ..memory.store import Transaction
from ..status.filters import Filter


class Recipient(Stored):
    """A reference to an Apprise URL, which is a secret and never in the memory."""

    id: str
    kind: Literal["saved", "variable", "file"]
    # The URL's scheme, the variable's name or the file's path.
    reference: str

    @property
    def shown(self) -> str:
        if self.kind == "saved":
            return f"{self.reference}://***{self.id[:6]}"
        return f"${self.reference}" if self.kind == "variable" else self.reference


class Watch(Stored):
    """One condition of a rule."""

    when: str
    threshold: float | None = None
    unit: Literal["celsius", "mib", "percent", "minutes"] | None = None
    hold_seconds: float = 0


class AlertRule(Record):
    document = "state"
    table = "alert_rules"

    name: str
    agent: str
    watches: list[Watch]
    recipients: list[Recipient]
    # Names by id. With neither these nor tags, it is for the whole pool.
    servers: dict[str, str] = Field(default_factory=dict)
    tags: list[str] = Field(default_factory=list)
    # By server id, the time of the look that last cleared something. An older look fires nothing.
    cleared_at: dict[str, datetime] = Field(default_factory=dict)
    # Which failed jobs are dealt with: those that ended before this time, so many archived ones of each state, and
    # these that are not archived yet.
    jobs_since: datetime | None = None
    jobs_archived: dict[str, int] = Field(default_factory=dict)
    jobs_open: list[str] = Field(default_factory=list)

    def covers(self, server: Server) -> bool:
        return server.id in self.servers if self.servers else Filter(tags=tuple(self.tags)).admits_record(server)

    def watch(self, when: str) -> Watch | None:
        return next((each for each in self.watches if each.when == when), None)


class Alert(Record):
    """A condition that holds for one subject, such as a GPU or a claim. It fires once its hold time has passed."""

    document = "state"
    table = "alerts"

    rule_id: str
    rule: str
    when: str
    server_id: str | None
    server: str | None
    subject: str
    summary: str
    since: datetime
    # The time of the look that last changed it. An older look does not clear it.
    seen_at: datetime
    fired_at: datetime | None = None
    pitfalls: list[Hit] = Field(default_factory=list)
    # The ids of the recipients for which its message was queued.
    told: list[str] = Field(default_factory=list)


class Message(Record):
    """For one recipient, whose messages go out in the order of the table."""

    document = "state"
    table = "alert_messages"

    rule_id: str
    rule: str
    recipient_id: str
    server_id: str | None
    server: str | None
    event: Literal["firing", "cleared"]
    title: str
    body: str
    created_at: datetime
    attempts: int = 0
    tried_at: datetime | None = None
    # Whoever set `tried_at` has not said yet how it went.
    sending: bool = False
    error: str | None = None


class BackupFailure(Record):
    """Kept while a rule watches for it, since the next tick may not be the one that saw it."""

    document = "state"
    table = "backup_failures"

    server_id: str
    server: str
    source: Literal["workspace", "tick", "protection"]
    # The workspace, or the account whose tick or protecting process failed.
    place: str
    run_id: str | None = None
    error: str
    time: datetime


def forget_rule(transaction: Transaction, rule: AlertRule) -> None:
    for kind in (Alert, Message):
        for record in transaction.all(kind, rule_id=rule.id):
            transaction.remove(record)
    transaction.delete(rule, "alert.remove", name=rule.name)
    forget_unwatched_failures(transaction)


def forget_unwatched_failures(transaction: Transaction) -> None:
    for failure in transaction.all(BackupFailure):
        server = transaction.first(Server, id=failure.server_id)
        if not (server and watches_backups(transaction.all(AlertRule), server)):
            transaction.delete(failure, "backup.failure_end")


def watches_backups(rules: list[AlertRule], server: Server) -> bool:
    return any(rule.watch("failed_backup") and rule.covers(server) for rule in rules)


def forget_server(transaction: Transaction, server: Server) -> None:
    """Part of the server's removal, which is what the audit log shows."""
    for kind in (Alert, Message, BackupFailure):
        for record in transaction.all(kind, server_id=server.id):
            transaction.remove(record)
    for rule in transaction.all(AlertRule):
        if list(rule.servers) == [server.id]:  # With no server left it would be for the whole pool.
            forget_rule(transaction, rule)
        else:
            rule.servers.pop(server.id, None)
            rule.cleared_at.pop(server.id, None)
            transaction.put(rule)
