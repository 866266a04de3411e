"""The action behind gpupool.core.claim."""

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
    orphan_test,
)
from ..plugin_utils.claims.asking import ask
from ..plugin_utils.claims.giving_up import cancel, find_reservation
from ..plugin_utils.claims.holding import NoSuchClaim, extend, find_claim, release
from ..plugin_utils.claims.request import ClaimRequest, parse_share
from ..plugin_utils.claims.take import ClaimResult
from ..plugin_utils.context import Context
from ..plugin_utils.names import printable
from ..plugin_utils.quantities import parse_duration
from ..plugin_utils.status.filters import Filter

_FILTERS = ("gpu_model", "min_gpu_memory", "min_ram", "min_cores", "min_disk", "tags")
_IN_DIFF = ("server", "agent", "task", "gpus", "share_mib", "task_remaining_minutes", "starts_at", "ends_at")


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "state": choice("present", "extended", "absent"),
        "id": TEXT,
        "task": TEXT,
        "server": TEXT,
        "among": {"type": "list", "elements": "str"},
        "gpus": {"type": "int"},
        "whole": FLAG,
        "share": RAW,
        "duration": RAW,
        "start": RAW,
        "wait": FLAG,
        "wait_for": RAW,
        "gpu_model": TEXT,
        "min_gpu_memory": RAW,
        "min_ram": RAW,
        "min_cores": {"type": "float"},
        "min_disk": RAW,
        "stop_when_overdue": FLAG,
        "tags": TEXTS,
        "datasets": TEXTS,
        "run": TEXT,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        server = args["server"] or (self.own_server if args["among"] is None else None)
        if args["among"] is not None and server and server not in args["among"]:
            raise BadInput(f"{server} is not among the hosts to choose from: {', '.join(args['among'])}")
        if args["state"] == "present":
            return self._take(context, args, server)
        if not (args["id"] or args["task"]):
            raise BadInput("name the claim by its id or its task")
        if args["state"] == "absent" and (reserved := find_reservation(context, args["id"] or args["task"], server)):
            result = fields_of(cancel(context, reserved, args["force"]))
            return result | diff(_summary(result), {})
        try:
            held = find_claim(context, args["id"] or args["task"], server)
        except NoSuchClaim:
            if args["state"] == "absent":
                return {}
            raise
        if args["state"] == "absent":
            result = fields_of(release(context, held.id, args["force"]))
            return result | diff(_summary(result), {})
        if args["duration"] is None:
            raise BadInput("extending needs a duration; give `none` for no limit")
        change = extend(context, held.id, parse_duration(args["duration"]), args["force"])
        return fields_of(change) | diff(f"until {held.expires_at}\n", f"until {change.expires_at}\n")

    def _take(self, context: Context, args: Arguments, server: str | None) -> Result:
        request = ClaimRequest(
            task=args["task"] or "",
            server=server,
            among=None if args["among"] is None else tuple(args["among"]),
            gpus=args["gpus"],
            whole=args["whole"],
            duration=parse_duration(args["duration"]),
            wanted=Filter.of(**{key: args[key] for key in _FILTERS}),
            datasets=tuple(args["datasets"]),
            run_id=args["run"],
            stop_when_overdue=args["stop_when_overdue"],
            share_mib=parse_share(args["share"]),
        )
        context.on_progress = lambda step, *_: self._display.display(printable(step))
        taken = ask(context, request, args["start"], args["wait"], args["wait_for"], orphan_test())
        result = fields_of(taken)
        if taken.changed and isinstance(taken, ClaimResult):
            result["warnings"] += [each.caution() for each in taken.pitfalls]
        return result | diff({}, _summary(result))


def _summary(result: Result) -> Result:
    return {key: result[key] for key in _IN_DIFF if key in result}
