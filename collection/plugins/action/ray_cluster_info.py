"""The action behind gpupool.core.ray_cluster_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.ray.listing import list_clusters


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"name": TEXT}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return {"clusters": [fields_of(cluster) for cluster in list_clusters(context, args["name"])]}
