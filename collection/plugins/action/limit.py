"""The action behind gpupool.core.limit."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import (
    FLAG,
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    choice,
    diff,
    fields_of,
    lines,
)
from ..plugin_utils.context import Context
from ..plugin_utils.limits.change import remove_limit, set_limit
from ..plugin_utils.limits.request import Wish, subject_of


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "absent"),
        **dict.fromkeys(("server", "user", "ram", "cores", "gpus"), TEXT),
        **dict.fromkeys(("each_user", "each_job", "confirm", "force"), FLAG),
        "only_gpus": TEXTS,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        subject, servers = subject_of(args["user"], args["each_user"], args["each_job"]), [self.server_name(args)]
        if args["state"] == "absent":
            change = remove_limit(context, subject, servers, (), args["confirm"], args["force"])
        else:
            wish = Wish(args["ram"], args["cores"], args["gpus"], args["only_gpus"])
            change = set_limit(context, subject, wish, servers, (), args["confirm"], args["force"])
        return fields_of(change) | diff(lines(change.before), lines(change.after))
