"""The action behind gpupool.core.audit."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import Unreachable
from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, diff, lines
from ..plugin_utils.audit.host_events import collect_events
from ..plugin_utils.context import Context


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"server": TEXT}

    def perform(self, context: Context, args: Arguments) -> Result:
        result = collect_events(context, [self.server_name(args)])
        (found,) = result.servers
        if found.error:
            raise Unreachable(found.error)
        added = lines([f"{each['time']} {each['action']} {each['agent']}" for each in found.events])
        return found.model_dump(mode="json", exclude={"error"}) | {"changed": result.changed} | diff("", added)
