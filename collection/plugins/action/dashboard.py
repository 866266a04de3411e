"""The action behind gpupool.core.dashboard."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, choice, diff, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.live.service import DEFAULT_EVERY, DEFAULT_PORT, start_dashboard, stop_dashboard


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("started", "stopped"),
        "port": {"type": "int", "default": DEFAULT_PORT},
        "every": {"type": "raw", "default": DEFAULT_EVERY},
        "token_file": TEXT,
        "program": TEXT,
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if args["token_file"]:
            args["token_file"] = self.controller_destination(args["token_file"])
        stopped = args.pop("state") == "stopped"
        result = fields_of(stop_dashboard(context) if stopped else start_dashboard(context, **args))
        return diff(result.pop("before") or {}, result.pop("after") or {}) | result
