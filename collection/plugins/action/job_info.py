"""The action behind gpupool.core.job_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput, PoolError
from ..plugin_utils.ansible_face.action import FLAG, TEXT, TEXTS, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.ansible_face.check_mode import skip_unsubmitted
from ..plugin_utils.context import Context
from ..plugin_utils.jobs.logs import read_logs
from ..plugin_utils.jobs.views import list_jobs, show_job

_FILTERS = ("states", "queue", "server", "mine", "last", "cached")


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "request_id": TEXT,
        "tail": {"type": "int"},
        "since": TEXT,
        "states": TEXTS,
        "queue": TEXT,
        "server": TEXT,
        "mine": FLAG,
        "last": {"type": "int"},
        "cached": FLAG,
    }
    # It asks many servers at once, and the task's connection may not be used from a thread.
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if skipped := skip_unsubmitted(context, args["request_id"]):
            return skipped
        if args["request_id"]:
            return _one(context, args)
        if args["tail"] is not None or args["since"]:
            raise BadInput("`tail` and `since` read one job's log; name it by its request_id")
        if (args["last"] or 0) < 0:
            raise BadInput("`last` is a number of jobs, from 0 up")
        agent = context.agent if args["mine"] else None
        jobs = list_jobs(context, args["states"], args["queue"], args["server"], agent, args["last"], args["cached"])
        return {"jobs": list(map(fields_of, jobs))}


def _one(context: Context, args: Arguments) -> Result:
    for name in filter(args.get, _FILTERS):
        raise BadInput(f"`{name}` is for a list of jobs, and request_id names one")
    job = show_job(context, args["request_id"])
    result: Result = {"job": fields_of(job), "summary": job.headline(), "warnings": job.warnings}
    try:
        logs = read_logs(context, job.id, args["tail"], args["since"])
    except BadInput:
        raise
    except PoolError as error:  # The cursor stays, so that a loop which polls loses nothing.
        unread = {"stdout": "", "stderr": "", "cursor": args["since"] or "0,0"}
        return result | unread | {"warnings": [*job.warnings, f"its log cannot be read: {error}"]}
    return result | logs.model_dump(include={"stdout", "stderr", "cursor"})
