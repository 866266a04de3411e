"""The action behind gpupool.core.power_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.power.status import power_status


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"server": TEXT}

    def perform(self, context: Context, args: Arguments) -> Result:
        (found,) = power_status(context, [self.server_name(args)])
        return {"power": fields_of(found)}
