"""A Ray cluster: one that was formed on claims, or an existing one that was attached."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput
from ..memory.records import Record, Server, Stored
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_name, did_you_mean


class Node(Stored):
    server_id: str
    server: str
    account: str
    claim_id: str
    gpus: list[str]
    # As the other nodes reach it.
    address: str
    # Has its logs, its supervisor's state and the token.
    folder: str


class Cluster(Record):
    document = "state"
    table = "ray_clusters"

    name: str
    agent: str
    created_at: datetime
    # It is on record as forming before any node is started, so that a crash leaves nothing unknown.
    kind: Literal["forming", "formed", "attached"]
    # The head, and the account there that can read the token.
    server_id: str
    server: str
    account: str
    # These two are as the head sees them.
    dashboard: str | None = None
    token_file: str | None = None
    # A named environment, or the folder of one; None is the login's usual Python.
    environment: str | None = None
    ray_version: str | None = None
    # The head comes first. An attached cluster has none on record.
    nodes: list[Node] = Field(default_factory=list)
    cpus: int | None = None
    object_store_mib: int | None = None

    @property
    def api(self) -> dict[str, str | None]:
        """How code on the head reaches the dashboard."""
        return {"address": self.dashboard, "token_file": self.token_file}


class ClusterChange(BaseModel, defer_build=True):
    changed: bool
    # None once it is down or forgotten.
    cluster: Cluster | None
    before: Cluster | None
    # The servers on which a node was started.
    started: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def check_cluster_name(state: Tables, name: str) -> None:
    if state.first(Server, name=check_name("cluster name", name)):
        raise BadInput(f"{name} is a server's name, so jobs sent to it would not reach the cluster; choose another")


def get_cluster(state: Tables, name: str) -> Cluster:
    cluster = state.first(Cluster, name=name)
    if cluster is None:
        hint = did_you_mean(name, (each.name for each in state.all(Cluster)))
        raise BadInput(f"there is no Ray cluster named {name!r}{hint}")
    return cluster


def forget_server(transaction: Transaction, server: Server) -> None:
    """A cluster goes with its head, whose loss also ends the other nodes."""
    for cluster in transaction.all(Cluster):
        if cluster.server_id == server.id:
            transaction.delete(cluster, "ray.forget", name=cluster.name)
        else:
            left = [node for node in cluster.nodes if node.server_id != server.id]
            transaction.save(cluster.model_copy(update={"nodes": left}), "ray.forget_node", node=server.name)
