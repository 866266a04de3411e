"""Making one server ready for Ray, and starting and stopping its node."""

from __future__ import annotations

import posixpath
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from packaging.version import Version

from ...module_utils import ray_api, ray_network, ray_node, ray_survey
from ...module_utils.env_layout import DEFAULT, MAIN
from ...module_utils.errors import BadInput, Held, PoolError
from ..context import Context
from ..environments.models import Environment, EnvironmentRequest
from ..hosts.host import Host
from ..jobs.own_environment import own_environment
from ..memory.records import Claim, Run, Server, new_id
from ..peers.address import address_of
from ..workspaces.environment import prepare_environment
from .records import Cluster, Node
from .request import ClusterRequest

# An older Ray ignores the token, and runs the code of anyone who reaches its ports.
_OLDEST_RAY = "2.52"
_JOIN_SECONDS = 300
_STOP_SECONDS = 120


@dataclass(frozen=True)
class Installation:
    environment: Environment
    # None in a dry run that would have installed it.
    ray_version: str | None

    @property
    def name(self) -> str | None:
        return None if self.environment.name in (MAIN, DEFAULT) else self.environment.name


def install(
    context: Context, server: Server, request: ClusterRequest, named: str | None, version: str | None
) -> Installation:
    """`named` is a named environment or a folder; `version` is the Ray that the head has."""
    if named and "/" in named:
        if request.packages or request.requirements:
            raise BadInput(f"{named} is an environment of your own, into which gpupool installs nothing")
        environment = own_environment(context, server, named)
    else:
        packages = [f"ray[default]=={version}" if version else f"ray[default]>={_OLDEST_RAY}", *request.packages]
        wanted = EnvironmentRequest(packages=packages, requirements=list(request.requirements), name=named)
        environment = prepare_environment(context, server.name, wanted)
    if context.dry_run and environment.changed:
        return Installation(environment, None)
    found = context.host(server).call(ray_node.version, environment.python)
    if found is None:
        raise BadInput(f"{server.name}: {environment.python} has no Ray; install ray[default] there")
    if Version(found) < Version(_OLDEST_RAY):
        raise BadInput(
            f"{server.name}: {environment.python} has Ray {found}, which has no token authentication; "
            f"a cluster needs {_OLDEST_RAY} or later"
        )
    return Installation(environment, found)


def check_alike(head: Installation, other: Installation, head_name: str, name: str) -> None:
    """Ray refuses a node whose Ray or Python differs, down to the patch level."""
    pairs = {
        "Ray": (head.ray_version, other.ray_version),
        "Python": (head.environment.versions.python, other.environment.versions.python),
    }
    for what, (wanted, found) in pairs.items():
        if wanted and found and wanted != found:
            raise BadInput(
                f"{name} has {what} {found} and the head, {head_name}, has {wanted}; Ray needs them equal. "
                "Make the same environment on both, and name it with --environment"
            )


def plan_node(context: Context, request: ClusterRequest, claim: Claim, head: Node | None, others: list[Claim]) -> Node:
    server = context.server(claim.server_id)
    login = context.login(server)
    dialled = None if head else _dialled(context, claim)
    towards = [head.address] if head else [host for other in others if (host := _dialled(context, other))]
    address = context.host(server).call(ray_network.own_address, request.addresses.get(server.name), dialled, towards)
    return Node(
        server_id=server.id,
        server=server.name,
        account=login.account,
        claim_id=claim.id,
        gpus=claim.gpus,
        address=address,
        folder=posixpath.join(login.data_root, ".gpupool", "ray", new_id(request.name)),
    )


def host_of(context: Context, placed: Node | Cluster) -> Host:
    """Never over a face's connection, since Ansible prints what passes through it and the token does."""
    server = context.server(placed.server_id)
    if (account := context.login(server).account) != placed.account:
        raise Held(f"that Ray belongs to the account {placed.account} on {server.name}, and yours is {account}")
    return context.host(server, own_connection=True)


def look_at(context: Context, cluster: Cluster) -> dict[str, Any] | None:
    """Its live `nodes` and unfinished `jobs`; None if its head is not running."""
    head = host_of(context, cluster)
    # By then the dashboard's port may be another program's.
    if any(head.call(ray_node.has_ended, node.folder) for node in cluster.nodes[:1]):
        return None
    return head.call(ray_survey.look, cluster.api)


def handed_over(context: Context, cluster: Cluster) -> list[tuple[str, str]]:
    """The workspace and id of each job on record that the cluster was given and that is not known to have ended."""
    # An older one is that of another cluster, which had the same name.
    runs = (
        run for run in context.state().all(Run, server_id=cluster.server_id) if run.created_at >= cluster.created_at
    )
    return [
        (run.workspace, run.id)
        for run in runs
        if run.spec and run.spec.cluster == cluster.name and run.workspace and run.launched and not run.has_ended
    ]


def running_drivers(context: Context, cluster: Cluster) -> list[str]:
    jobs = handed_over(context, cluster)
    return host_of(context, cluster).call(ray_node.running_among, jobs) if jobs else []


def start_node(
    context: Context, cluster: Cluster, node: Node, environment: Environment, head: dict[str, Any] | None
) -> dict[str, Any]:
    server = context.server(node.server_id)
    job = {
        **environment.model_dump(include={"python", "bin", "use_lock", "variables"}),
        **node.model_dump(include={"claim_id", "gpus"}),
        "workspace": node.folder,
        "lease_dir": server.lease_dir,
        "data_root": context.login(server).data_root,
    }
    sizes = cluster.model_dump(include={"cpus", "object_store_mib"})
    return host_of(context, node).call(ray_node.start, job, node.model_dump() | sizes, head)


def wait_until_joined(context: Context, cluster: Cluster, nodes: list[Node]) -> None:
    deadline = time.monotonic() + _JOIN_SECONDS
    head = host_of(context, cluster)
    while True:
        with suppress(PoolError):  # The dashboard comes up last.
            joined = {each["name"] for each in head.call(ray_api.nodes, cluster.api)}
            nodes = [node for node in nodes if node.claim_id not in joined]
        if not nodes:
            return
        for node in nodes:
            host_of(context, node).call(ray_node.check_running, node.folder)
        if time.monotonic() > deadline:
            words = host_of(context, nodes[0]).call(ray_node.last_words, nodes[0].folder)
            raise PoolError(f"{nodes[0].server}: Ray did not come up within {_JOIN_SECONDS} s. {words}")
        time.sleep(1)


def stop_nodes(context: Context, nodes: list[Node]) -> dict[str, PoolError]:
    """The head goes last. Returns, by folder, why any could not be stopped."""
    failures = {}
    for node in reversed(nodes):
        context.report(f"Stopping Ray on {node.server}")
        try:
            host_of(context, node).within(_STOP_SECONDS).call(ray_node.stop, node.folder)
        except PoolError as error:
            failures[node.folder] = error
    return failures


def _dialled(context: Context, claim: Claim) -> str | None:
    with suppress(PoolError):  # A server behind a jump host is left to its routing table.
        return str(address_of(context, context.server(claim.server_id))["host"])
    return None
