"""Which limits a job runs under: the lower of its own and its server's."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.errors import BadInput
from ..claims.request import ClaimRequest
from ..memory.records import Amounts, Enforcement, JobSpec, Run, Server
from ..memory.tables import Tables
from ..status.views import ServerStatus
from .records import EACH_JOB, Limit, given, limit_id
from .views import ON_HOST, Standing, standing

ON_ENGINE = Enforcement(why="Ray and Slurm keep their jobs' cgroups to themselves")


def gpu_refusals(state: Tables, request: ClaimRequest, servers: Sequence[ServerStatus]) -> dict[str, str]:
    """By name, for the servers that give no job that many."""
    if not state.rows(Limit):
        return {}
    counts = ((each, len(each.gpus) if request.whole else request.count) for each in servers)
    return {each.name: reason for each, count in counts if (reason := _gpu_refusal(state, each.id, count))}


def _gpu_refusal(state: Tables, server_id: str, count: int) -> str | None:
    most = _of_server(state, server_id).gpus
    return (
        f"it limits a job to {most} GPU(s), and this one needs {count}" if most is not None and count > most else None
    )


def limits_at_start(state: Tables, run: Run, server: Server, gpus: Sequence[str]) -> Amounts | None:
    spec, ceiling = run.spec or JobSpec(), _of_server(state, server.id)
    if refusal := _gpu_refusal(state, server.id, len(gpus) or spec.gpus or 0):
        raise BadInput(f"{server.name}: {refusal}")
    is_plain = run.engine == "plain"
    amounts = Amounts(
        ram_mib=min(filter(None, (spec.max_ram_mib, ceiling.ram_mib)), default=None),
        cores=min(filter(None, (spec.max_cores, ceiling.cores)), default=None),
        gpus=None if is_plain else ceiling.gpus,
        cards=list(gpus) if is_plain and (spec.confine_gpus or ceiling.gpus is not None) else None,
    )
    return amounts if given(amounts) else None


def standings(run: Run) -> list[Standing]:
    spec = run.spec or JobSpec()
    if run.limits is None and spec.max_ram_mib is None and spec.max_cores is None:
        return []
    amounts = run.limits or Amounts(ram_mib=spec.max_ram_mib, cores=spec.max_cores)
    unread = Enforcement(why="it is set and read back when the job starts", standby=True)
    if run.engine != "plain":
        unread = ON_ENGINE
    elif run.launched:
        unread = Enforcement(why="its host has not confirmed it")
    return [
        standing(resource, amount, (run.enforcement or {}).get(ON_HOST[resource], unread))
        for resource, amount in given(amounts).items()
    ]


def _of_server(state: Tables, server_id: str) -> Amounts:
    limit = state.first(Limit, id=limit_id(server_id, EACH_JOB))
    return limit.amounts if limit else Amounts()
