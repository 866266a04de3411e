"""The action behind gpupool.core.lockdown."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, TEXT, Arguments, PoolAction, Result, choice, diff, fields_of, lines
from ..plugin_utils.context import Context
from ..plugin_utils.lockdown.manage import lock_down, unlock


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "server": TEXT,
        "reason": TEXT,
        "confirm": FLAG,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        servers = [self.server_name(args)]
        if args["state"] == "absent":
            change = unlock(context, servers)
        else:
            change = lock_down(context, servers, reason=args["reason"], yes=args["confirm"], force=args["force"])
        (view,) = change.servers
        result = fields_of(view) | {"changed": change.changed, "warnings": change.warnings}
        return result | diff("", lines([view.summary(), *view.changes]))
