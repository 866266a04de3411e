"""The action behind gpupool.core.plan."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput, Held
from ..plugin_utils.ansible_face.action import (
    FLAG,
    RAW,
    TEXT,
    TEXTS,
    Arguments,
    PoolAction,
    Result,
    diff,
    failed,
    fields_of,
)
from ..plugin_utils.context import Context
from ..plugin_utils.planning.batch import DEFAULT_MAX_AGE, plan_batch
from ..plugin_utils.planning.task_fields import tasks_from
from ..plugin_utils.planning.task_file import read_tasks
from ..plugin_utils.quantities import parse_duration


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "tasks": RAW,
        "src": TEXT,
        "claim": FLAG,
        "partial": FLAG,
        "cached": FLAG,
        "max_age": RAW,
        "explain": TEXTS,
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        if (args["tasks"] is None) == (args["src"] is None):
            raise BadInput("give either the tasks or the file that has them")
        if args["src"]:
            tasks = read_tasks(self.controller_path(args["src"]), args["claim"])
        else:
            tasks = tasks_from(args["tasks"], args["claim"])
        max_age = DEFAULT_MAX_AGE if args["max_age"] is None else parse_duration(args["max_age"])
        settings = {key: args[key] for key in ("claim", "partial", "cached", "explain")}
        plan = plan_batch(context, tasks, max_age=max_age, **settings)
        claimed = {
            task.name: {"server": task.server, "gpus": task.gpus} for task in plan.tasks if task.state == "claimed"
        }
        result = fields_of(plan) | diff({}, claimed)
        if args["claim"] and not (plan.fits or args["partial"]):
            reasons = [f"{task.name}: {task.reason}" for task in plan.tasks if task.server is None]
            result |= failed("\n  ".join([plan.summary, *reasons]), Held.kind)
        return result
