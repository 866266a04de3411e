"""Forming a cluster on claims. A repeat starts only the nodes that are new or have died."""

from __future__ import annotations

from ...module_utils import ray_node
from ...module_utils.errors import Held, PoolError
from ..context import Context
from ..memory.records import Claim, new_id
from ..memory.store import Transaction
from .nodes import (
    Installation,
    check_alike,
    host_of,
    install,
    look_at,
    plan_node,
    running_drivers,
    start_node,
    stop_nodes,
    wait_until_joined,
)
from .records import Cluster, ClusterChange, Node
from .request import ClusterRequest, check_fits, claims_of


def form_cluster(context: Context, request: ClusterRequest) -> ClusterChange:
    settings = request.settings()
    claims = claims_of(context, request)
    before = check_fits(context, context.state(), request, claims)
    alive = _alive(context, before, claims)
    if before and not alive and (jobs := running_drivers(context, before)):
        raise Held(f"the head of {before.name} must be restarted, and still runs {', '.join(jobs)}. Wait, or cancel")
    installations = _install(context, request, claims, before, bool(alive))
    nodes: list[Node] = []
    for claim in claims:
        head = nodes[0] if nodes else None
        nodes.append(alive.get(claim.id) or plan_node(context, request, claim, head, claims[1:]))
    first = installations[0]
    blank = {"id": new_id("ray"), "name": request.name, "agent": context.agent, "created_at": context.now()}
    cluster = Cluster.model_validate(
        (before.model_dump() if before else blank)
        | {"environment": first.name}
        | settings
        | nodes[0].model_dump(include={"server_id", "server", "account"})
        | {"nodes": nodes, "ray_version": first.ray_version, "kind": before.kind if before and alive else "forming"}
    )
    # Each node of a forming that was cut off may or may not have started.
    new = [node for node in nodes if node.claim_id not in alive or cluster.kind == "forming"]
    if not context.dry_run:
        stop_nodes(context, [node for node in (before.nodes if before else []) if node not in nodes])
        _record(context, request, claims, before, cluster)
        cluster = _bring_up(context, cluster, new, installations)
    environments = [each.environment for each in installations]
    return ClusterChange(
        changed=bool(new) or cluster != before or any(each.changed for each in environments),
        cluster=cluster.model_copy(update={"kind": "formed"}),
        before=before,
        started=[node.server for node in new],
        warnings=list(dict.fromkeys(warning for each in environments for warning in each.warnings)),
    )


def _alive(context: Context, cluster: Cluster | None, claims: list[Claim]) -> dict[str, Node]:
    """By claim. No node outlives its head."""
    if cluster is None:
        return {}
    wanted = {claim.id for claim in claims}
    if cluster.kind == "formed":
        # `ray start` lives on after someone has ended Ray's processes with TERM, so Ray is asked too.
        seen = look_at(context, cluster)
        wanted &= {each["name"] for each in seen["nodes"]} if seen else set()
    alive = {
        node.claim_id: node
        for node in cluster.nodes
        if node.claim_id in wanted and not host_of(context, node).call(ray_node.has_ended, node.folder)
    }
    return alive if claims[0].id in alive else {}


def _install(
    context: Context, request: ClusterRequest, claims: list[Claim], before: Cluster | None, is_running: bool
) -> list[Installation]:
    named = request.environment or (before.environment if before else None)
    running = before.ray_version if before and is_running else None
    head = install(context, context.server(claims[0].server_id), request, named, running)
    found = [head]
    for claim in claims[1:]:
        found.append(install(context, context.server(claim.server_id), request, named, head.ray_version))
        check_alike(head, found[-1], claims[0].server, claim.server)
    return found


def _record(
    context: Context, request: ClusterRequest, claims: list[Claim], before: Cluster | None, cluster: Cluster
) -> None:
    def edit(transaction: Transaction) -> None:
        if check_fits(context, transaction, request, claims) != before:
            raise Held(f"another process is changing the Ray cluster {cluster.name}; try again")
        transaction.save(cluster, "ray.form", name=cluster.name, claims=[claim.id for claim in claims])

    context.change(edit)


def _bring_up(context: Context, cluster: Cluster, new: list[Node], installations: list[Installation]) -> Cluster:
    """Starting a node that runs changes nothing, and for the head it is how the token is learnt."""
    (head, first), *workers = zip(cluster.nodes, installations, strict=True)
    try:
        context.report(f"Starting Ray on {head.server}")
        joining = start_node(context, cluster, head, first.environment, None)
        reach = {"dashboard": f"http://127.0.0.1:{joining['dashboard']}", "token_file": joining["token_file"]}
        cluster = cluster.model_copy(update=reach)
        wait_until_joined(context, cluster, [head])
        for node, installation in workers:
            context.report(f"Starting Ray on {node.server}")
            start_node(context, cluster, node, installation.environment, joining)
        wait_until_joined(context, cluster, cluster.nodes)
    except (PoolError, KeyboardInterrupt) as error:
        outcome = _undo(context, cluster, new)
        if isinstance(error, PoolError):
            error.args = (f"{error}\n{outcome}",)
        raise
    formed = cluster.model_copy(update={"kind": "formed"})

    def edit(transaction: Transaction) -> bool:
        if current := transaction.first(Cluster, id=formed.id):
            transaction.save(formed.model_copy(update={"nodes": current.nodes}), "ray.up", name=formed.name)
        return current is not None

    if not context.change(edit):
        stop_nodes(context, formed.nodes)
        raise Held(f"the Ray cluster {formed.name} was taken down while it was being formed")
    return formed


def _undo(context: Context, cluster: Cluster, new: list[Node]) -> str:
    """A node that could not be stopped stays on record, for `ray down`."""
    failures = stop_nodes(context, new)
    left = [node for node in cluster.nodes if node not in new or node.folder in failures]

    def edit(transaction: Transaction) -> None:
        if current := transaction.first(Cluster, id=cluster.id):
            write = transaction.save if left else transaction.delete
            write(current.model_copy(update={"nodes": left}), "ray.undo", name=cluster.name)

    context.change(edit)
    if failures:
        return f"Ray may still run on {', '.join(node.server for node in left)}; see: gpupool ray down {cluster.name}"
    return "The nodes that this started were taken down again, and the claims are kept."
