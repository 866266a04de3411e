"""Starting one submitted job where the scheduler has put it: claim, set up, hand to its engine."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...module_utils import engine_ray, engine_slurm, job_control, job_orders, job_runner, job_start
from ...module_utils.errors import BadInput, Busy, Held, PoolError, Unreachable
from ...module_utils.job_state import ENDED
from ..claims import take
from ..claims.holding import release
from ..claims.request import ClaimRequest
from ..context import Context
from ..hosts.bundle import as_program
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..ray import jobs as ray
from ..runs.follow import host_of, record_job
from ..runs.launch import Site, job_for_host, record_launch
from ..slurm import jobs as slurm
from ..status.observe import Observation
from .needs import spec_of
from .set_up import SetUp
from .spool import Spool
from .terminal import attach

_Start = Callable[[dict[str, Any]], dict[str, Any] | None]
_STARTS: dict[str, _Start] = {"plain": job_start.start, "ray": engine_ray.start, "slurm": engine_slurm.start}
_SETTINGS = {"ray": ray.settings, "slurm": slurm.settings}
_UNPLACED: dict[str, object] = {
    **dict.fromkeys(("server_id", "server", "account", "claim_id", "workspace", "cwd", "limits")),
    "state": "pending",
    "handed_over": False,
    "gpus": [],
}


class CannotStart(PoolError):
    """The job has not started, and trying again would not help."""

    def __init__(self, error: PoolError) -> None:
        super().__init__(str(error))
        self.error = error


def start_job(
    context: Context,
    job: Run,
    server_name: str,
    request: ClaimRequest | None,
    seen: dict[str, Observation] | None = None,
) -> Run:
    """Call it as the job's agent, during the job's turn. Any error but `CannotStart` leaves it for another try."""
    server, spool = context.server(server_name), Spool(context, job.id)
    set_up = SetUp(context, job, server)
    reference = take.claim(context, request, seen=seen).id if request else spec_of(job).claim
    if reference and not request and not context.state().first(Claim, id=reference, state="active"):
        raise CannotStart(Held(f"the claim {reference}, under which it was to run, has ended"))
    try:
        engine_settings(context, job, server)
        site = set_up.carry_out(reference)
        placed, is_to_start = record_launch(context, job, site)
    except PoolError as error:
        release_unused_claims(context, job.id)
        raise error if isinstance(error, Unreachable | Busy | Held) else CannotStart(error) from None
    if is_to_start:
        placed = record_job(context, placed, _hand_over(context, placed, site, spool))
    if not placed.may_need_starting:
        spool.discard()
    release_unused_claims(context, job.id)
    return placed


def engine_settings(context: Context, job: Run, server: Server) -> dict[str, Any] | None:
    """Raises `BadInput` for what the job's engine cannot do."""
    return _SETTINGS[job.engine](context, job, server) if job.engine in _SETTINGS else None


def settle_start(context: Context, job: Run) -> Run:
    """After a start that got no answer. A job with a claim of its own then waits again; others keep their server."""
    server = context.server(str(job.server_id))
    claim_id = None if spec_of(job).claim else job.claim_id
    status = host_of(context, job).call(job_orders.withdraw, str(job.workspace), job.id, server.lease_dir, claim_id)
    if status or not claim_id:
        return record_job(context, job, status)

    def edit(transaction: Transaction) -> Run:
        current = transaction.first(Run, id=job.id)
        if current and current.is_unconfirmed and current.claim_id == claim_id:
            transaction.save(current := current.model_copy(update=_UNPLACED), "job.not_started")
        return current or job

    waiting = context.change(edit)
    release(context, claim_id)
    return waiting


def release_unused_claims(context: Context, job_id: str) -> None:
    """Those taken for the job under which nothing runs. One that this misses lapses by itself."""
    state = context.state()
    job = state.first(Run, id=job_id)
    in_use = job.claim_id if job and job.launched and not job.has_ended else None
    for claim in state.all(Claim, run_id=job_id, state="active"):
        if claim.id != in_use:
            with suppress(PoolError):
                release(context.acting_as(claim.agent), claim.id)


def _hand_over(context: Context, job: Run, site: Site, spool: Spool) -> dict[str, Any] | None:
    host, is_interactive = context.host(site.server), spec_of(job).interactive
    try:
        order = job_for_host(context, job, site, spool.variables())
        if is_interactive or job.engine != "plain":
            order |= {"engine": engine_settings(context, job, site.server), "runner": as_program(job_runner.run)}
        if not is_interactive:
            return host.call(_STARTS[job.engine], order)
        argv = host.call(engine_slurm.interactive_argv if job.engine == "slurm" else job_runner.stage, order)
    except PoolError as error:
        # An engine that fails may have taken the job all the same.
        is_final = isinstance(error, BadInput) or (job.engine == "plain" and type(error) is PoolError)
        raise CannotStart(error) if is_final else error from None
    spool.discard()
    attach(context, site.server, argv)
    status = host.call(job_control.status, site.workspace, job.id)
    if status and status["state"] in ENDED:
        return status
    # Its terminal is gone, and nobody can come back to it.
    host.call(job_runner.unstage, order["data_root"], job.id)
    return host.call(job_orders.cancel, site.workspace, job.id, 10)
