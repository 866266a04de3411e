"""The states of gpupool.core.job for a job that goes through a queue."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..jobs.cancel import cancel_job
from ..jobs.request import JobRequest
from ..jobs.resubmit import resubmit
from ..jobs.routing import ANY_SERVER
from ..jobs.submit import submit
from ..jobs.views import JobView, view_of
from ..memory.records import Claim, Run, Server
from ..queues.amend import amend_job
from ..queues.records import all_queues
from ..ray.records import Cluster
from ..runs.registry import check_repeat, find_run
from .action import Arguments, Result, command_words, diff, fields_of, lines
from .job_options import AMENDABLE, REQUEST, WHOLE_TEXTS, given_variables, stable_id

FindFile = Callable[[str], Path]


def submitted(context: Context, args: Arguments, own_server: str | None, find_file: FindFile) -> Result:
    request = _request(args, own_server, find_file)
    words = request.words()
    job_id = args["request_id"] or stable_id(context.agent, request.name, request.server, request.claim, words)
    known = find_run(context, job_id)
    if context.dry_run and not known and (missing := _not_yet_made(context, request)):
        warning = f"the job is not checked against the pool, since {missing} does not exist yet"
        return {"changed": True, "id": job_id, "request_id": job_id, "warnings": [warning]} | _new(words)
    # First, or a job that is now to be held could start.
    amended = _amend(context, known, words, args) if known else None
    job, is_new = submit(context, replace(request, request_id=job_id))
    if is_new or known is None:
        return described(view_of(context, job, is_new)) | _new(words)
    job = amended if amended and context.dry_run else job
    has_started = known.is_queued and not job.is_queued
    return described(view_of(context, job, bool(amended) or has_started)) | diff(_standing(known), _standing(job))


def resubmitted(context: Context, args: Arguments, find_file: FindFile) -> Result:
    if not args["previous"] or args["request_id"] in (None, args["previous"]):
        raise BadInput("give the job that has ended as `previous`, and a new request_id for the one that follows it")
    job, is_new = resubmit(
        context,
        args["previous"],
        command_words(args["command"]),
        src=args["src"] and find_file(args["src"]),
        variables=given_variables(args),
        **{name: args[name] for name in ("wrap", "server", "env", "request_id")},
    )
    return described(view_of(context, job, is_new)) | _new(job.command)


def cancelled(context: Context, args: Arguments) -> Result:
    if not args["request_id"]:
        raise BadInput("name the job by its request_id")
    job, changed = cancel_job(context, args["request_id"], args["grace"], args["force"])
    return described(view_of(context, job, changed)) | diff(lines([job.id]), "")


def described(job: JobView) -> Result:
    return fields_of(job) | {"summary": job.headline()}


def _request(args: Arguments, own_server: str | None, find_file: FindFile) -> JobRequest:
    fields = {name: args[name] for name in REQUEST if args[name] is not None}
    for name in WHOLE_TEXTS:
        fields[name] = list(map(str, args[name] if isinstance(args[name], list) else [args[name]]))
    fields |= {
        "command": command_words(args["command"]),
        "server": args["server"] or (None if args["claim"] else own_server),
        "src": args["src"] and find_file(args["src"]),
        "requirements": list(map(find_file, args["requirements"])),
        "variables": given_variables(args),
    }
    return JobRequest(**fields)


def _not_yet_made(context: Context, request: JobRequest) -> str | None:
    """What an earlier task of the play would have made, were it not in check mode."""
    state = context.state()
    if request.queue not in all_queues(state):
        return f"the queue {request.queue}"
    targets = {name for kind in (Server, Cluster) for each in state.rows(kind) for name in (each["name"], each["id"])}
    if request.server not in (None, ANY_SERVER, *targets):
        return f"the server or Ray cluster {request.server}"
    if request.claim and not (state.first(Claim, id=request.claim) or state.first(Claim, task=request.claim)):
        return f"the claim {request.claim}"
    return next((f"the job {each}" for each in request.after if not find_run(context, each, state)), None)


def _amend(context: Context, job: Run, words: list[str], args: Arguments) -> Run | None:
    """The job, if this changed it."""
    check_repeat(context, job, words)
    if job.spec and job.state == "pending" and any(args[name] is not None for name in AMENDABLE):
        with suppress(Held):  # It has started since it was last seen.
            amended, changed = amend_job(context, job.id, args["priority"], args["hold"], args["queue"])
            return amended if changed else None
    return None


def _standing(job: Run) -> Result:
    return job.model_dump(include={"state", "queue", "priority", "held"})


def _new(command: list[str]) -> Result:
    return diff("", lines([shlex.join(command)]))
