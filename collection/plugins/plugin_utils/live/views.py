"""What the live view shows. These field names are public."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ..probe.observation import GpuProcess
from ..status.views import ClaimView, ReservationView

# `claimed` is held and not seen to work, by a claim that is not idle as a whole.
GpuState = Literal["working", "claimed", "idle", "unclaimed", "free", "reserved", "fault", "excluded", "unavailable"]


class ClaimUsage(ClaimView):
    is_idle: bool = False
    idle_since: datetime | None = Field(default=None, description="As far back as it was seen; it may be longer")
    idle_minutes: int | None = None


class GpuUsage(BaseModel):
    index: int | None
    uuid: str | None
    label: str = Field(description="Its index, or 2.1 for a slice")
    name: str | None
    model: str | None = Field(description="Its name in short")
    utilization_percent: int | None
    memory_used_mib: int | None
    memory_total_mib: int | None
    temperature_c: int | None
    fault: str | None
    processes: list[GpuProcess]
    state: GpuState
    claims: list[ClaimUsage] = Field(description="Several where it is shared by memory size")
    reservation: ReservationView | None = Field(description="The next one")
    since: datetime | None = Field(default=None, description="Of `idle` and `unclaimed`, as far back as it was seen")
    minutes: int | None = None

    @property
    def is_marked(self) -> bool:
        return self.state in ("idle", "unclaimed")

    @property
    def users(self) -> set[str]:
        return {claim.agent for claim in self.claims} | {each.owner for each in self.processes if each.owner}


class ServerUsage(BaseModel):
    name: str
    online: bool
    error: str | None
    tags: list[str]
    engine: str
    draining: bool
    lockdown: str | None = Field(description="Who locked it down, and why")
    expires_at: datetime | None
    server_remaining_minutes: int | None
    is_server_expiring_soon: bool
    cpu_cores: float | None
    load_1m: float | None
    ram_total_mib: int | None
    ram_available_mib: int | None
    disk_free_gib: float | None
    gpus: list[GpuUsage]
    claims: list[ClaimUsage]


class UserUsage(BaseModel):
    """An agent with claims, or the account that owns processes outside any. None is an owner that is unknown."""

    name: str | None
    claimed: int = 0
    working: int = 0
    idle: int = 0
    unclaimed: int = 0


class Usage(BaseModel):
    time: datetime
    servers: list[ServerUsage]
    users: list[UserUsage]
    totals: dict[GpuState, int] = Field(description="GPUs by state, on the servers that answered")
    warnings: list[str] = Field(default_factory=list)
