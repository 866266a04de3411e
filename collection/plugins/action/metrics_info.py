"""The action behind gpupool.core.metrics_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, Arguments, PoolAction, Result
from ..plugin_utils.context import Context
from ..plugin_utils.history.prometheus import pool_metrics


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"cached": FLAG}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return {"content": pool_metrics(context, args["cached"]).text()}
