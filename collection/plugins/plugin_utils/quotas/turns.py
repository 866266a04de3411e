"""Servers that take one job at a time."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from ..memory.records import Claim, Run
from ..memory.tables import Tables
from .usage import is_live


def turn_refusal(state: Tables, server_id: str, run_id: str | None, now: datetime | None = None) -> str | None:
    """`now` is given for a job that is about to claim. Such jobs take turns by their claims, and not by their runs."""
    other = next((each for each in _jobs_on(state, server_id, now) if each != run_id), None)
    return other and f"it takes one job at a time, and {other} is on it"


def _jobs_on(state: Tables, server_id: str, now: datetime | None) -> Iterator[str]:
    runs = [state.checked(Run, row) for row in state.rows(Run) if row.get("server_id") == server_id]
    for run in runs:
        never_claims = run.spec is not None and run.spec.gpus == 0
        if not run.has_ended and (now is None or run.launched or never_claims):
            yield run.id
    finished = {run.id for run in runs if run.has_ended}
    for row in state.rows(Claim):
        if row.get("server_id") == server_id and row.get("run_id") and row["run_id"] not in finished:
            claim = state.checked(Claim, row)
            if is_live(claim, now or claim.updated_at):
                yield row["run_id"]
