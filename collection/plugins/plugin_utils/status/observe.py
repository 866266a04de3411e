"""Looking at hosts, all at once and each within its own time limit."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, Field, ValidationError

from ...module_utils import lease_ledger, survey
from ...module_utils.errors import PoolError
from ...module_utils.gpu_variables import AMD, AMD_BY_BUS
from ..context import Context
from ..lockdown.hold import Hold
from ..memory.records import Cause, JobState, Run, Server
from ..parallel import side_by_side
from ..probe.observation import Hardware
from .protection import Guard, guard_folder

_MOST_AT_ONCE = 128
# nvidia-smi gets this share of the time limit, so that a host where it hangs still answers.
_GPU_SHARE = 2 / 3


class Lease(BaseModel):
    id: str
    agent: str
    task: str
    slots: list[str]
    whole: bool
    lapsed: bool
    job_running: bool
    remaining_seconds: float | None
    share_mib: int | None = None
    # What the other live shares of its card were promised.
    neighbours_mib: int = 0


class Ledger(BaseModel):
    """A host's lease folder."""

    time: float
    leases: list[Lease]
    ended: dict[str, str]
    problems: dict[str, str]
    used: list[str]

    def find(self, lease_id: str) -> Lease | None:
        return next((lease for lease in self.leases if lease.id == lease_id), None)


class JobStatus(BaseModel):
    state: JobState
    pid: int | None = None
    exit_code: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    engine_id: str | None = None
    reason: str | None = None
    cause: Cause | None = None


class Observation(BaseModel):
    time: datetime | None = None
    online: bool = False
    error: str | None = None
    hardware: Hardware = Field(default_factory=Hardware)
    ledger: Ledger | None = None
    # None for a job that the host does not know; a job that could not be read is left out.
    jobs: dict[str, JobStatus | None] = Field(default_factory=dict)
    guard: Guard | None = None
    lockdown: Hold | None = None
    # Of the GPUs that an earlier look saw, where this one failed.
    earlier_maker: str | None = None

    @property
    def gpu_maker(self) -> str | None:
        return next((gpu.maker for gpu in self.hardware.gpus if gpu.uuid), self.earlier_maker)

    @property
    def uuids(self) -> list[str]:
        return [gpu.uuid for gpu in self.hardware.gpus if gpu.uuid]

    @property
    def busy(self) -> list[str]:
        return [gpu.uuid for gpu in self.hardware.gpus if gpu.busy and gpu.uuid]

    @property
    def memory(self) -> dict[str, list[int]]:
        """The total and used MiB of each card that reports them."""
        return {
            gpu.uuid: [gpu.memory_total_mib, gpu.memory_used_mib]
            for gpu in self.hardware.gpus
            if gpu.uuid and gpu.memory_total_mib and gpu.memory_used_mib is not None
        }

    def blocked_by(self, lease: Lease) -> list[str]:
        # While nvidia-smi fails, nothing says which GPUs are this server's.
        present = lease.slots if self.hardware.gpu_error else self.uuids
        renamed = {slot: self._successors(slot) for slot in lease.slots if slot not in present}
        present = present + [slot for slot, successors in renamed.items() if successors]
        slots = lease_ledger.blocked(vars(lease), present, self.busy, self._used_mib(lease))
        return slots + [uuid for slot in slots for uuid in renamed.get(slot, [])]

    def shows_work(self, lease: Lease) -> bool:
        """Whether its GPUs are busy, and for a share more so than the other shares explain."""
        return lease_ledger.in_use(vars(lease), self.busy, self._used_mib(lease))

    def _successors(self, gone: str) -> list[str]:
        """The GPUs that one which is no longer listed may have become."""
        if gone.startswith(AMD):  # A card goes by its bus while its unique id is unreadable, or repeated by partitions.
            cards = (uuid for uuid in self.uuids if uuid.startswith(AMD))
            return [uuid for uuid in cards if uuid.startswith(AMD_BY_BUS) != gone.startswith(AMD_BY_BUS)]
        return [gpu.uuid for gpu in self.hardware.gpus if gpu.uuid and gpu.parent_uuid == gone]

    def _used_mib(self, lease: Lease) -> int | None:
        return next((gpu.memory_used_mib for gpu in self.hardware.gpus if gpu.uuid in lease.slots), None)


def observe(context: Context, servers: list[Server], runs: list[Run]) -> dict[str, Observation]:
    """By server id. A host that fails yields an observation that says why."""
    found = side_by_side(lambda server: _observe(context, server, runs, len(servers) > 1), servers, _MOST_AT_ONCE)
    return {server.id: observation for server, observation in zip(servers, found, strict=True)}


def last_observed(context: Context, server: Server) -> Observation:
    with suppress(ValidationError):
        return Observation.model_validate(context.memory.read_cache(_cache_name(server)))
    return Observation(error="it has not been probed yet")


def forget_lease(context: Context, server: Server, lease_id: str) -> None:
    """Or a cached status would show a released claim as someone else's."""
    seen = last_observed(context, server)
    if seen.ledger and (lease := seen.ledger.find(lease_id)):
        seen.ledger.leases.remove(lease)
        context.memory.write_cache(_cache_name(server), seen.model_dump(mode="json"))


def _observe(context: Context, server: Server, runs: list[Run], own_connection: bool) -> Observation:
    from ..probe.parse import parse_probe  # Late: a release and a cached status parse nothing.

    try:
        login = context.login(server)
    except PoolError as error:
        return Observation(error=str(error))
    workspaces = {
        run.id: str(run.workspace)
        for run in runs
        if (run.server_id, run.account) == (server.id, login.account) and run.launched and not run.has_ended
    }
    host = context.host(server, own_connection, only_looking=True).within(context.timeout)
    try:
        places = server.lease_dir, workspaces, guard_folder(login, server)
        found = host.call(survey.survey, login.data_root, context.timeout * _GPU_SHARE, *places)
        hardware = parse_probe(found["probe"])
        if found["lockdown"] is not None and hardware.gpu_error and not found["is_root"]:
            hardware.gpu_error = "it is locked down, so only root can read its GPUs"
        observation = Observation(
            time=context.now(),
            online=True,
            error=hardware.gpu_error or found.get("lease_error"),
            hardware=hardware,
            ledger=found.get("leases"),
            jobs=found["jobs"],
            guard=found["guard"],
            lockdown=found["lockdown"],
        )
    except PoolError as error:
        observation = Observation(time=context.now(), error=str(error).removeprefix(f"{server.name}: "))
    except (ValidationError, KeyError, TypeError):
        observation = Observation(time=context.now(), error="its answer could not be understood")
    if observation.error and not observation.uuids:
        observation.earlier_maker = last_observed(context, server).gpu_maker
    context.memory.write_cache(_cache_name(server), observation.model_dump(mode="json"))
    return observation


def _cache_name(server: Server) -> str:
    return f"seen-{server.id}.json"
