"""What the pool shows of itself. These field names are public."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils.lease_slots import MOST_SHARES
from ..knowledge.views import NoteView, PitfallView
from ..lockdown.hold import Hold
from ..memory.records import Dataset, JobState, Profile
from ..probe.observation import Gpu
from .protection import ProtectionState


class GpuView(Gpu):
    claim_id: str | None = None
    excluded: bool = False
    free: bool = False
    shareable_mib: int = Field(default=0, description="What a claim by memory size could still get of it")
    shares: list[str] = Field(default_factory=list, description="The ids of the claims that share it by memory size")

    def memory_beside(self, shares_mib: list[int]) -> int:
        """What is neither promised to these shares nor measured as used. Unknown is not free."""
        if self.memory_total_mib is None or self.memory_used_mib is None or len(shares_mib) >= MOST_SHARES:
            return 0
        return max(0, self.memory_total_mib - max(sum(shares_mib), self.memory_used_mib))


class ClaimView(BaseModel):
    id: str
    server: str
    agent: str
    task: str
    gpus: list[str]
    whole: bool
    share_mib: int | None = Field(default=None, description="Set where it holds only this much of its GPU's memory")
    task_remaining_minutes: int | None
    is_task_expired: bool
    server_remaining_minutes: int | None
    expires_at: datetime | None
    workspace: str | None = None
    run_id: str | None = None
    external: bool = Field(default=False, description="Known from the host alone: it was made in another memory")
    missing_gpus: list[str] = Field(default_factory=list, description="Those of `gpus` that its server no longer has")

    def loss(self) -> str:
        gone = ", ".join(self.missing_gpus)
        return f"{self.server} no longer has {gone}, as when MIG slices are recut; release {self.id} and claim again"


class ReservationView(BaseModel):
    id: str
    server: str
    agent: str
    task: str
    gpus: list[str]
    whole: bool
    starts_at: datetime
    ends_at: datetime


class OpenRun(BaseModel):
    """A job that is running, or whose output is not saved yet."""

    id: str
    name: str
    agent: str
    state: JobState
    exit_code: int | None
    pid: int | None
    workspace: str | None
    collect_command: str


class ServerStatus(BaseModel):
    name: str
    id: str
    enabled: bool
    online: bool
    error: str | None
    observed_at: datetime | None
    profile: Profile
    tags: list[str]
    provider: str | None
    hourly_price: float | None
    expires_at: datetime | None
    server_remaining_minutes: int | None
    is_server_expiring_soon: bool
    retired_at: datetime | None = None
    engine: str = "plain"
    draining: bool = False
    one_job_at_a_time: bool = False
    lockdown: Hold | None = Field(default=None, description="Set while it is locked down")
    protection: ProtectionState | None = None
    ssh: str | None
    ssh_command: str | None
    python: str | None
    data_root: str | None
    driver_version: str | None
    gpu_maker: str | None = Field(default=None, description="nvidia, amd or apple; while it is down, as last seen")
    cpu_cores: float | None
    load_1m: float | None
    ram_total_mib: int | None
    ram_available_mib: int | None
    disk_total_gib: float | None
    disk_free_gib: float | None
    free_gpus: int
    gpus: list[GpuView]
    claims: list[ClaimView]
    reservations: list[ReservationView] = Field(default_factory=list)
    runs: list[OpenRun]
    datasets: list[Dataset]
    pitfalls: list[PitfallView]
    notes: list[NoteView]


class PoolStatus(BaseModel):
    time: datetime
    servers: list[ServerStatus]
    warnings: list[str] = Field(default_factory=list)

    def query(self, expression: str) -> Any:
        from .filters import evaluate

        return evaluate(expression, self.model_dump(mode="json"))
