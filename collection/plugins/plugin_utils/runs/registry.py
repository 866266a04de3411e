"""Runs by request id: opening one, finding it again, and its result."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from ...module_utils.errors import BadInput, Held
from ..context import Context
from ..memory.records import Backup, Cause, Hit, JobState, Run, Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_name, check_text
from ..status.protection import protection_of

_LONGEST_COMMAND = 100_000


class RunResult(BaseModel):
    id: str
    request_id: str
    name: str
    agent: str
    command: list[str]
    state: JobState
    exit_code: int | None
    reason: str | None
    cause: Cause | None
    server: str | None
    claim_id: str | None
    gpus: list[str]
    workspace: str | None
    pid: int | None
    installed: list[str]
    versions: dict[str, str | None]
    warnings: list[str]
    started_at: datetime | None
    ended_at: datetime | None
    backup: Backup | None
    suggestions: list[Hit]
    # Whether its server expires with nothing in place to save its work by itself.
    is_unprotected: bool

    def summary(self) -> str:
        outcome = {
            "failed": f"failed with exit code {self.exit_code}",
            "lost": "was lost: it ended without an exit code, as after a reboot",
            "succeeded": "succeeded",
        }.get(self.state, f"is {self.state}")
        said = [f"Run {self.id}{f' on {self.server}' if self.server else ''} {outcome}."]
        if self.reason:
            said.append(f"Reason: {self.reason}")
        if self.backup:
            said.append(f"Output and logs: {self.backup.address}")
        elif self.state == "running":
            said.append(f"Follow it and collect its output with: gpupool run --request-id {self.id}")
        return "\n".join([*said, *(hit.advice() for hit in self.suggestions)])


def find_run(context: Context, run_id: str, state: Tables | None = None) -> Run | None:
    live = (state or context.state()).first(Run, id=run_id)
    return live or context.memory.last_archived(Run, run_id)


def get_run(context: Context, run_id: str) -> Run:
    run = find_run(context, run_id)
    if run is None:
        raise BadInput(f"there is no run with the request id {run_id!r} in the memory at {context.memory.location}")
    return run


def is_closed(context: Context, run: Run) -> bool:
    return run.has_ended and not context.state().first(Run, id=run.id)


def check_command(command: Sequence[str]) -> None:
    if any("\0" in word for word in command) or sum(map(len, command)) > _LONGEST_COMMAND:
        raise BadInput(f"a command may have up to {_LONGEST_COMMAND:,} characters, and no NUL")


def check_repeat(context: Context, run: Run, command: Sequence[str]) -> None:
    """A request id stands for one agent's one command."""
    if run.agent != context.agent:
        raise Held(f"the request id {run.id} belongs to {run.agent}, and you are {context.agent}")
    if (run.launched or run.spec) and command and list(command) != run.command:
        verb = "ran" if run.launched else "stands for"
        raise BadInput(
            f"the request id {run.id} already {verb} `{shlex.join(run.command)}`; use a new id for a new command"
        )


def open_run(
    context: Context, run_id: str | None, name: str | None, command: Sequence[str], saving: dict[str, Any] | None = None
) -> tuple[Run, bool]:
    """The run under this request id, and whether it is new. Until its job starts, its command can change.

    `saving` has the run's fields that say how it is backed up.
    """
    check_command(command)
    request_id = check_name("request id", run_id) if run_id else new_id("run")

    def edit(transaction: Transaction) -> tuple[Run, bool]:
        run = find_run(context, request_id, transaction) if run_id else None
        if run:
            check_repeat(context, run, command)
        if run and run.is_queued:
            raise BadInput(f"{run.id} is a job that waits in a queue; follow it with: {run.follow_command}")
        if run and run.launched:
            return run, False
        is_same = run and list(command) == run.command and name in (None, run.name)
        if run and is_same and run == run.model_copy(update=saving):
            return run, False
        if not name or not command:
            raise not_started(request_id) if run_id else BadInput("a run needs a name and a command")
        opened = Run(
            id=request_id,
            name=check_text("name", name, 200),
            agent=context.agent,
            command=list(command),
            created_at=context.now(),
            **saving or {},
        )
        transaction.save(opened, "run.open", name=opened.name)
        return opened, True

    return context.change(edit)


def not_started(run_id: str) -> BadInput:
    return BadInput(
        f"no job has been started under the request id {run_id}; give its name, command and options in full"
    )


def forget_run(context: Context, run_id: str, force: bool = False) -> bool:
    """Stop tracking a run whose output is not wanted or is gone. Nothing on its server is touched."""
    get_run(context, run_id)

    def edit(transaction: Transaction) -> bool:
        run = transaction.first(Run, id=run_id)
        if run is None:
            return False
        if not force and run.agent != context.agent:
            raise Held(f"the run {run.id} belongs to {run.agent}; forcing it is possible, and audited")
        if run.is_queued:
            raise BadInput(f"{run.id} has not started; take it out of its queue with: gpupool job cancel {run.id}")
        if not force and run.launched and not run.has_ended:
            raise Held(f"the job of {run.id} was last seen {run.state}; wait for it, or force this (the job goes on)")
        transaction.archive(
            run if run.has_ended else run.model_copy(update={"state": "lost"}), "run.forget", forced=force
        )
        return True

    return context.change(edit)


def backup_of(context: Context, run: Run) -> Backup | None:
    """The copy that closed the run, or the newer one that has taken its place in a series."""
    if not run.backup_id:
        return None
    knowledge = context.knowledge()
    if closing := knowledge.first(Backup, id=run.backup_id):
        return closing
    later = knowledge.all(Backup, server_id=run.server_id, workspace=run.workspace)
    return max(later, key=lambda each: each.created_at, default=None)


def result_of(context: Context, run: Run) -> RunResult:
    backup = backup_of(context, run)
    shared = {field: getattr(run, field) for field in RunResult.model_fields.keys() & Run.model_fields.keys()}
    server = context.state().first(Server, id=run.server_id)
    shared["is_unprotected"] = bool(server and server.expires_at and not protection_of(context, server))
    return RunResult(**shared | {"request_id": run.id, "backup": backup, "suggestions": run.suggestions or []})
