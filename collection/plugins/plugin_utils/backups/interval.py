"""Backing up a job while it runs."""

from __future__ import annotations

import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from ...module_utils.errors import BadInput, PoolError
from .. import service
from ..context import Context
from ..memory.records import Run
from ..memory.store import Transaction
from ..quantities import parse_duration
from .create import BackupResult, backup_workspace
from .destinations import CONTROLLER, Target, named, on_controller

_ASK_EVERY_SECONDS = 30
_MOST_WARNINGS = 5


def saving_settings(
    context: Context, to: str | Path | None, every: str | float | timedelta | None, keep: int
) -> dict[str, Any]:
    """Checked, for a new run."""
    if keep < 1:
        raise BadInput("keep at least one backup")
    interval = parse_duration(every)
    destination = named(context, to) if to else None
    if service.name() and not to and not context.state().first(Target, is_default=True):
        on_controller()  # Refused now, and not when the GPUs have done their work.
    is_folder = destination and not destination.target and destination.storage == "controller" and to != CONTROLLER
    return {
        "backup_to": destination.root if destination and is_folder else to,
        "backup_every_seconds": interval and interval.total_seconds(),
        "backup_keep": keep,
    }


class Follower:
    """Saves a job for whoever waits for it. A failure becomes a warning, and the job is followed on."""

    def __init__(self, context: Context, run: Run) -> None:
        self._context = context
        self._run = run
        self._asked = time.monotonic()
        self.warnings: list[str] = []

    def __call__(self) -> None:
        every = self._run.backup_every_seconds
        if every and time.monotonic() - self._asked >= min(every, _ASK_EVERY_SECONDS):
            self._asked = time.monotonic()
            try:
                saved = save_if_due(self._context, self._run)
                news = saved.warnings if saved else []
            except PoolError as error:
                news = [f"a backup during the run failed: {error}"]
            self.warnings = list(dict.fromkeys(self.warnings + news))[:_MOST_WARNINGS]


def save_if_due(context: Context, run: Run) -> BackupResult | None:
    """The turn is taken in the memory first, so that of a follower and two ticks only one makes the copy."""
    if not run.backup_every_seconds:
        return None
    now = context.now()

    def take_turn(transaction: Transaction) -> Run | None:
        current = transaction.first(Run, id=run.id, state="running")
        last = current and (current.backed_up_at or current.started_at)
        if not (current and last) or (now - last).total_seconds() < (run.backup_every_seconds or 0):
            return None
        transaction.save(current.model_copy(update={"backed_up_at": now}), "run.backup")
        return current

    if not (due := context.change(take_turn)):
        return None
    return backup_workspace(
        context,
        str(due.server_id),
        str(due.workspace),
        scope="outputs",
        preferred=due.backup_to,
        series="interval",
        keep=due.backup_keep,
    )
