"""The action behind gpupool.core.power_cap."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    FLAG,
    RAW,
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    fields_of,
)
from ..plugin_utils.context import Context
from ..plugin_utils.power.caps import set_cap


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "server": TEXT,
        "watts": RAW,
        "gpus": TEXTS,
        "confirm": FLAG,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        if args["state"] == "present" and args["watts"] is None:
            raise BadInput("state: present needs watts")
        watts = args["watts"] if args["state"] == "present" else None
        done = set_cap(context, watts, [self.server_name(args)], (), args["gpus"], args["confirm"], args["force"])
        return fields_of(done) | diff(*done.sides())
