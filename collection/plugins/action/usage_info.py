"""The action behind gpupool.core.usage_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, TEXT, TEXTS, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.live.usage import pool_usage


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"servers": TEXTS, "tags": TEXTS, "user": TEXT, "marked": FLAG}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return fields_of(pool_usage(context, args["servers"], args["tags"], args["user"], args["marked"]))
