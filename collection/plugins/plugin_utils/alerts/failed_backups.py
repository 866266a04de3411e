"""Keeping failed backups on record while a rule watches for them, whichever command tried."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Literal

from ...module_utils.errors import BadInput, Held, PoolError
from ..context import Context
from ..memory.records import Claim, Run, Server
from ..memory.store import Transaction
from ..timers.result import Failure, TickResult
from .records import AlertRule, BackupFailure, watches_backups
from .texts import one_line

Source = Literal["workspace", "tick", "protection"]

# For a failure that nothing will try again.
_LAPSES_AFTER = timedelta(days=1)
_SAVING_STEPS = ("evacuating", "backing up", "following its protection", "indexing the copies", "retiring")


@contextmanager
def noting_failure(context: Context, server: Server, workspace: str, target_was_typed: bool = False) -> Iterator[None]:
    """A target that was mistyped just now is no failure of the pool. A standing one that is unusable is."""

    def note(error: str | None) -> None:
        with suppress(PoolError):  # The backup's own outcome is what its caller needs.
            context.change(lambda transaction: _note(transaction, server, "workspace", workspace, error, context.now()))

    try:
        yield
    except (PoolError, OSError) as error:
        if not (isinstance(error, Held) or (target_was_typed and isinstance(error, BadInput))):
            note(str(error))
        raise
    note(None)


def note_tick(
    transaction: Transaction, context: Context, tick: TickResult | None, seen: dict[str, Sequence[str] | None]
) -> None:
    """`seen` has, by the id of each server that answered, its protecting process's failures where they are known."""
    now, failing = context.now(), set()
    for server in transaction.all(Server):
        if not (login := context.find_login(server)):
            continue
        if (said := seen.get(server.id)) is not None:
            _note(transaction, server, "protection", login.account, "; ".join(said[:3]) or None, now)
        if tick is None or server.name in tick.deferred:
            continue
        failures = [each for each in tick.failures if each.server == server.name]
        if unsaved := failures and _not_on_record(transaction, server, failures):
            failing.add(server.id)
            error = "; ".join(each.summary().removeprefix(f"{server.name}: ") for each in unsaved[:3])
            _note(transaction, server, "tick", login.account, error, now)
        elif server.id in seen and all(each.step != "ticking" for each in failures):
            _note(transaction, server, "tick", login.account, None, now)
    for failure in transaction.all(BackupFailure):
        if failure.run_id:
            is_over = not transaction.first(Run, id=failure.run_id)
        else:
            is_left = not (
                transaction.first(Server, id=failure.server_id, enabled=True) or failure.server_id in failing
            )
            is_over = (failure.source == "workspace" or is_left) and now - failure.time > _LAPSES_AFTER
        if is_over:
            transaction.delete(failure, "backup.failure_end")


def summary_of(failure: BackupFailure) -> str:
    what = {
        "workspace": f"The backup of {failure.place} on {failure.server} failed",
        "tick": f"A tick could not save the work on {failure.server}",
        "protection": f"{failure.server} could not save its work by itself",
    }
    return f"{what[failure.source]}: {failure.error}"


def _not_on_record(transaction: Transaction, server: Server, failures: list[Failure]) -> list[Failure]:
    """The tick's failures to save that `noting_failure` has not noted."""
    noted = {each.place for each in transaction.all(BackupFailure, server_id=server.id, source="workspace")}
    work: list[Run | Claim] = [*transaction.all(Run, server_id=server.id), *transaction.all(Claim, server_id=server.id)]
    steps = {f"backing up {each.id}" for each in work if each.workspace in noted}
    return [each for each in failures if each.step.startswith(_SAVING_STEPS) and each.step not in steps]


def _note(
    transaction: Transaction, server: Server, source: Source, place: str, error: str | None, now: datetime
) -> None:
    key = f"{server.id}:{source}:{place}"
    known = transaction.first(BackupFailure, id=key)
    if known and error is None:
        transaction.delete(known, "backup.failure_end")
    if known or error is None:
        return
    if transaction.first(Server, id=server.id) and watches_backups(transaction.all(AlertRule), server):
        run = transaction.first(Run, server_id=server.id, workspace=place) if source == "workspace" else None
        failure = BackupFailure(
            id=key,
            server_id=server.id,
            server=server.name,
            source=source,
            place=place,
            run_id=run.id if run else None,
            error=one_line(error),
            time=now,
        )
        transaction.save(failure, "backup.fail", error=failure.error)
