"""The action behind gpupool.core.job."""

from __future__ import annotations

import shlex
from typing import Any, ClassVar

from pydantic import ValidationError

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import (
    Arguments,
    PoolAction,
    Result,
    command_words,
    diff,
    failed,
    fields_of,
    lines,
    orphan_test,
)
from ..plugin_utils.ansible_face.check_mode import skip_unsubmitted
from ..plugin_utils.ansible_face.job_options import ARGUMENT_SPEC, TAIL_BYTES, check_options, given_variables, stable_id
from ..plugin_utils.backups.interval import Follower
from ..plugin_utils.backups.protection import protection_warnings
from ..plugin_utils.claims.holding import find_claim
from ..plugin_utils.context import Context
from ..plugin_utils.environments.models import Environment
from ..plugin_utils.jobs.finding import get_job
from ..plugin_utils.memory.records import Claim, Run
from ..plugin_utils.names import printable
from ..plugin_utils.runs.follow import confirm_launch, log_tails, refresh, wait
from ..plugin_utils.runs.launch import job_variables, launch
from ..plugin_utils.runs.registry import check_repeat, find_run, is_closed, open_run, result_of


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = ARGUMENT_SPEC

    def perform(self, context: Context, args: Arguments) -> Result:
        check_options(args)
        state = args["state"]
        job_id = None if state == "submitted" else args["previous" if state == "resubmitted" else "request_id"]
        if not args["claim"] and (skipped := skip_unsubmitted(context, job_id)):
            return skipped
        job = find_run(context, job_id) if job_id else None
        is_waiting = state in ("finished", "started")
        if is_waiting and not (job and job.spec):
            return self._under_claim(context, args)

        # Late, since `gpupool run` needs no queue.
        from ..plugin_utils.ansible_face import job_states, job_waiting

        # Dispatching uses threads, and the task's connection may not be used from one.
        context.carriers.clear()
        if is_waiting and job:
            if command := command_words(args["command"]):
                check_repeat(context, job, command)
            return job_waiting.awaited(context, job, args, self._show if args["follow"] else None, orphan_test())
        if state == "submitted":
            return job_states.submitted(context, args, self.own_server, self.controller_path)
        if state == "resubmitted":
            return job_states.resubmitted(context, args, self.controller_path)
        return job_states.cancelled(context, args)

    def _under_claim(self, context: Context, args: Arguments) -> Result:
        if args["wait_for"]:
            if args["request_id"] and not args["claim"]:
                get_job(context, args["request_id"])  # A mistyped id is the likelier mistake.
            raise BadInput("`wait_for` is for the request_id of a submitted job; here, use the task's `timeout`")
        command = command_words(args["command"])
        planned = {"changed": True} | diff("", lines([shlex.join(command)]))
        if context.dry_run and args["claim"] and not context.state().first(Claim, id=args["claim"], state="active"):
            return planned
        run = self._open(context, args, command)
        result: Result = {}
        warnings = []
        if not run.launched:
            if not args["claim"]:
                raise BadInput("a job needs a claim")
            variables = job_variables(args["env"], given_variables(args))
            if context.dry_run:
                return planned
            run = launch(context, run, args["claim"], variables, _environment(args["python_env"]))
            result = planned
            warnings += protection_warnings(context, context.server(str(run.server_id)))
        if args["state"] == "finished" and not is_closed(context, run):
            on_log = self._show if args["follow"] else None
            saving = Follower(context, run)
            run = refresh(context, run) if context.dry_run else wait(context, run, on_log, orphan_test(), saving)
            warnings += saving.warnings
            result |= log_tails(context, run, TAIL_BYTES)
        outcome = result_of(context, run)
        if args["state"] == "finished" and run.has_ended and run.state != "succeeded" and not args["allow_failure"]:
            result |= failed(outcome.summary())
        if result.get("changed") and not args["python_env"]:  # Else the environment's own task has shown these.
            warnings += outcome.warnings
        return fields_of(outcome) | {"warnings": warnings} | result

    def _open(self, context: Context, args: Arguments, command: list[str]) -> Run:
        request_id, name = args["request_id"], None
        if args["claim"]:
            held = find_claim(context, args["claim"])
            request_id, name = request_id or held.run_id or stable_id(held.id, command), held.task[:200]
        elif not request_id:
            raise BadInput("a job needs a claim, or the request_id of one that was started, or `state: submitted`")
        return confirm_launch(context, open_run(context, request_id, name, command)[0])

    def _show(self, stream: str, data: bytes) -> None:
        self._display.display(printable(data.decode(errors="replace").replace("\r", "\n")).rstrip("\n"))


def _environment(result: dict[str, Any] | None) -> Environment | None:
    try:
        return Environment.model_validate(result) if result else None
    except ValidationError as error:
        raise BadInput("python_env must be the registered result of gpupool.core.python_env") from error
