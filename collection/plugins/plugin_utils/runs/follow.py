"""Following a job to its end, across dropped connections."""

from __future__ import annotations

import base64
import time
from collections.abc import Callable
from typing import Any

from ...module_utils import job_follow
from ...module_utils.errors import Held, PoolError, Unreachable
from ...module_utils.job_state import STREAMS, UNENDED
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Enforcement, Run
from ..memory.store import Transaction
from ..status.observe import JobStatus
from ..status.reconcile import with_job

OnLog = Callable[[str, bytes], None]

_POLL_SECONDS = 10
RECONNECT_SECONDS = 600
_SEARCHED_BYTES = 256 << 10


def host_of(context: Context, run: Run) -> Host:
    server = context.server(str(run.server_id))
    account = context.login(server).account
    if account != run.account:
        raise Held(f"the run {run.id} belongs to the account {run.account} on {server.name}, and yours is {account}")
    return context.host(server, only_looking=True)


def refresh(context: Context, run: Run) -> Run:
    """Ask the host once how the job stands."""
    if run.launched and not run.has_ended:
        found = host_of(context, run).call(job_follow.wait, str(run.workspace), run.id, 0)
        run = record_job(context, run, found["job"])
    return with_suggestions(context, run)


def wait(
    context: Context,
    run: Run,
    on_log: OnLog | None = None,
    give_up: Callable[[], bool] = lambda: False,
    meanwhile: Callable[[], None] = lambda: None,
) -> Run:
    """Until the job has ended, which is then recorded. `meanwhile` is called now and then while it runs."""
    if not run.has_ended:
        run = record_job(context, run, watch(context, run, on_log, give_up, meanwhile))
    return with_suggestions(context, run)


def watch(
    context: Context,
    run: Run,
    on_log: OnLog | None,
    give_up: Callable[[], bool],
    meanwhile: Callable[[], None] = lambda: None,
    offsets: dict[str, int] | None = None,
    patience: float = _POLL_SECONDS,
) -> dict[str, Any] | None:
    """The job's last status. `on_log` gets every byte of each stream once, from its start or from `offsets`."""
    host = host_of(context, run)
    offsets = dict(offsets or dict.fromkeys(STREAMS, 0)) if on_log else None
    patience = min(patience, run.backup_every_seconds or patience)
    lost_since = None
    while not give_up():
        try:
            found = host.call(job_follow.wait, str(run.workspace), run.id, patience, offsets)
        except Unreachable as error:
            lost_since = lost_since or time.monotonic()
            if time.monotonic() - lost_since > RECONNECT_SECONDS:
                raise Unreachable(f"{error}. Pick the job up again with: {run.follow_command}") from error
            pause_after(time.monotonic() - lost_since)
            continue
        lost_since = None
        chunks = {stream: base64.b64decode(data) for stream, data in found["logs"].items() if data}
        if on_log and offsets:
            for stream, chunk in chunks.items():
                offsets[stream] += len(chunk)
                on_log(stream, chunk)
        if not found["job"] or found["job"]["state"] not in UNENDED:
            # Only a full chunk means more to come: a process that the job left behind may write for ever.
            if all(len(chunk) < job_follow.CHUNK_BYTES for chunk in chunks.values()):
                return dict(found["job"]) if found["job"] else None
        else:
            meanwhile()
            time.sleep(0.2 if chunks else 0)
    raise PoolError(f"stopped waiting; pick the job up again with: {run.follow_command}")


def pause_after(silence: float) -> None:
    """Before asking again a host that has not answered for so many seconds."""
    time.sleep(min(15, 1 + silence / 4))


def confirm_launch(context: Context, run: Run) -> Run:
    """A start that got no answer either happened or did not; if not, the run is back to being set up."""
    if run.state == "unknown" and (run := refresh(context, run)).started_at is None and not run.spec:
        return back_to_pending(context, run, "job.not_started")
    return run


def back_to_pending(context: Context, run: Run, action: str) -> Run:
    """Leaves alone the record of a run that another process has started or closed meanwhile."""
    pending = run.model_copy(update={"state": "pending"})

    def edit(transaction: Transaction) -> None:
        if transaction.first(Run, id=run.id, started_at=None):
            transaction.save(pending, action)

    context.change(edit)
    return pending


def log_tails(context: Context, run: Run, size: int) -> dict[str, str]:
    return host_of(context, run).call(job_follow.tails, str(run.workspace), run.id, size)


def record_job(context: Context, run: Run, status: dict[str, Any] | None) -> Run:
    job = JobStatus(**status) if status else None
    enforcement = {name: Enforcement(**found) for name, found in (status or {}).get("enforcement", {}).items()}

    def edit(transaction: Transaction) -> Run:
        current = transaction.first(Run, id=run.id)
        is_elsewhere = current and (current.server_id, current.workspace) != (run.server_id, run.workspace)
        if current and (current.has_ended or (is_elsewhere and (current.launched or job is None))):
            return current
        updated = with_job(run if is_elsewhere or not current else current, job)
        if enforcement:
            updated = updated.model_copy(update={"enforcement": enforcement})
        if current:
            transaction.save(updated, "job.update", state=updated.state, exit_code=updated.exit_code)
        return updated

    return context.change(edit)


def with_suggestions(context: Context, run: Run) -> Run:
    if run.state not in ("failed", "lost") or run.suggestions is not None or run.workspace is None:
        return run
    # Late, since only a failed job needs it.
    from ..search.ask import ADVICE, search

    log = "\n".join(log_tails(context, run, _SEARCHED_BYTES).values())
    found = search(context, log, kinds=ADVICE, failed_on=run.server) if log.strip() else None
    hits = found.hits if found and found.verdict != "none" else []
    # The log's own lines stay out of the memory: they may hold a token.
    run = run.model_copy(update={"suggestions": [hit.model_copy(update={"line": None}) for hit in hits]})

    def edit(transaction: Transaction) -> None:
        if transaction.first(Run, id=run.id):  # Another process may have closed it meanwhile.
            transaction.save(run, "job.diagnose")

    context.change(edit)
    return run
