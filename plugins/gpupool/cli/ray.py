"""gpupool ray."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from gpupool import BadInput

from . import known, options
from .base import Call, command, group, print_table, warn

app = group("Ray clusters on claimed servers.")

Name = Annotated[str, Argument(help="The cluster's name.")]
Environment = Annotated[
    str | None, Option("--environment", help="The named environment that has Ray, or the folder of your own.")
]


@command(app, "up", changes=True)
def up(
    call: Call,
    name: Name,
    claims: Annotated[
        list[str],
        Argument(help="Your claims, by id, task or server. The first is the head's.", autocompletion=known.claims),
    ],
    environment: Environment = None,
    requirements: options.Requirements = None,
    packages: options.Packages = None,
    addresses: Annotated[
        list[str] | None, Option("--node-address", help="SERVER=ADDRESS, as the other nodes reach it. Repeatable.")
    ] = None,
    cpus: Annotated[int | None, Option(help="The CPUs that each node offers; all unless given.")] = None,
    object_store: Annotated[str | None, Option(help="Each node's object store: 8 (GB) or 500MiB.")] = None,
) -> None:
    """Form a cluster on the claimed GPUs. A repeat adds new claims and restarts nodes that have died."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.form import form_cluster
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.request import ClusterRequest

    by_server = {server: address for server, _, address in (each.partition("=") for each in addresses or [])}
    if not all(by_server.values()):
        raise BadInput("give --node-address as SERVER=ADDRESS")
    request = ClusterRequest(
        name, claims, environment, packages or [], requirements or [], by_server, cpus, object_store
    )
    change = form_cluster(call.context, request)
    warn(change.warnings)
    nodes = change.cluster.nodes if change.cluster else []
    where = ", ".join(f"{node.server} ({len(node.gpus)} GPU(s))" for node in nodes)
    call.show(change, f"{name} is up on {where}. Use it with: gpupool job submit {name} -- python SCRIPT")


@command(app, "attach", changes=True)
def attach(
    call: Call,
    name: Name,
    server: Annotated[str, Argument(help="The server that runs its head.", autocompletion=known.servers)],
    address: Annotated[
        str | None, Option(help="Its dashboard as that server reaches it; http://127.0.0.1:8265 unless given.")
    ] = None,
    token_file: Annotated[str | None, Option(help="The file on that server that has its token.")] = None,
    environment: Environment = None,
) -> None:
    """Send jobs to a cluster that already runs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.attach import attach_cluster

    change = attach_cluster(call.context, name, server, address, token_file, environment)
    warn(change.warnings)
    call.show(change, f"{name} is attached. Use it with: gpupool job submit {name} -- python SCRIPT")


@command(app, "down", changes=True)
def down(call: Call, name: Name, force: options.Force = False) -> None:
    """Stop the nodes that `up` started, and keep the claims. An attached cluster is only forgotten."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.down import take_down

    change = take_down(call.context, name, force)
    warn(change.warnings)
    if change.before is None:
        outcome = "is not on record"
    elif change.before.kind == "attached":
        outcome = "is forgotten, and goes on running"
    else:
        outcome = f"is down. Its claims are kept: {' '.join(node.claim_id for node in change.before.nodes)}"
    call.show(change, f"{name} {outcome}")


@command(app, "list")
def list_all(call: Call) -> None:
    """List the clusters, with their live nodes and GPUs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import list_clusters

    found = list_clusters(call.context)
    rows = (
        [each.name, each.kind, each.state, each.server, each.live_nodes, each.gpus, each.agent, each.problem]
        for each in found
    )
    call.show_table(found, ["NAME", "KIND", "STATE", "HEAD", "NODES", "GPUS", "AGENT", "PROBLEM"], rows)


@command(app, "show")
def show(call: Call, name: Name) -> None:
    """Show a cluster's nodes, its dashboard and its unfinished jobs."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.ray.listing import list_clusters

    (found,) = list_clusters(call.context, name)

    def as_text() -> None:
        facts = {
            "Ray": found.ray_version,
            "Environment": found.environment,
            "Dashboard": found.dashboard and f"{found.dashboard} on {found.server}",
            "Token file": found.token_file,
            "Jobs": ", ".join(found.jobs or []),
            "Problem": found.problem,
        }
        print_table([found.name, f"{found.state} ({found.kind}, {found.agent})"], [f for f in facts.items() if f[1]])
        states = {True: "alive", False: "dead", None: "unknown"}
        rows = (
            [
                node.server,
                node.address,
                "head" if node.is_head else "worker",
                states[node.alive],
                node.gpus,
                node.claim_id,
            ]
            for node in found.nodes
        )
        print_table(["SERVER", "ADDRESS", "ROLE", "STATE", "GPUS", "CLAIM"], rows)

    call.show(found, as_text)
