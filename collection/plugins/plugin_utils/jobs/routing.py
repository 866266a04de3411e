"""Which server and engine a job is meant for."""

from __future__ import annotations

from ...module_utils.errors import BadInput, Held
from ..claims.holding import own_active_claim
from ..context import Context
from ..memory.records import Dataset, Engine, Run, Server
from ..names import did_you_mean
from ..ray.jobs import head_of
from ..ray.records import Cluster
from .needs import spec_of
from .start import engine_settings

ANY_SERVER = "any"


def routed(context: Context, job: Run, target: str | None) -> Run:
    """`target` names a server or a Ray cluster; with None or `any` the scheduler chooses among the plain servers."""
    state, spec = context.state(), spec_of(job)
    target = None if target == ANY_SERVER and not state.first(Server, name=target) else target
    cluster = target if target and not state.first(Server, name=target) and state.first(Cluster, name=target) else None
    server = head_of(context, cluster) if cluster else context.server(target, state) if target else None
    claim = own_active_claim(context, spec.claim) if spec.claim else None
    if claim and (cluster or (server and server.id != claim.server_id)):
        raise BadInput(f"the claim {claim.id} is on {claim.server}, not on {target}")
    if claim and claim.run_id:
        raise BadInput(f"the claim {claim.id} belongs to {claim.run_id}, and ends with it")
    if claim:
        server = context.server(claim.server_id, state)
    engine: Engine = "ray" if cluster else server.engine if server else "plain"
    if engine != "slurm" and (spec.partition or spec.sbatch_options):
        raise BadInput("--partition and --sbatch are for a Slurm login node; name one as the job's server")
    if engine != "plain" and spec.confine_gpus:
        raise BadInput("--confine-gpus is for a plain server; Ray and Slurm choose a job's GPUs themselves")
    place = {"server": server and server.name, "cluster": cluster, "claim": claim and claim.id}
    job = job.model_copy(update={"spec": spec.model_copy(update=place), "engine": engine})
    if server:
        context.login(server)
        engine_settings(context, job, server)
    elif not state.first(Server, enabled=True):
        raise Held("there is no enabled server to choose from; add one with: gpupool server add")
    else:
        known = {dataset.name for dataset in state.all(Dataset)}
        for name in {*spec.datasets, *spec.models} - known:
            raise BadInput(f"no server has a dataset named {name!r}{did_you_mean(name, known)}")
    return job
