"""What a report says. These field names are public, and None is unknown."""

from __future__ import annotations

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

Grouping = Literal["agent", "server", "week", "day", "agent-week", "server-week"]


class Usage(BaseModel):
    """The figures from `available_gpu_hours` on are of servers, so agents' rows have none."""

    name: str
    start: date | None = Field(default=None, description="The day, or the Monday of the week")
    claimed_gpu_hours: float
    sampled_gpu_hours: float = Field(description="Of the claimed ones, those that samples cover")
    used_gpu_hours: float | None = Field(description="Of the sampled ones, those in which the GPU worked")
    used_percent: float | None = Field(description="Used, of sampled")
    coverage_percent: float | None = Field(description="What samples cover of the available hours, else of the claimed")
    cost: float | None = Field(description="Of the claims")
    idle_cost: float | None = Field(description="Of the sampled claimed hours without work")
    is_price_missing: bool = Field(description="Some of the time has no price, so the amounts are too low")
    trend_percent: float | None = Field(default=None, description="The change in claimed hours, week on week")
    available_gpu_hours: float | None = None
    unclaimed_used_gpu_hours: float | None = None
    paid: float | None = Field(default=None, description="For the servers' time in the pool")
    unused_cost: float | None = Field(default=None, description="Of the sampled hours without work, claimed or not")


class Report(BaseModel):
    start: datetime
    end: datetime
    total: Usage
    agents: list[Usage]
    servers: list[Usage]
    weeks: list[Usage]
    days: list[Usage]
    agent_weeks: list[Usage]
    server_weeks: list[Usage]
    warnings: list[str]

    def by(self, grouping: Grouping) -> list[Usage]:
        rows: list[Usage] = getattr(self, grouping.replace("-", "_") + "s")
        return rows

    def period(self) -> str:
        return f"{self.start:%Y-%m-%d %H:%M} to {self.end:%Y-%m-%d %H:%M} UTC"
