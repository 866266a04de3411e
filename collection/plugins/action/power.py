"""The action behind gpupool.core.power."""

from __future__ import annotations

from typing import Any, ClassVar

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
    failed,
    fields_of,
    lines,
)
from ..plugin_utils.context import Context
from ..plugin_utils.power.batches import switch_power
from ..plugin_utils.power.request import Request


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": {"type": "str", "choices": ["rebooted", "shut_down"], "required": True},
        "server": TEXT,
        "among": TEXTS,
        "wait": RAW,
        "within": {"type": "raw", "default": "15m"},
        "backup": choice("auto", "evacuation", "none"),
        "confirm": FLAG,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        request = Request(
            "reboot" if args["state"] == "rebooted" else "shutdown",
            yes=args["confirm"],
            **{name: args[name] for name in ("force", "backup", "wait", "within")},
        )
        hosts = self._variables["hostvars"]
        among = [str(hosts[each].get("gpupool_server", each)) if each in hosts else each for each in args["among"]]
        done = switch_power(context, request, [self.server_name(args)], among=among)
        result = fields_of(done) | {"msg": "\n".join(done.lines())} | diff("", lines(done.lines()))
        for failure in done.failures:
            result |= failed(str(failure.error), str(failure.error_kind))
        return result
