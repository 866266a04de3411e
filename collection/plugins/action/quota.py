"""The action behind gpupool.core.quota."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import RAW, TEXT, Arguments, PoolAction, Result, choice, diff, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.quotas.manage import remove_quota, set_quota


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "for_agent": {"type": "str", "default": "*"},
        "server": TEXT,
        "max_gpus": RAW,
        "max_duration": RAW,
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if args.pop("state") == "absent":
            change = remove_quota(context, args["for_agent"], args["server"])
        else:
            change = set_quota(context, **args)
        return fields_of(change) | diff(change.before, change.after)
