"""Starting a run's job, at most once."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils import job_start
from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ...module_utils.gpu_variables import gpu_variables
from ..claims.holding import own_active_claim
from ..context import Context
from ..environments.models import Environment, EnvironmentRequest
from ..limits.of_jobs import limits_at_start
from ..limits.records import for_host
from ..memory.records import Claim, JobSpec, Run, Server
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_variable, unset_variable
from ..queues.records import Queue
from ..quotas.admission import server_takes_job
from ..quotas.turns import turn_refusal
from ..workspaces.environment import prepare_environment
from ..workspaces.prepare import workspace_variables
from .follow import back_to_pending, record_job
from .registry import find_run

# These describe a machine; the controller's values would break the job or unpin it.
_HOST_SPECIFIC = re.compile(
    "PATH|HOME|USER|LOGNAME|SHELL|PWD|OLDPWD|HOSTNAME|DISPLAY|XDG_RUNTIME_DIR"
    "|(CUDA|NVIDIA|ROCR|HIP)_VISIBLE_DEVICES"
    "|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|VIRTUAL_ENV|CONDA_(PREFIX|DEFAULT_ENV|EXE)|PYTHONHOME"
)
# The controller's own values name its folders, but a value that is typed is meant for the host.
_NOT_INHERITED = {"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_HOME", "TMPDIR"}


def job_variables(forwarded: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """The values of `forwarded` are read here and go to the job alone; no record or log has them."""
    for name in [*forwarded, *given]:
        if _HOST_SPECIFIC.fullmatch(check_variable(name)):
            raise BadInput(f"{name} belongs to the host and cannot be forwarded")
    for name, value in given.items():
        if not isinstance(value, str) or "\0" in value:
            raise BadInput(f"the value of {name} must be text, with no NUL")
    for name in forwarded:
        if name in _NOT_INHERITED:
            raise BadInput(f"{name} names folders of this machine; give the host's value, as {name}=VALUE")
        if name not in os.environ:
            raise BadInput(f"{unset_variable(name)} cannot be forwarded: it is not set")
    return {name: os.environ[name] for name in forwarded} | dict(given)


@dataclass(frozen=True)
class Site:
    """Where a job is about to start, and with what."""

    server: Server
    claim: Claim | None
    workspace: str
    environment: Environment
    command: list[str]
    cwd: str | None = None


def launch(
    context: Context, run: Run, claim_reference: str, variables: Mapping[str, str], environment: Environment | None
) -> Run:
    """Start the job in its claim's workspace. Without `environment` it gets the login's usual Python."""
    claim = own_active_claim(context, claim_reference)
    if claim.workspace is None:
        raise BadInput(f"the claim {claim.id} has no workspace yet; set one up first")
    server = context.server(claim.server_id)
    environment = environment or prepare_environment(context, server.name, EnvironmentRequest())
    site = Site(server, claim, claim.workspace, environment, run.command)
    placed, is_to_start = record_launch(context, run, site)
    if not is_to_start:
        return placed
    try:
        status = context.host(server).call(job_start.start, job_for_host(context, placed, site, variables))
    except Unreachable as error:
        raise Unreachable(f"{error}. The job may have started; see: {run.follow_command}") from error
    except PoolError:
        back_to_pending(context, run, "job.refused")
        raise
    return record_job(context, placed, status)


def record_launch(context: Context, run: Run, site: Site) -> tuple[Run, bool]:
    """On record before the host is asked, so that a job whose answer is lost can still be found.

    False where the job has started, ended, or been held or moved meanwhile.
    """
    server, claim_id = site.server, site.claim and site.claim.id
    update = {
        **site.environment.model_dump(include={"installed", "versions", "warnings"}),
        "server_id": server.id,
        "server": server.name,
        "account": context.login(server).account,
        "claim_id": claim_id,
        "gpus": site.claim.gpus if site.claim else [],
        "workspace": site.workspace,
        "cwd": site.cwd,
        "state": "unknown",
        "handed_over": run.engine != "plain",
        "reason": None,
    }

    def place(transaction: Transaction) -> tuple[Run, bool]:
        current = find_run(context, run.id, transaction) or run
        is_held = current.held or (current.spec and transaction.first(Queue, id=current.queue, held=True))
        is_amended = not current.launched and (is_held or (current.queue, current.spec) != (run.queue, run.spec))
        if current.started_at or current.engine_id or current.has_ended or is_amended:
            return current, False
        # The host starts an id once in each workspace, so an id may not have two places that could start it.
        is_elsewhere = (current.server_id, current.claim_id) not in ((None, None), (server.id, claim_id))
        if is_elsewhere and (current.launched or transaction.first(Claim, id=current.claim_id)):
            under = f", under {current.claim_id}" if current.claim_id else ""
            raise Held(f"the job of {run.id} is already being started on {current.server}{under}")
        if not current.launched and (refusal := _refusal(transaction, run, site)):
            raise Held(f"{server.name}: {refusal}")
        limits = limits_at_start(transaction, run, server, site.claim.gpus if site.claim else [])
        placed = (current if run.spec else run).model_copy(update=update | {"limits": limits})
        transaction.save(placed, "job.start")
        return placed, not context.dry_run

    return context.change(place)


def _refusal(state: Tables, run: Run, site: Site) -> str | None:
    """Of a submitted job that was not admitted through a claim of its own."""
    if run.spec is None or run.spec.cluster or (site.claim and not run.spec.claim):
        return None
    if site.claim is None:
        return server_takes_job(state, site.server, run.id)
    return turn_refusal(state, site.server.id, run.id) if site.server.one_job_at_a_time else None


def job_for_host(context: Context, run: Run, site: Site, variables: Mapping[str, str]) -> dict[str, Any]:
    spec = run.spec or JobSpec()
    return {
        **run.model_dump(include={"id", "workspace", "cwd", "claim_id", "gpus"}),
        **site.environment.model_dump(include={"python", "bin", "use_lock"}),
        **spec.model_dump(include={"record", "interactive"}),
        "command": site.command,
        "time_limit": spec.time_limit_seconds,
        "limits": for_host(run.limits) if run.limits and run.engine == "plain" else {},
        "lease_dir": site.server.lease_dir,
        "data_root": context.login(site.server).data_root,
        "variables": {**_merged(site.environment.variables, variables), **_job_contract(run, site)},
    }


def _merged(activation: Mapping[str, str], chosen: Mapping[str, str]) -> dict[str, str]:
    """A chosen search path goes before the environment's, and does not replace it."""
    joined = {
        name: f"{chosen[name]}:{activation[name]}"
        for name in chosen.keys() & activation.keys()
        if name.endswith("PATH")
    }
    return {**activation, **chosen, **joined}


def _job_contract(run: Run, site: Site) -> dict[str, str]:
    variables = workspace_variables(site.workspace) | {"GPUPOOL_RUN": run.id}
    if run.engine == "plain":
        variables |= gpu_variables(run.gpus)
    if site.claim and site.claim.share_mib:
        variables["GPUPOOL_SHARE_MIB"] = str(site.claim.share_mib)
    return variables
