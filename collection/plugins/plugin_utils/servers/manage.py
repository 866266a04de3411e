"""Adding, changing and removing servers."""

from __future__ import annotations

import os
import shlex
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput, Held, PoolError
from ...module_utils.lockdown_hold import FOLDER as LOCKDOWN_FOLDER
from ..alerts import records as alerts
from ..claims import reservations
from ..context import Context
from ..datasets.records import MissingDataset
from ..disks.records import DiskMount
from ..history.servers import keep_past, keep_terms
from ..limits import records as limits
from ..memory.expiry import expiry_warnings
from ..memory.records import Backup, Claim, Dataset, Run, Server
from ..memory.store import Transaction
from ..names import did_you_mean
from ..paths import records as paths
from ..power import records as power
from ..quotas import records as quotas
from ..ray import records as clusters
from ..status.observe import last_observed
from ..status.protection import Protection, protection_of
from ..status.reconcile import archive_claim, ended
from .backup_index import purge_index, require_choice, stranded_warnings
from .enrol import Enrolment, enrol
from .keys import fingerprint
from .plan import place_login, plan_login, plan_server, settings_of
from .spec import BackupChoice, ServerSpec
from .work import cancel_waiting, close_runs, reserved_on, waiting_for, work_on


class ServerChange(BaseModel):
    name: str
    changed: bool
    id: str | None = None
    before: dict[str, Any] = Field(default_factory=dict)
    after: dict[str, Any] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    error: str | None = None
    remaining: list[str] = Field(default_factory=list, description="What is still on a draining server")
    purged_backups: list[str] = Field(default_factory=list)
    kept_backups: list[str] = Field(default_factory=list)


def ensure_server(context: Context, spec: ServerSpec, restart_expiry: bool = False) -> ServerChange:
    """Add the server or bring it to the spec. A host is contacted only when the way into it changes."""
    enrolment = _contact_if_needed(context, spec)

    def edit(transaction: Transaction) -> ServerChange:
        before = transaction.first(Server, name=spec.name)
        if before is None and transaction.first(clusters.Cluster, name=spec.name):
            raise BadInput(f"{spec.name} is a Ray cluster's name, whose jobs would go to the server; choose another")
        server = plan_server(before, spec, context.now(), restart_expiry)
        current = context.find_login(server)
        login = enrolment.login if enrolment else plan_login(context, current, spec)
        if enrolment:
            server.host_keys = enrolment.host_keys
        if login:
            place_login(context, server, current, login, connects=bool(spec.ssh or spec.local))
        if before and before.lease_dir != server.lease_dir and transaction.all(Claim, server_id=server.id):
            raise Held(f"{server.name} has claims in {before.lease_dir}; release them before moving its lease folder")
        if before and before.engine != server.engine and (work := work_on(transaction, server, context.now())):
            raise Held(f"{server.name} is in use, so its engine cannot change: {'; '.join(work)}")
        old = describe_settings(context, before) if before else {}
        new = describe_settings(context, server)
        differences = sorted(key for key in new if new[key] != old.get(key))
        unknown_gpus = _unknown_gpus(context, server) if "exclude_gpus" in differences else []
        if before and {"draining", "enabled"}.intersection(differences):
            power.forget_settled(transaction, server)
        transaction.save(server, "server.change" if before else "server.add", changed=differences)
        return ServerChange(
            name=server.name,
            id=server.id,
            changed=server != before or bool(enrolment and enrolment.key_installed),
            before=old,
            after=new,
            remaining=work_on(transaction, server, context.now()) if server.draining else [],
            warnings=[*(enrolment.warnings if enrolment else []), *unknown_gpus, *_still_out(server)],
        )

    earlier, change, saved = context.change(
        lambda each: (each.first(Server, name=spec.name), edit(each), each.all(Server, name=spec.name))
    )
    if earlier:
        keep_terms(context, earlier, saved[0])
    change.warnings += expiry_warnings(context, saved)
    if change.before and change.before["expires"] != change.after["expires"]:
        change.warnings += _pass_on_expiry(context, saved[0])
    if saved[0].engine == "slurm" and (enrolment or change.before.get("engine") != "slurm"):
        change.warnings += _slurm_warnings(context, saved[0])
    if saved[0].shutdown_after_evacuation and not (change.before.get("shutdown_after_evacuation") or context.dry_run):
        from ..power.after_evacuation import opt_in_warnings

        change.warnings += opt_in_warnings(context, saved[0])
    return change


def _slurm_warnings(context: Context, server: Server) -> list[str]:
    """Only a warning: a refusal would throw away an enrolment that has worked."""
    if context.dry_run or context.find_login(server) is None:
        return []
    from ...module_utils import engine_slurm

    try:
        context.host(server).call(engine_slurm.version)
    except PoolError as error:
        remedy = f"If it is no Slurm login node: gpupool server set {server.name} --engine plain"
        return [f"no job can start there until Slurm answers. {str(error).rstrip('.')}. {remedy}"]
    return []


def _pass_on_expiry(context: Context, server: Server) -> list[str]:
    warnings = []
    for protection in context.state().all(Protection, server_id=server.id):
        if protection == protection_of(context, server):
            from ..backups.protection import protection_warnings

            warnings += protection_warnings(context, server)
        else:
            warnings.append(f"the protection of the account {protection.account} learns of this at its next tick")
    return warnings


def remove_server(
    context: Context, name: str, force: bool = False, backups: BackupChoice | None = None
) -> ServerChange:
    """Forget a server and purge its backup index. No file is touched, and its pitfalls and notes stay.

    Where copies survive it, `backups` must say whether their index is purged or kept; `force` does not choose.
    """
    state, index = context.state(), context.knowledge().all(Backup)
    if leaving := context.find_server(name, state):
        name = leaving.name

    def edit(transaction: Transaction) -> ServerChange:
        server = transaction.first(Server, name=name)
        if server is None:
            hint = did_you_mean(name, (each.name for each in transaction.all(Server)))
            return ServerChange(name=name, changed=False, warnings=[f"there is no {name!r}{hint}"] if hint else [])
        claims = transaction.all(Claim, server_id=server.id)
        runs = transaction.all(Run, server_id=server.id)
        obstacles = [f"{claim.agent} holds {claim.id} for {claim.task!r}" for claim in claims if claim.state != "ended"]
        obstacles += [f"the output of run {run.id} is not saved" for run in runs if not run.is_queued]
        obstacles += [f"the job {run.id} of {run.agent} waits for it" for run in waiting_for(transaction, server)]
        obstacles += reserved_on(transaction, server, context.now())
        if obstacles and not force:
            raise Held(f"{name} is in use: {'; '.join(obstacles)}. Settle that first, or force the removal")
        require_choice(server, index, backups)
        cancel_waiting(transaction, server, f"its server {name} was removed", context.now())
        close_work(transaction, server, "its server was removed", "run.forget", context.now())
        in_force = limits.left_in_force(transaction, server)
        if last_observed(context, server).lockdown:
            in_force.append(f"{name} stays locked down; root there lifts that with: sh {LOCKDOWN_FOLDER}/unlock")
        for subject in (quotas, reservations, paths, clusters, power, alerts, limits):
            subject.forget_server(transaction, server)
        for dataset in (
            each for kind in (Dataset, MissingDataset) for each in transaction.all(kind, server_id=server.id)
        ):
            transaction.delete(dataset, "dataset.remove", name=dataset.name)
        before, warnings = describe_settings(context, server), stranded_warnings(server, index) + in_force
        for mount in (each for each in transaction.all(DiskMount) if server.id in (each.server_id, each.peer_id)):
            warnings.append(
                f"{mount.server} has {mount.peer}:{mount.folder} mounted; "
                f"undo that with: gpupool disk unmount {mount.server} {shlex.quote(mount.path)}"
            )
        for protection in transaction.all(Protection, server_id=server.id):
            transaction.delete(protection, "server.unprotect")
            warnings.append(
                f"if {name} is still up, it still saves its work to {', '.join(protection.names)}, unindexed"
            )
        transaction.delete(server, "server.remove", forced=bool(obstacles), backups=backups)
        return ServerChange(name=name, id=server.id, changed=True, before=before, warnings=warnings)

    # The server goes first: a crash in between leaves too much in the index, never too little.
    change = context.change(edit)
    if leaving:
        keep_past(context, leaving)
    change.purged_backups, change.kept_backups = purge_index(context, name, change.id, backups)
    change.changed |= bool(change.purged_backups)
    return change


def close_work(transaction: Transaction, server: Server, reason: str, run_action: str, now: datetime) -> None:
    """End the claims and runs of a server that is gone for good."""
    for claim in transaction.all(Claim, server_id=server.id):
        archive_claim(transaction, claim if claim.state == "ended" else ended(claim, reason, now))
    close_runs(transaction, server, reason, run_action)


def _contact_if_needed(context: Context, spec: ServerSpec) -> Enrolment | None:
    before = context.state().first(Server, name=spec.name)
    context.memory.require_current()
    server = plan_server(before, spec, context.now())
    current = context.find_login(server)
    login = plan_login(context, current, spec)
    if login is None:
        if before is None:
            raise BadInput(f"{spec.name} is new, so it needs a connect string (ssh) or local")
        return None
    has_password = spec.password or os.environ.get(spec.password_env or "")
    if context.dry_run or (login == current and not spec.repin and not has_password):
        return None
    return enrol(server, login, spec, context.timeout, context.proxies())


def _unknown_gpus(context: Context, server: Server) -> list[str]:
    """Only a warning: the card may be off the bus just now."""
    seen = last_observed(context, server).hardware.gpus
    known = {name for gpu in seen for name in gpu.references}
    return [
        f"{server.name} had no GPU {name} when last seen" for name in server.excluded_gpus if seen and name not in known
    ]


def _still_out(server: Server) -> list[str]:
    if server.shut_down_at and not server.retired_at:
        return [f"{server.name} was shut down; once it is on again: gpupool server set {server.name} --enable"]
    remedy = f"gpupool server set {server.name} --expires DURATION"
    return [f"{server.name} is retired; a new expiry brings it back: {remedy}"] if server.retired_at else []


def describe_settings(context: Context, server: Server) -> dict[str, Any]:
    return settings_of(server, context.find_login(server)) | {
        "host_keys": [fingerprint(key) for key in server.host_keys],
        "logins": [login.agent for login in server.logins],
        "retired_at": server.retired_at.isoformat() if server.retired_at else None,
        "shut_down_at": server.shut_down_at.isoformat() if server.shut_down_at else None,
    }
