"""Holds the record of each dataset against what its server has."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from ...module_utils.dataset_measure import Measure
from ...module_utils.errors import BadInput, PoolError, Unreachable
from ..context import Context
from ..memory.records import DatasetKind, Server
from ..memory.store import Transaction
from ..names import did_you_mean
from ..parallel import side_by_side
from .records import MissingDataset, Registered
from .registry import list_datasets, list_missing, measure, on_record

State = Literal["ok", "missing", "changed", "unreachable"]


class Verdict(BaseModel):
    name: str
    server: str
    kind: DatasetKind
    path: str
    state: State
    detail: str | None = None
    # Whether the record now says something else, the time of the check apart.
    changed: bool = False


def verify_datasets(
    context: Context, server_name: str | None = None, name: str | None = None, content: bool = False
) -> list[Verdict]:
    """By size, count and modification times, and with `content` by hash. A retired server is checked only by name."""
    listed = [*list_datasets(context, server_name), *list_missing(context, server_name)]
    chosen = [dataset for dataset in listed if name in (None, dataset.name)]
    if name and not chosen:
        hint = did_you_mean(name, (dataset.name for dataset in listed))
        raise BadInput(f"{server_name or 'the pool'} has no dataset named {name!r}{hint}")
    state = context.state()
    records = {
        server.id: [
            known for each in chosen if each.server_id == server.id if (known := on_record(state, server, each.name))
        ]
        for server in state.all(Server)
        if server_name or not server.retired_at
    }
    servers = [server for server in state.all(Server) if records.get(server.id)]
    looks = side_by_side(lambda server: _look(context, server, records[server.id], content), servers, most=16)

    def edit(transaction: Transaction) -> list[Verdict]:
        return [
            _settle(transaction, server, known, found, context.now())
            for server, results in zip(servers, looks, strict=True)
            for known, found in zip(records[server.id], results, strict=True)
        ]

    return context.change(edit) if servers else []


def fault_in(verdicts: list[Verdict]) -> PoolError | None:
    """`Unreachable` only where nothing that could be seen is wrong."""
    faulty = [each for each in verdicts if each.state != "ok"]
    kind = Unreachable if all(each.state == "unreachable" for each in faulty) else PoolError
    return kind("; ".join(f"{each.name} is {each.state}: {each.detail}" for each in faulty)) if faulty else None


def _look(
    context: Context, server: Server, records: list[Registered], content: bool
) -> list[Measure | PoolError | None]:
    results: list[Measure | PoolError | None] = []
    for known in records:
        try:
            results.append(measure(context, server, known.path, known, content))
        except Unreachable as error:
            return results + [error] * (len(records) - len(results))
        except PoolError as error:
            results.append(error)
    return results


def _settle(
    transaction: Transaction, server: Server, known: Registered, found: Measure | PoolError | None, now: datetime
) -> Verdict:
    state, detail, after = _judge(known, found)
    verdict = Verdict(name=known.name, server=server.name, kind=known.kind, path=known.path, state=state, detail=detail)
    # Someone may have added or forgotten it while it was being measured.
    if state != "unreachable" and on_record(transaction, server, known.name) == known:
        verdict.changed = after != known
        if type(after) is not type(known):
            transaction.remove(known)
        after = after.model_copy(update={"verified_at": now} if state == "ok" else {})
        transaction.save(after, "dataset.verify", name=known.name, state=state)
    return verdict


def _judge(known: Registered, found: Measure | PoolError | None) -> tuple[State, str | None, Registered]:
    if isinstance(found, PoolError):
        return "unreachable", str(found), known
    difference = found and known.difference_from(found)
    if found and difference and found["unreadable"]:
        return "unreachable", f"cannot read {found['unreadable'][0]}", known
    # A mount point stays behind, empty, when its disk is gone.
    if found is None or (difference and not found["files"]):
        return "missing", "the folder is empty" if found else "the path does not exist", MissingDataset(**dict(known))
    after = Registered(**dict(known))
    if difference:
        after.difference, after.content_sha256, after.sha256 = difference, known.known_hash, None
        after.source, after.withdrawn_source = None, known.source or known.withdrawn_source
        return "changed", difference, after
    if known.difference:
        after.difference, after.source, after.withdrawn_source = None, known.withdrawn_source, None
        after.sha256 = known.known_hash if found["files"] == 1 else None
    after.files, after.listing_sha256 = found["files"], found["listing_sha256"]
    after.content_sha256 = found["content_sha256"] or known.content_sha256
    if not found["content_sha256"]:
        return "ok", None, after
    return "ok", "its content matches" if known.known_hash else "hashed for the first time", after
