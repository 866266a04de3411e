"""Quotas as they are stored, and the limits that they put on one agent."""

from __future__ import annotations

from datetime import timedelta
from typing import Literal, NamedTuple

from pydantic import Field

from ..memory.records import Record, Server
from ..memory.store import Transaction
from ..memory.tables import Tables

EACH_AGENT = "*"

Limit = Literal["max_gpus", "max_duration_seconds"]
LIMITS: tuple[Limit, ...] = ("max_gpus", "max_duration_seconds")


class Quota(Record):
    """What one agent may hold, on one server or, without one, in the whole pool."""

    document = "state"
    table = "quotas"

    agent: str = EACH_AGENT
    server_id: str | None = None
    server: str | None = None
    max_gpus: int | None = None
    max_duration_seconds: float | None = None
    # The limits from which a named agent is exempt. Any other that it lacks is the default's.
    lifted: list[Limit] = Field(default_factory=list)


class Limits(NamedTuple):
    server: str | None
    gpus: int | None
    duration: timedelta | None

    @property
    def where(self) -> str:
        return f"on {self.server}" if self.server else "in the pool"


def limits_of(state: Tables, agent: str) -> dict[str | None, Limits]:
    """By server id, with None for the pool. A claim must keep to both its server's and the pool's."""
    rows = (row for row in state.rows(Quota) if row.get("agent") in (agent, EACH_AGENT))
    limits: dict[str | None, Limits] = {}
    for quota in sorted((state.checked(Quota, row) for row in rows), key=lambda quota: quota.agent != EACH_AGENT):
        __, gpus, duration = limits.get(quota.server_id) or Limits(None, None, None)
        if quota.max_gpus is not None or "max_gpus" in quota.lifted:
            gpus = quota.max_gpus
        if quota.max_duration_seconds or "max_duration_seconds" in quota.lifted:
            duration = timedelta(seconds=quota.max_duration_seconds) if quota.max_duration_seconds else None
        limits[quota.server_id] = Limits(quota.server, gpus, duration)
    return limits


def forget_server(transaction: Transaction, server: Server) -> None:
    for quota in transaction.all(Quota, server_id=server.id):
        transaction.delete(quota, "quota.remove", holder=quota.agent)
