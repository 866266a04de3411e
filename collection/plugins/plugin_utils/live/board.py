"""Everything that the dashboard shows of the present, from one probe of the pool."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from ..alerts.firing import AlertView, firing_alerts
from ..context import Context
from ..jobs.needs import spec_of
from ..jobs.waiting import ready_reason
from ..memory.records import Run
from ..queues.outlook import outlook_from
from .look import Look, take_look
from .marks import Marks
from .timeline import Span, Timeline
from .usage import usage_of
from .views import Usage

_MOST_JOBS = 50


class WaitingJob(BaseModel):
    """Without its command, which may hold a secret."""

    id: str
    position: int
    name: str
    agent: str
    queue: str
    gpus: int | None
    whole: bool
    submitted_at: datetime
    reason: str | None


class Board(Usage):
    alerts: list[AlertView]
    jobs_running: int
    jobs_waiting: int
    queue: list[WaitingJob]
    timeline: list[Span]
    # The memory could not be reached, so claims, jobs and alerts are from this machine's copy.
    is_from_copy: bool


@dataclass
class Sight:
    look: Look
    board: Board


class Boards:
    """Keeps what one look passes on to the next."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._marks = Marks()
        self._timeline = Timeline()

    def next(self) -> Sight:
        look = take_look(self._context)
        outlook = outlook_from(look.context, look.state, look.seen)
        queue = []
        for position, job in enumerate(outlook.jobs[:_MOST_JOBS], 1):
            decision, spec = outlook.decisions.get(job.id), spec_of(job)
            reason = (decision.reason or ready_reason(decision)) if decision else job.reason
            fields = job.model_dump(include={"id", "name", "agent", "queue"}) | {"submitted_at": job.created_at}
            queue.append(WaitingJob(**fields, position=position, gpus=spec.gpus, whole=spec.whole, reason=reason))
        with look.context.memory.one_look():
            board = Board(
                **dict(usage_of(look, self._marks)),
                alerts=firing_alerts(look.context),
                jobs_running=sum(row.get("state") == "running" for row in look.state.rows(Run)),
                jobs_waiting=len(outlook.jobs),
                queue=queue,
                timeline=self._timeline.update(look),
                is_from_copy=look.state.stale,
            )
        return Sight(look, board)
