"""Bringing another memory's servers, knowledge and finished work into this one. Nothing here is ever deleted."""

from __future__ import annotations

from functools import partial

from pydantic import ValidationError

from ....module_utils.errors import BY_KIND, BadInput, PoolError
from ...context import Context
from ...names import local_path
from ..contents import Contents, of_memory, of_snapshot
from ..expiry import expiry_warnings_after_write
from ..records import Backup, Claim, Dataset, Note, Pitfall, Record, Run, Server
from ..store import AUDIT_LOG, Memory, Transaction, archive_of, is_url
from .history import History
from .records import Merger
from .report import MergeResult

_MERGED: dict[str, tuple[type[Record], ...]] = {"state": (Server, Dataset), "knowledge": (Pitfall, Note, Backup)}

# These decide where data and jobs go, who may hold what and whom hosts trust, so they are never taken over unasked.
_LEFT_OUT = {
    **{table: table for table in ("targets", "mirrors", "proxies", "quotas", "queues", "reservations")},
    "shared_paths": "shared paths",
    "ray_clusters": "Ray clusters",
    "alert_rules": "alerts",
    "limits": "limits",
}


def merge_memory(context: Context, source: str) -> MergeResult:
    """One commit for each document, servers first. A repeat finishes a merge that was cut off."""
    other = _read(context, source)
    counts = other.counts()
    history, finished = History(other.log(AUDIT_LOG)), _finished(other)
    start = MergeResult(source=other.source, memory=context.memory.location)
    if counts["claims"] or counts["runs"]:
        start.warnings.append(
            f"claims and open runs are not merged; {other.source} has {counts['claims']} and {counts['runs']}. "
            "Their GPUs stay held on the hosts, so release and collect them through that memory"
        )
    if settings := [name for table, name in _LEFT_OUT.items() if other.tables("state").content.get(table)]:
        start.warnings.append(f"the {' and '.join(settings)} of {other.source} are not merged; add those that you want")

    def edit(document: str, so_far: Merger | None, transaction: Transaction) -> Merger:
        result = (so_far.result if so_far else start).model_copy(deep=True)
        own_history = History(context.memory.log(AUDIT_LOG))
        merger = Merger(transaction, own_history, history, result, so_far.servers if so_far else {})
        for kind in _MERGED[document]:
            merger.merge(kind, other.tables(document).all(kind))
        if document == "state":
            _copy_finished(context, merger, finished)
        result.changed |= bool(transaction.lines)
        return merger

    servers_merged = context.change(partial(edit, "state", None))
    try:
        result = context.change(partial(edit, "knowledge", servers_merged), "knowledge").result
    except PoolError as error:
        if context.dry_run or not servers_merged.result.changed:
            raise
        said = [str(error), "The servers are merged; repeat the merge for the rest."]
        said += [f"conflict: {conflict.summary()}" for conflict in servers_merged.result.conflicts]
        raise BY_KIND[error.kind]("\n".join(said)) from error
    result.warnings += expiry_warnings_after_write(context)
    return result


def _read(context: Context, source: str) -> Contents:
    if not source.strip():
        raise BadInput("name the snapshot or memory to merge")
    if is_url(source) or local_path(source).is_dir():
        return of_memory(Memory(source, lambda: context.timeout))
    return of_snapshot(local_path(source))


def _finished(other: Contents) -> dict[type[Record], list[Record]]:
    try:
        return {kind: list(map(kind.model_validate, other.log(archive_of(kind)))) for kind in (Claim, Run)}
    except ValidationError as error:
        raise BadInput(f"the log of finished work in {other.source} has a damaged record") from error


def _copy_finished(context: Context, merger: Merger, finished: dict[type[Record], list[Record]]) -> None:
    transaction = merger.transaction
    for kind, records in finished.items():
        known = {entry.get("id") for entry in context.memory.log(archive_of(kind))}
        for record in records:
            if record.id not in known and not transaction.first(kind, id=record.id):
                transaction.add_finished(merger.rehomed(record))
                transaction.audit(record, f"{kind.__name__.lower()}.copy")
                merger.result.finished += 1
