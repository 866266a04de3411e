"""Named queues, and the order in which their jobs are served."""

from __future__ import annotations

from pydantic import Field

from ...module_utils.errors import BadInput
from ..memory.records import DEFAULT_QUEUE, Record, Run
from ..memory.tables import Tables
from ..names import did_you_mean
from ..status.views import ServerStatus

MOST_PRIORITY = 1000


class Queue(Record):
    """Its id is its name."""

    document = "state"
    table = "queues"

    priority: int = 0
    held: bool = False
    # With neither, its jobs may go to any server.
    servers: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)

    def serves(self, server: ServerStatus) -> bool:
        has_tags = {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in server.tags}
        return has_tags and (not self.servers or server.name in self.servers)


def all_queues(state: Tables) -> dict[str, Queue]:
    return {DEFAULT_QUEUE: Queue(id=DEFAULT_QUEUE)} | {queue.id: queue for queue in state.all(Queue)}


def get_queue(state: Tables, name: str) -> Queue:
    queues = all_queues(state)
    if name not in queues:
        hint = did_you_mean(name, queues) or "; make one with: gpupool queue set NAME"
        raise BadInput(f"there is no queue named {name[:80]!r}{hint}")
    return queues[name]


def check_priority(priority: int) -> int:
    if abs(priority) > MOST_PRIORITY:
        raise BadInput(f"a priority is from -{MOST_PRIORITY} to {MOST_PRIORITY}, and higher goes first")
    return priority


def waiting_jobs(state: Tables) -> list[Run]:
    """By the queue's priority, then the job's, then age."""
    priorities = {name: queue.priority for name, queue in all_queues(state).items()}
    jobs = [run for run in state.all(Run, state="pending") if run.is_queued]
    return sorted(jobs, key=lambda job: (-priorities.get(job.queue, 0), -job.priority, job.created_at))
