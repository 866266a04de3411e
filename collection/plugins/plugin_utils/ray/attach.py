"""Attaching a cluster that someone else runs. Nothing of it is changed."""

from __future__ import annotations

import re

from ...module_utils import ray_node, ray_survey
from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..jobs.own_environment import find_environment
from ..memory.records import Server, new_id
from ..memory.store import Transaction
from .records import Cluster, ClusterChange, check_cluster_name

_USUAL_ADDRESS = "http://127.0.0.1:8265"
_ADDRESS = re.compile(
    r"https?://([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:(?P<port>[0-9]{1,5}))?(/[\w./~-]*)?", re.I | re.A
)


def attach_cluster(
    context: Context,
    name: str,
    server_name: str,
    address: str | None = None,
    token_file: str | None = None,
    environment: str | None = None,
) -> ClusterChange:
    """`address` and `token_file` are as the server sees them. What is left out keeps its recorded value."""
    check_cluster_name(context.state(), name)
    if address and not ((parts := _ADDRESS.fullmatch(address)) and int(parts["port"] or 0) < 65536):
        raise BadInput(f"give the address of Ray's dashboard, without credentials, such as {_USUAL_ADDRESS}")
    server = context.server(server_name)
    login = context.login(server)
    before = _replaceable(context, context.state().first(Cluster, name=name))
    blank = Cluster(
        id=before.id if before else new_id("ray"),
        name=name,
        agent=context.agent,
        created_at=context.now(),
        kind="attached",
        server_id=server.id,
        server=server.name,
        account=login.account,
        dashboard=_USUAL_ADDRESS,
    )
    given = {"dashboard": address, "token_file": token_file and login.resolve(token_file), "environment": environment}
    cluster = before if before and (before.server_id, before.account) == (server.id, login.account) else blank
    cluster = cluster.model_copy(update={key: value for key, value in given.items() if value})
    cluster = cluster.model_copy(update=context.host(server).call(ray_survey.examine, cluster.api))
    warnings = _driver_warnings(context, server, cluster)

    def edit(transaction: Transaction) -> None:
        if transaction.first(Cluster, name=name) != before:
            raise Held(f"another process is changing the Ray cluster {name}; try again")
        transaction.save(cluster, "ray.attach", name=name, address=cluster.dashboard)

    context.change(edit)
    return ClusterChange(changed=cluster != before, cluster=cluster, before=before, warnings=warnings)


def _replaceable(context: Context, known: Cluster | None) -> Cluster | None:
    if known and (known.kind != "attached" or known.agent != context.agent):
        raise Held(f"{known.agent} already has a Ray cluster named {known.name}, on {known.server}")
    return known


def _driver_warnings(context: Context, server: Server, cluster: Cluster) -> list[str]:
    """Not an error, since each job may name an environment of its own."""
    python = find_environment(context, server, cluster.environment).python
    found = context.host(server).call(ray_node.version, python)
    if found == cluster.ray_version:
        return []
    return [
        f"the cluster runs Ray {cluster.ray_version}, and jobs would use {python}, which has "
        f"{f'Ray {found}' if found else 'no Ray'}; name the cluster's own environment with --environment"
    ]
