"""One status from what Slurm and the job's supervisor each say."""

from __future__ import annotations

from typing import Any

from . import job_state
from .slurm_records import ENDED, WAITING

# By the beginning of Slurm's code; the first that fits.
_WAITS = {
    "Resources": "waits for CPUs, memory or GPUs to come free",
    "Priority": "waits behind jobs of higher priority",
    "JobHeldUser": "is held",
    "JobHeldAdmin": "is held by an administrator",
    "BeginTime": "waits for its start time",
    "DependencyNeverSatisfied": "depends on a job in a way that can never be met",
    "Dependency": "waits for another job",
    "PartitionDown": "waits for its partition, which is down",
    "PartitionInactive": "waits for its partition, which is inactive",
    "PartitionTimeLimit": "asks for more time than its partition allows",
    "Partition": "asks for more than its partition has or allows",
    "ReqNodeNotAvail": "needs nodes that are down, drained or reserved",
    "Nodes required": "needs nodes that are down, drained or reserved",
    "NodeDown": "needs a node that is down",
    "Reservation": "waits for its reservation",
    "Licenses": "waits for a licence",
    "BadConstraints": "asks for what no node has",
    "Invalid": "has an account or QOS that is not valid",
    "Assoc": "is at a limit of its account",
    "QOS": "is at a limit of its QOS",
    "CONFIGURING": "waits for its nodes to boot",
}
_BUSY = {"COMPLETING": "Slurm is cleaning up after it", "SUSPENDED": "Slurm has suspended it"}
# To the supervisor, each of these looks like a cancellation or a plain failure.
_IMPOSED = {
    "TIMEOUT": {"state": "failed", "cause": "time_limit", "reason": "it reached its time limit"},
    "DEADLINE": {"state": "failed", "cause": "time_limit", "reason": "it could not end before its deadline"},
    "OUT_OF_MEMORY": {"state": "failed", "cause": "out_of_memory", "reason": "it ran out of memory"},
    "NODE_FAIL": {"state": "lost", "reason": "its node failed"},
    "BOOT_FAIL": {"state": "lost", "reason": "its node did not boot"},
    "PREEMPTED": {"state": "lost", "reason": "it had to give way to another job"},
    "CANCELLED": {"state": "cancelled"},
}


def has_ended(status: dict[str, Any]) -> bool:
    return status.get("state") in job_state.ENDED


def needs_no_explanation(supervised: dict[str, Any]) -> bool:
    return supervised.get("state") == "succeeded" or bool(has_ended(supervised) and supervised.get("cause"))


def verdict(slurm: dict[str, Any], supervised: dict[str, Any]) -> dict[str, Any]:
    """`supervised` is empty until the supervisor has started."""
    code = slurm["state"]
    status = {**supervised, "engine_id": slurm["id"]}
    if needs_no_explanation(supervised):
        return status
    if code in WAITING and not supervised:
        why = slurm["reason"] or code
        words = next((words for start, words in _WAITS.items() if why.startswith(start)), "waits to be scheduled")
        return {**status, "state": "pending", "reason": f"it {words} (Slurm: {why})"}
    if code not in ENDED:
        reason = f"{_BUSY[code]} ({code})" if code in _BUSY else None
        started_at = supervised.get("started_at") or slurm["started_at"]
        return {
            **status,
            "state": "running",
            "started_at": started_at,
            "exit_code": None,
            "ended_at": None,
            "reason": reason,
        }
    status.setdefault("ended_at", slurm["ended_at"])
    if code == "RESTARTED":
        return {**status, "state": "lost", "reason": "Slurm requeued it, and a job starts at most once"}
    if code in _IMPOSED:
        imposed = _IMPOSED[code]
        return {**status, **imposed, "reason": f"{imposed.get('reason', 'it was cancelled')} (Slurm: {code})"}
    if has_ended(supervised):
        return status
    if code not in ("COMPLETED", "FAILED"):
        return {**status, "state": "lost", "reason": "Slurm no longer knows it, and it left no result"}
    # The supervisor was killed or never ran, or a shared file system does not show its result yet.
    status.update(exit_code=slurm["exit_code"], started_at=supervised.get("started_at") or slurm["started_at"])
    if code == "COMPLETED":
        return {**status, "state": "succeeded"}
    hint = "" if supervised else "; do the compute nodes see the workspace, the data root and its Python?"
    return {**status, "state": "failed", "reason": f"it left no result (Slurm: {slurm['reason'] or code}){hint}"}
