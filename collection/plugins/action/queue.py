"""The action behind gpupool.core.queue."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import Arguments, PoolAction, Result, choice, diff
from ..plugin_utils.context import Context
from ..plugin_utils.queues.manage import remove_queue, set_queue


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "name": {"type": "str", "required": True},
        "priority": {"type": "int"},
        "hold": {"type": "bool"},
        "servers": {"type": "list", "elements": "str"},
        "tags": {"type": "list", "elements": "str"},
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if args["state"] == "absent":
            change = remove_queue(context, args["name"])
        else:
            change = set_queue(context, args["name"], args["priority"], args["hold"], args["servers"], args["tags"])
        result = {"changed": change.changed, "name": change.name, "queue": change.after}
        return result | diff(change.before or {}, change.after or {})
