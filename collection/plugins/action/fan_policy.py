"""The action behind gpupool.core.fan_policy."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import FLAG, TEXT, TEXTS, Arguments, PoolAction, Result, choice, diff, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.power.fans import set_fans


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        "server": TEXT,
        "speed": {"type": "int"},
        "profile": TEXT,
        "fans": TEXTS,
        "confirm": FLAG,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        speed, profile = (args["speed"], args["profile"]) if args["state"] == "present" else (None, None)
        if args["state"] == "present" and speed is None and profile is None:
            raise BadInput("state: present needs a speed or a profile")
        servers = [self.server_name(args)]
        done = set_fans(context, speed, profile, servers, (), args["fans"], args["confirm"], args["force"])
        return fields_of(done) | diff(*done.sides())
