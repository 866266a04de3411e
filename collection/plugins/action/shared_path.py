"""The action behind gpupool.core.shared_path."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, choice, diff, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.paths.registry import add_path, remove_path


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "server": TEXT,
        "local": {"type": "str", "required": True},
        "remote": TEXT,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        server, local = self.server_name(args), self.controller_destination(args["local"])
        if args["state"] == "absent":
            change = remove_path(context, server, local)
        elif args["remote"]:
            change = add_path(context, server, local, args["remote"])
        else:
            raise BadInput("give `remote`, the folder on the server")
        before, after = ({change.local: side} if side else {} for side in (change.before, change.remote))
        return fields_of(change) | diff(before, after)
