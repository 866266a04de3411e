"""Why a job failed, waits or makes no progress, and what the memory knows about that."""

from __future__ import annotations

from datetime import timedelta
from typing import Literal

from pydantic import Field

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..memory.records import Cause, Hit, JobState, Run
from ..quantities import parse_duration
from ..runs.follow import refresh
from ..search.ask import ADVICE, search
from ..search.excerpt import shown
from .endings import ending_of
from .errors import LogErrors, read_errors
from .finding import get_job
from .stall import Activity, judge_activity
from .views import show_job

STALL_AFTER = "10m"

Verdict = (
    Cause
    | Literal["succeeded", "error", "failed", "cancelled", "lost", "unknown", "waiting", "running", "busy", "stalled"]
)
# What the memory is asked where the logs have no error.
_QUESTIONS = {
    "out_of_memory": "a process is killed when the host runs out of RAM (out of memory)",
    "stalled": "the job hangs with no output",
    "busy": "multi-GPU training hangs with the GPUs at 100% and no output",
}


class Diagnosis(LogErrors):
    id: str
    server: str | None
    state: JobState
    exit_code: int | None
    verdict: Verdict
    finding: str
    activity: Activity | None = None
    # How sure the memory is of its hits.
    known: Literal["match", "unsure", "none"] = "none"
    hits: list[Hit] = Field(default_factory=list)
    next_steps: list[str] = Field(default_factory=list)

    def summary(self) -> str:
        said = [f"Job {self.id}{f' on {self.server}' if self.server else ''}: {self.verdict}\n{self.finding}"]
        if error := self.error:
            heading = "An error that it went on after" if error.went_on else "First error"
            said.append("\n  | ".join([f"{heading} ({error.place}):\n  {error.text}\n", *error.excerpt]))
            said += [f"It led to:\n  {error.led_to}"] if error.led_to else []
        if self.last_error:
            said.append(f"Last error ({self.last_error.place}):\n  {self.last_error.led_to or self.last_error.text}")
        if self.last_lines:
            said.append("\n  | ".join(["Its last lines:", *self.last_lines]))
        for number, hit in enumerate(self.hits):
            heading = "Known" if self.known == "match" and number == 0 else "Possibly this"
            doubt = "" if hit.verified else ", not verified on this pool"
            workaround = hit.workaround.strip().replace("\n", "\n  ")
            said.append(f"{heading} ({hit.kind} {hit.key}{doubt}): {hit.title}\n  {workaround}")
        return "\n\n".join(said + (["\n  ".join(["Next:", *self.next_steps])] if self.next_steps else []))


def diagnose(context: Context, job_id: str, stall_after: str | float | timedelta = STALL_AFTER) -> Diagnosis:
    """A host that cannot be reached is a finding or a warning, and no failure."""
    period = parse_duration(stall_after)
    if period is None:
        raise BadInput("a stall needs a period above zero, such as 10m")
    run, failure = get_job(context, job_id), None
    try:
        run = run if run.has_ended else refresh(context, run)
    except PoolError as error:
        run, failure = run.model_copy(update={"state": "unknown", "reason": str(error), "cause": None}), error
    if run.is_queued:  # Why it waits is worked out afresh, and not stored.
        run = run.model_copy(update={"reason": show_job(context, run.id).reason})
    has_logs = run.workspace and run.state not in ("pending", "succeeded") and (run.started_at or not run.cause)
    logs = read_errors(context, run, failure) if has_logs else LogErrors()
    # Of a job that something else ended, or that goes on, an error that it survived says nothing.
    if logs.error and logs.error.went_on and (run.state not in ("failed", "running") or run.cause):
        logs.error = logs.last_error = None
    verdict, finding, activity = _judge(context, run, period, logs)
    if verdict not in ("failed", "stalled", "busy", "lost") or (logs.error and not logs.error.went_on):
        logs.last_lines = []
    diagnosis = Diagnosis(
        **dict(logs),
        **run.model_dump(include={"id", "server", "state", "exit_code"}),
        verdict=verdict,
        finding=shown(finding),
        activity=activity,
    )
    _ask_memory(context, run, diagnosis)
    diagnosis.next_steps = _next_steps(run, diagnosis)
    return diagnosis


def _judge(context: Context, run: Run, period: timedelta, logs: LogErrors) -> tuple[Verdict, str, Activity | None]:
    on_terminal = "It has a terminal, so what it prints is in no log." if run.spec and run.spec.interactive else None
    if run.state == "running" and on_terminal:
        return "running", f"It is running. {on_terminal}", None
    if run.state == "running":
        try:
            verdict, finding, activity = judge_activity(context, run, period, logs.warnings)
        except PoolError as error:
            return "unknown", f"It was running a moment ago, but cannot be looked at now ({error}).", None
        if verdict == "running" and logs.error and logs.error.went_on:
            logs.error = logs.last_error = None
        return verdict, finding, activity
    if run.state == "pending":
        return "waiting", ending_of(run), None
    if run.cause or run.state != "failed":
        return run.cause or run.state, ending_of(run), None
    if logs.error and not logs.error.went_on:
        return "error", ending_of(run), None
    searched = on_terminal or ("Its logs end with no error." if logs.error else "No error was found in its logs.")
    return "failed", f"{ending_of(run)} {searched}" if logs.logs_from else ending_of(run), None


def _ask_memory(context: Context, run: Run, diagnosis: Diagnosis) -> None:
    """The first error is asked by itself, so that a match for its consequences cannot crowd it out."""
    questions = [
        "\n".join([*error.excerpt, error.led_to or ""]) for error in (diagnosis.error, diagnosis.last_error) if error
    ]
    if "".join(diagnosis.last_lines).strip():
        questions.append("\n".join(diagnosis.last_lines))
    from_logs = len(questions)
    if diagnosis.verdict in _QUESTIONS and (diagnosis.verdict != "busy" or len(run.gpus) > 1):
        questions.append(_QUESTIONS[diagnosis.verdict])
    elif diagnosis.verdict in ("set_up", "failed") and (run.reason or (run.exit_code or 0) > 125):
        questions.append(run.reason or ending_of(run))
    for number, question in enumerate(questions):
        # A description resembles more pitfalls by chance than an error's own words do.
        found = search(context, question, kinds=ADVICE, limit=3 if number < from_logs else 1, failed_on=run.server)
        diagnosis.warnings += [warning for warning in found.warnings if warning not in diagnosis.warnings]
        if found.verdict == "match" or (found.verdict == "unsure" and not diagnosis.hits):
            diagnosis.known, diagnosis.hits = found.verdict, found.hits[: 1 if found.verdict == "match" else None]
        if found.verdict == "match":
            return
    # The search of the logs' ends when the job failed may know a line that is not shaped like an error.
    if not diagnosis.hits and run.suggestions:
        diagnosis.known, diagnosis.hits = "unsure", run.suggestions[:3]


def _next_steps(run: Run, diagnosis: Diagnosis) -> list[str]:
    verdict, again = diagnosis.verdict, f"gpupool job resubmit {run.id}"
    if verdict == "succeeded":
        return []
    steps = {
        "waiting": ["See what is ahead of it: gpupool job list --state pending"],
        "unknown": [f"Check its host before you submit it again: gpupool status {run.server}"],
        "running": [f"Follow it: gpupool job logs {run.id} --follow"],
        "busy": [f"Watch it: gpupool job metrics {run.id} --follow"],
        "stalled": [f"If it is stuck: gpupool job cancel {run.id} && {again}"],
        "failed": [f"Read its logs: gpupool job logs {run.id}", f"Fix it, then: {again}"],
        "out_of_memory": [f"Use less RAM, then: {again}", "Or submit it to a larger server, with --min-ram"],
        "time_limit": ["Submit it again with a longer --time-limit"],
        "dependency": [f"See why: gpupool job diagnose {other}" for other in run.after],
        "error": [f"Fix it, then: {again}"],
        "set_up": [f"Fix it, then: {again}"],
    }.get(verdict, [f"Run it again: {again}"])
    if verdict == "out_of_memory" and run.limits and run.limits.ram_mib:
        steps[1:] = [f"Or submit it with a higher --max-ram, within the limits of: gpupool limit list {run.server}"]
    if diagnosis.known != "match" and verdict in ("error", "failed", "stalled", "set_up"):
        steps.append("Once it is solved: gpupool pitfall add --title TITLE --description ERROR --workaround FIX")
    return steps
