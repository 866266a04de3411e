"""Whether a run put the pool to the test at all. One in which nothing works also breaks no invariant."""

import re
from collections import Counter

from . import faults
from .agents import MIX

_LEAST_SHARE_ACKNOWLEDGED = 0.5


def gaps(history, operations, fault_kinds):
    done = Counter(each.kind for each in history.operations.values() if each.acknowledged)
    found = [f"no {kind} was acknowledged" for kind in MIX if not done[kind]]
    if not history.job_ends:
        found.append("no job ran")
    if len(history.operations) < operations:
        found.append(f"only {len(history.operations)} operations of {operations} were made")
    if done.total() < _LEAST_SHARE_ACKNOWLEDGED * len(history.operations):
        found.append(f"only {done.total()} operations of {len(history.operations)} were acknowledged")
    struck = strikes(history)
    return found + [f"this fault never struck: {kind}" for kind in fault_kinds if not struck[kind]]


def strikes(history):
    """By kind, how many faults met an operation."""
    operations = list(history.operations.values())
    return Counter(fault.kind for fault in history.faults.values() if any(_met(fault, each) for each in operations))


def _met(fault, operation):
    if not (operation.start < fault.end and fault.start < operation.end):
        return False
    if fault.kind == faults.KILL:
        return operation.agent == fault.target and operation.outcome is None
    if fault.kind in faults.DISK_FAULTS:
        said = " ".join([operation.error, *operation.result.get("failures", [])])
        # An error need not say which disk is full, so it counts if the operation writes to this one.
        writes_there = {
            faults.MEMORY_DISK: operation.memory == fault.target and "the memory" in said,
            faults.HOST_DISK: fault.target in said,
            faults.BACKUP_DISK: operation.kind == "tick" or operation.arguments.get("to") == "controller",
        }
        return writes_there[fault.kind] and bool(re.search("No space left|bytes free", said))
    if fault.kind == faults.CONTROLLER_CLOCK:
        return operation.agent == fault.target
    server = operation.result.get("server") or operation.arguments.get("server")
    return operation.kind in ("status", "tick", "claim", "job", "backup") and server in (None, fault.target)
