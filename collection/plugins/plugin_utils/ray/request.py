"""What a user asks of a cluster that is to be formed, and the claims that it comes to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils.errors import BadInput, Held
from ..claims.holding import own_active_claim
from ..context import Context
from ..memory.records import Claim
from ..memory.tables import Tables
from ..quantities import parse_mib
from .records import Cluster, check_cluster_name

# Ray starts with no less.
_LEAST_OBJECT_STORE_MIB = 75


@dataclass(frozen=True)
class ClusterRequest:
    """What is left out keeps the value that the cluster has."""

    name: str
    # Ids, tasks or servers of the agent's claims. The first is the head's.
    claims: Sequence[str]
    environment: str | None = None
    packages: Sequence[str] = ()
    requirements: Sequence[Path] = ()
    # Server -> the address at which the other nodes reach it.
    addresses: dict[str, str] = field(default_factory=dict)
    cpus: int | None = None
    object_store: str | float | None = None

    def settings(self) -> dict[str, str | int]:
        """The fields of `Cluster` that were given."""
        mib = parse_mib(self.object_store)
        if mib is not None and mib < _LEAST_OBJECT_STORE_MIB:
            raise BadInput(f"Ray's object store needs at least {_LEAST_OBJECT_STORE_MIB} MiB")
        if self.cpus is not None and self.cpus < 0:
            raise BadInput("the number of CPUs cannot be negative")
        given = {"environment": self.environment, "cpus": self.cpus, "object_store_mib": int(mib) if mib else None}
        return {name: value for name, value in given.items() if value is not None}


def claims_of(context: Context, request: ClusterRequest) -> list[Claim]:
    check_cluster_name(context.state(), request.name)
    claims = list({claim.id: claim for claim in (own_active_claim(context, each) for each in request.claims)}.values())
    if not claims:
        raise BadInput("a Ray cluster needs at least one claim; take one with: gpupool claim")
    for claim in claims:
        if claim.run_id:
            raise Held(f"the claim {claim.id} belongs to the run {claim.run_id}, and ends with it")
        if claim.share_mib:
            raise BadInput(f"the claim {claim.id} has part of a GPU, and Ray would hand out all of it")
    if strangers := request.addresses.keys() - {claim.server for claim in claims}:
        raise BadInput(f"there is an address for {min(strangers)}, which has none of the cluster's claims")
    return claims


def claims_among(context: Context, name: str, servers: Sequence[str], task: str | None) -> list[str]:
    """The agent's claims on these servers that the cluster could have, in their order. It keeps its head."""
    state = context.state()
    known = state.first(Cluster, name=name)
    head = known.nodes[0].claim_id if known and known.nodes else None
    taken = {node.claim_id for each in state.all(Cluster) if each.name != name for node in each.nodes}
    found = [
        claim.id
        for server in servers
        for claim in state.all(Claim, server=server, agent=context.agent, state="active", run_id=None)
        if task in (None, claim.task) and claim.id not in taken and not claim.share_mib
    ]
    return sorted(found, key=lambda claim_id: claim_id != head)


def check_fits(context: Context, state: Tables, request: ClusterRequest, claims: list[Claim]) -> Cluster | None:
    """The cluster of that name, if the request only repeats it or adds to it."""
    wanted = [claim.id for claim in claims]
    for other in state.all(Cluster):
        if other.name != request.name and (shared := {node.claim_id for node in other.nodes}.intersection(wanted)):
            raise Held(f"the claim {min(shared)} already serves the Ray cluster {other.name}")
    cluster = state.first(Cluster, name=request.name)
    if cluster is None:
        return None
    if cluster.kind == "attached" or cluster.agent != context.agent:
        how = "attached" if cluster.kind == "attached" else "formed"
        raise Held(f"the name {cluster.name} is that of a Ray cluster which {cluster.agent} has {how}")
    differences = [f"other {name}" for name, value in request.settings().items() if getattr(cluster, name) != value]
    if cluster.nodes and cluster.nodes[0].claim_id != wanted[0]:
        differences.append(f"its head under {cluster.nodes[0].claim_id} on {cluster.server}")
    for node in cluster.nodes:
        if node.claim_id not in wanted and state.first(Claim, id=node.claim_id):
            differences.append(f"a node under {node.claim_id} on {node.server}")
    if differences:
        raise Held(
            f"the Ray cluster {cluster.name} exists, with {' and '.join(differences)}. "
            f"To change that, take it down first: gpupool ray down {cluster.name}"
        )
    return cluster
