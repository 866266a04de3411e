"""Making, listing and removing queues."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from ...module_utils.errors import Held
from ..context import Context
from ..memory.records import DEFAULT_QUEUE, Run
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_name
from .records import Queue, all_queues, check_priority


class QueueView(BaseModel):
    name: str
    priority: int
    held: bool
    servers: list[str]
    tags: list[str]
    pending: int
    running: int


class QueueChange(BaseModel):
    name: str
    changed: bool
    before: dict[str, Any] | None
    after: dict[str, Any] | None


def list_queues(context: Context) -> list[QueueView]:
    """Jobs are counted as last seen."""
    state = context.state()
    counts = Counter((run.queue, run.state) for run in state.all(Run) if run.spec)
    return [
        QueueView(name=name, **_settings(queue), pending=counts[name, "pending"], running=counts[name, "running"])
        for name, queue in sorted(all_queues(state).items(), key=lambda each: (-each[1].priority, each[0]))
    ]


def set_queue(
    context: Context,
    name: str,
    priority: int | None = None,
    held: bool | None = None,
    servers: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
) -> QueueChange:
    """What is None stays as it is."""
    check_name("queue name", name)

    def edit(transaction: Transaction) -> QueueChange:
        given = {
            "priority": priority and check_priority(priority),
            "held": held,
            "servers": servers and sorted({context.server(each, transaction).name for each in servers}),
            "tags": tags and sorted({check_name("tag", each) for each in tags}),
        }
        before = all_queues(transaction).get(name)
        update = {key: value for key, value in given.items() if value is not None}
        after = Queue.model_validate((before or Queue(id=name)).model_dump() | update)
        if after != before:
            transaction.save(after, "queue.set", **_settings(after))
        return QueueChange(
            name=name, changed=after != before, before=before and _settings(before), after=_settings(after)
        )

    return context.change(edit)


def remove_queue(context: Context, name: str) -> QueueChange:
    """The default queue only loses its settings."""

    def edit(transaction: Transaction) -> QueueChange:
        queue = transaction.first(Queue, id=name)
        if queue:
            _refuse_if_used(transaction, name)
            transaction.delete(queue, "queue.remove")
        return QueueChange(name=name, changed=bool(queue), before=queue and _settings(queue), after=None)

    return context.change(edit)


def _refuse_if_used(state: Tables, name: str) -> None:
    waiting = [run.id for run in state.all(Run, queue=name, started_at=None) if run.spec and not run.has_ended]
    if waiting and name != DEFAULT_QUEUE:
        raise Held(f"{len(waiting)} job(s) wait in {name}, such as {waiting[0]}; move or cancel them first")


def _settings(queue: Queue) -> dict[str, Any]:
    return queue.model_dump(include={"priority", "held", "servers", "tags"})
