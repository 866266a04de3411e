"""What the controller decides about a job on Ray."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import BadInput, Held, PoolError
from ..context import Context
from ..memory.records import JobSpec, Run, Server
from .records import Cluster, get_cluster

_IMPOSSIBLE = {
    "interactive": "Ray's Jobs API gives a job no terminal, so it cannot be interactive",
    "share_mib": "a job on Ray cannot share a GPU by memory size; ask for part of one with num_gpus in its tasks",
    "whole": "a job on Ray cannot have a whole server; give --gpus for its driver, and num_gpus in its tasks",
    **dict.fromkeys(
        ("gpu_model", "min_gpu_memory_mib", "min_ram_mib", "min_cores", "min_disk_mib", "tags"),
        "a job on Ray runs on the cluster's claims, so --gpu-model, --tag and the --min options cannot choose for it",
    ),
    "partition": "partitions are Slurm's; a job on Ray has none",
    "sbatch_options": "sbatch options are Slurm's; a job on Ray has none",
}


def head_of(context: Context, cluster_name: str) -> Server:
    """A formed cluster runs on its owner's claims. An attached one serves whoever has the account on its head."""
    state = context.state()
    cluster = get_cluster(state, cluster_name)
    if cluster.kind != "attached" and cluster.agent != context.agent:
        raise Held(f"the Ray cluster {cluster.name} runs on claims of {cluster.agent}, and you are {context.agent}")
    if cluster.kind == "forming":
        raise Held(f"the Ray cluster {cluster.name} is still being formed; if that was cut off, repeat gpupool ray up")
    server = context.server(cluster.server_id, state)
    if (account := context.login(server).account) != cluster.account:
        raise Held(
            f"the Ray cluster {cluster.name} is reached through the account {cluster.account} on {server.name}, "
            f"and yours is {account}"
        )
    return server


def default_environment(context: Context, cluster_name: str) -> str | None:
    """The environment whose Python has the cluster's Ray; None is the login's usual one."""
    return get_cluster(context.state(), cluster_name).environment


def settings(context: Context, run: Run, server: Server) -> dict[str, Any]:
    spec = run.spec or JobSpec()
    for option, reason in _IMPOSSIBLE.items():
        if getattr(spec, option):
            raise BadInput(reason)
    cluster = get_cluster(context.state(), str(spec.cluster))
    gpus = spec.gpus or 0
    if cluster.nodes and gpus > len(cluster.nodes[0].gpus):
        raise BadInput(
            f"the job's driver runs on {server.name}, where the cluster has {len(cluster.nodes[0].gpus)} GPU(s), "
            f"and cannot reserve {gpus}. Its tasks ask Ray for their own GPUs, on any node"
        )
    return {**cluster.api, "cluster": cluster.name, "gpus": gpus}


def end_tasks(context: Context, run: Run, grace: float) -> list[str]:
    """After a cancel, ends what the job's tasks left on each node of a formed cluster. Returns warnings."""
    # Late, since every submission loads this file.
    from ...module_utils import ray_node
    from .nodes import host_of

    cluster = context.state().first(Cluster, name=run.spec and run.spec.cluster, server_id=run.server_id)
    warnings = []
    for node in cluster.nodes if cluster and not context.dry_run else []:
        try:
            host_of(context, node).within(grace + 60).call(ray_node.end_tasks, node.folder, run.id, grace)
        except PoolError as error:
            warnings.append(f"{error}. Processes that its tasks started may remain there")
    return warnings
