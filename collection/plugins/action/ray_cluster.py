"""The action behind gpupool.core.ray_cluster."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    FLAG,
    RAW,
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    fields_of,
)
from ..plugin_utils.context import Context
from ..plugin_utils.ray.attach import attach_cluster
from ..plugin_utils.ray.down import take_down
from ..plugin_utils.ray.form import form_cluster
from ..plugin_utils.ray.records import Cluster
from ..plugin_utils.ray.request import ClusterRequest, claims_among


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "name": {"type": "str", "required": True},
        "state": choice("present", "attached", "absent"),
        "claims": TEXTS,
        "among": TEXTS,
        "task": TEXT,
        "environment": TEXT,
        "packages": TEXTS,
        "requirements": TEXTS,
        "node_addresses": {"type": "dict", "default": {}},
        "cpus": {"type": "int"},
        "object_store": RAW,
        "server": TEXT,
        "address": TEXT,
        "token_file": TEXT,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        # Every node is reached in the same way, whichever host the task runs on.
        context.carriers.clear()
        name = args["name"]
        if args["state"] == "absent":
            change = take_down(context, name, args["force"])
        elif args["state"] == "attached":
            server = self.server_name(args)
            change = attach_cluster(context, name, server, args["address"], args["token_file"], args["environment"])
        elif claims := args["claims"] or claims_among(context, name, args["among"], args["task"]):
            request = ClusterRequest(
                name=name,
                claims=claims,
                requirements=[self.controller_path(path) for path in args["requirements"]],
                addresses={server: str(address) for server, address in args["node_addresses"].items()},
                **{key: args[key] for key in ("environment", "packages", "cpus", "object_store")},
            )
            change = form_cluster(context, request)
        elif not args["among"]:
            raise BadInput("give the cluster's `claims`, or the servers `among` which to find yours")
        else:
            problem = f"{context.agent} has no claim for a Ray cluster on {', '.join(args['among'])}"
            if not context.dry_run:
                raise BadInput(problem)
            return {"changed": True, "warnings": [f"{problem}; a real run fails unless an earlier task takes one"]}
        return fields_of(change) | diff(_shown(change.before, change.started), _shown(change.cluster, []))


def _shown(cluster: Cluster | None, not_running: list[str]) -> Result:
    if cluster is None:
        return {}
    nodes = [
        node.model_dump(include={"server", "claim_id", "gpus", "address"}) | {"running": node.server not in not_running}
        for node in cluster.nodes
    ]
    return cluster.model_dump(include={"name", "kind", "server", "dashboard", "environment"}) | {"nodes": nodes}
