"""What a probe saw on a host. None always means unknown, never zero."""

from __future__ import annotations

from pydantic import BaseModel, Field

from ...module_utils.gpu_variables import AMD, APPLE, cuda_name


class GpuProcess(BaseModel):
    pid: int | None = Field(default=None, description="As the driver gives it; from a container, often not a local one")
    name: str
    memory_mib: int | None = None
    owner: str | None = Field(default=None, description="Known only where the PID is shown to be a local process")


class Gpu(BaseModel):
    index: int | None = None
    uuid: str | None = None
    name: str | None = None
    memory_total_mib: int | None = None
    memory_used_mib: int | None = None
    utilization_percent: int | None = None
    temperature_c: int | None = None
    processes: list[GpuProcess] = Field(default_factory=list)
    fault: str | None = Field(default=None, description="Why nothing may be placed on this card")
    busy: bool = Field(default=True, description="In use, or not known to be free")
    parent_uuid: str | None = Field(default=None, description="Set on a MIG slice: its card, whose `index` it has")
    slice_index: int | None = Field(default=None, description="A MIG slice's number within its card")
    runtime_index: int | None = Field(default=None, description="An AMD card's place in ROCR_VISIBLE_DEVICES")

    @property
    def label(self) -> str:
        """How people point at it: 2, or 2.1 for a slice."""
        card = "?" if self.index is None else str(self.index)
        return card if self.slice_index is None else f"{card}.{self.slice_index}"

    @property
    def maker(self) -> str:
        """By its id, since drivers often leave the maker out of the name."""
        uuid = self.uuid or ""
        return "amd" if uuid.startswith(AMD) else "apple" if uuid.startswith(APPLE) else "nvidia"

    @property
    def references(self) -> set[str]:
        """What names it in a list of GPUs. A card's index or UUID stands for all its slices."""
        return {
            each
            for each in (self.uuid, cuda_name(self.uuid or ""), self.parent_uuid, str(self.index), self.label)
            if each
        }


class Hardware(BaseModel):
    gpus: list[Gpu] = Field(default_factory=list)
    gpu_error: str | None = Field(default=None, description="Why `gpus` may be incomplete")
    driver_version: str | None = None
    cpu_cores: float | None = None
    load_1m: float | None = None
    ram_total_mib: int | None = None
    ram_available_mib: int | None = None
    disk_total_gib: float | None = None
    disk_free_gib: float | None = None
