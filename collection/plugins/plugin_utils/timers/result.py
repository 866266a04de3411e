"""What a tick reports. These field names are public."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel, Field, computed_field

from ...module_utils.errors import PoolError
from ..memory.records import Backup
from ..status.views import ClaimView


class Stopped(BaseModel):
    id: str
    server: str
    claim_id: str
    agent: str
    pids: list[int] = Field(default_factory=list)
    killed: bool = Field(default=False, description="Some process outlasted the grace period")


class Dispatch(BaseModel):
    id: str
    server: str | None
    agent: str
    reason: str | None = None


class Failure(BaseModel):
    server: str
    step: str
    error: str

    def summary(self) -> str:
        return f"{self.server}: {self.step}: {self.error.removeprefix(f'{self.server}: ')}"


class TickResult(BaseModel):
    time: datetime
    backups: list[Backup] = Field(default_factory=list, description="Made or indexed by this pass")
    started: list[Dispatch] = Field(default_factory=list, description="Jobs that left their queue")
    given_up: list[Dispatch] = Field(default_factory=list, description="Waiting jobs that will never start")
    stopped: list[Stopped] = Field(default_factory=list)
    closed: list[str] = Field(default_factory=list, description="Runs that have left the live state")
    released: list[ClaimView] = Field(default_factory=list)
    claimed: list[ClaimView] = Field(default_factory=list, description="Reservations whose start has come")
    shut_down: list[str] = Field(default_factory=list, description="Servers that were shut down after their evacuation")
    retired: list[str] = Field(default_factory=list)
    deferred: list[str] = Field(default_factory=list, description="Servers on which another tick is at work")
    alerts: list[str] = Field(default_factory=list, description="A line for each that fired, cleared or was sent")
    warnings: list[str] = Field(default_factory=list)
    failures: list[Failure] = Field(default_factory=list, description="Each leaves work at risk")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def changed(self) -> bool:
        return bool(self.actions())

    def actions(self) -> list[str]:
        return [
            *(f"{each.server}: started {each.id} of {each.agent}" for each in self.started),
            *(f"gave up {each.id} of {each.agent}: {each.reason}" for each in self.given_up),
            *(f"{each.server}: stopped {each.id} of {each.agent}" for each in self.stopped),
            *(f"{each.server}: saved {each.id} ({each.scope}) to {each.address}" for each in self.backups),
            *(f"closed the run {each}" for each in self.closed),
            *(f"{each.server}: released {each.id}, {each.task!r} of {each.agent}" for each in self.released),
            *(f"{each.server}: claimed {each.id}, {each.task!r}, for {each.agent}" for each in self.claimed),
            *(f"{each}: shut down" for each in self.shut_down),
            *(f"{each}: retired" for each in self.retired),
            *self.alerts,
        ]

    def add(self, other: TickResult) -> None:
        for field, items in other:
            if isinstance(items, list):
                getattr(self, field).extend(items)

    def saved(self, *backups: Backup | None) -> None:
        """A copy that was there already is no news."""
        for backup in filter(None, backups):
            self.warnings += getattr(backup, "warnings", [])
            if getattr(backup, "changed", True) and all(each.id != backup.id for each in self.backups):
                self.backups.append(backup)

    def fail(self, server: str, step: str, error: str) -> None:
        self.failures.append(Failure(server=server, step=step, error=error))

    @contextmanager
    def attempt(self, server: str, step: str) -> Iterator[None]:
        """Whatever goes wrong in one step, the next may still save something."""
        try:
            yield
        except Exception as error:
            self.fail(server, step, cause_of(error))


def cause_of(error: Exception) -> str:
    """Only our own errors explain themselves without their type."""
    return str(error) if isinstance(error, PoolError) else repr(error)
