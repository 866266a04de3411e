"""Taking down a formed cluster, or forgetting an attached one."""

from __future__ import annotations

from contextlib import suppress

from ...module_utils import ray_node
from ...module_utils.errors import BY_KIND, Held, PoolError
from ..context import Context
from ..memory.records import Run
from ..memory.store import Transaction
from .nodes import handed_over, host_of, look_at, running_drivers, stop_nodes
from .records import Cluster, ClusterChange


def take_down(context: Context, name: str, force: bool = False) -> ClusterChange:
    """The claims, the logs and Ray's folders stay. A cluster that is not on record is down already."""
    cluster = context.state().first(Cluster, name=name)
    if cluster is None:
        return ClusterChange(changed=False, cluster=None, before=None)
    if cluster.agent != context.agent and not force:
        raise Held(f"the Ray cluster {name} belongs to {cluster.agent}; forcing it is possible, and audited")
    if cluster.kind != "attached" and not force and (jobs := _unfinished_jobs(context, cluster)):
        raise Held(f"the Ray cluster {name} still has jobs: {', '.join(jobs)}. Wait, cancel them, or force it")
    if cluster.kind != "attached" and force and not context.dry_run:
        with suppress(PoolError):  # They then end with their nodes.
            host_of(context, cluster).call(ray_node.cancel_jobs, handed_over(context, cluster))
    failures = [] if context.dry_run else list(stop_nodes(context, cluster.nodes).values())
    if failures and not force:
        raise BY_KIND[failures[0].kind](f"{failures[0]}. The cluster stays on record; try again, or force it")

    def edit(transaction: Transaction) -> None:
        if transaction.first(Cluster, id=cluster.id):
            action = "ray.detach" if cluster.kind == "attached" else "ray.down"
            transaction.delete(cluster, action, name=name, holder=cluster.agent, forced=force)

    context.change(edit)
    warnings = [f"{failure}. Ray may still run there, and hold its claim" for failure in failures]
    return ClusterChange(changed=True, cluster=None, before=cluster, warnings=warnings)


def _unfinished_jobs(context: Context, cluster: Cluster) -> list[str]:
    runs = context.state().all(Run)
    queued = [run.id for run in runs if run.spec and run.spec.cluster == cluster.name and run.is_queued]
    try:
        seen = look_at(context, cluster) if cluster.kind == "formed" else None
        running = running_drivers(context, cluster)
    except PoolError as error:
        raise BY_KIND[error.kind](f"{error}. So jobs may be running; try again, or force it") from error
    return list(dict.fromkeys([*queued, *running, *(seen["jobs"] if seen else [])]))
