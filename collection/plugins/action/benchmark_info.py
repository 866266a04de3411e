"""The action behind gpupool.core.benchmark_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.benchmark.running import benchmark_history
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"server": TEXT}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return {"cards": list(map(fields_of, benchmark_history(context, args["server"])))}
