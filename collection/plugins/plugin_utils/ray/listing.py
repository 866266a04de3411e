"""The clusters on record, with what their heads say now."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel

from ...module_utils.errors import PoolError
from ..context import Context
from ..parallel import side_by_side
from .nodes import look_at
from .records import Cluster, Node, get_cluster

_State = Literal["up", "degraded", "down", "forming", "unknown"]


class NodeView(BaseModel):
    # The server, claim and GPU UUIDs are known only of nodes that gpupool started.
    server: str | None = None
    claim_id: str | None = None
    gpu_uuids: list[str] | None = None
    address: str
    is_head: bool
    # None when the head does not answer.
    alive: bool | None
    gpus: int
    cpus: float | None = None


class ClusterView(BaseModel):
    name: str
    agent: str
    kind: str
    state: _State
    problem: str | None
    server: str
    dashboard: str | None
    token_file: str | None
    environment: str | None
    ray_version: str | None
    live_nodes: int | None
    # Of the live nodes.
    gpus: int | None
    nodes: list[NodeView]
    jobs: list[str] | None


def list_clusters(context: Context, name: str | None = None) -> list[ClusterView]:
    state = context.state()
    clusters = (
        [get_cluster(state, name)] if name is not None else sorted(state.all(Cluster), key=lambda each: each.name)
    )
    return side_by_side(lambda cluster: _view(context, cluster), clusters)


def _view(context: Context, cluster: Cluster) -> ClusterView:
    seen, problem = None, None
    if cluster.kind != "forming":
        try:
            seen = look_at(context, cluster) or {"nodes": [], "jobs": []}
        except PoolError as error:
            problem = str(error)
    live = seen["nodes"] if seen else []
    by_name = {each["name"]: each for each in live}
    nodes = [_own_node(cluster, node, by_name.get(node.claim_id), seen is not None) for node in cluster.nodes]
    own = {node.claim_id for node in cluster.nodes}
    nodes += [NodeView(**each, alive=True) for each in live if each["name"] not in own]
    if dead := [str(node.server) for node in nodes if node.alive is False]:
        problem = f"Ray is not running on {', '.join(dead)}; gpupool ray up starts it again"
    elif seen and not live:
        problem = f"no Ray dashboard listens at {cluster.dashboard} on {cluster.server}"
    health: _State = "unknown" if seen is None else "down" if not live else "degraded" if dead else "up"
    return ClusterView(
        **cluster.model_dump(include=set(ClusterView.model_fields) - {"nodes"}),
        state="forming" if cluster.kind == "forming" else health,
        problem=problem,
        live_nodes=len(live) if seen else None,
        gpus=sum(each["gpus"] for each in live) if seen else None,
        nodes=nodes,
        jobs=seen["jobs"] if seen else None,
    )


def _own_node(cluster: Cluster, node: Node, live: dict[str, Any] | None, answered: bool) -> NodeView:
    return NodeView(
        **node.model_dump(include={"server", "claim_id", "address"}),
        gpu_uuids=node.gpus,
        is_head=node is cluster.nodes[0],
        alive=live is not None if answered else None,
        gpus=live["gpus"] if live else len(node.gpus),
        cpus=live["cpus"] if live else None,
    )
