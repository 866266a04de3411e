"""The action behind gpupool.core.queue_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.queues.manage import list_queues


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"name": TEXT}
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        return {"queues": [fields_of(queue) for queue in list_queues(context) if args["name"] in (None, queue.name)]}
