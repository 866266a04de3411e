"""Finding each failed job once for a rule, whether it is still open or was archived between two ticks."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from ..context import Context
from ..jobs.endings import ending_of
from ..memory.records import Run, Server
from ..memory.store import archive_of
from ..memory.tables import Tables
from .records import AlertRule

_FAILED = ("failed", "lost")

Archive = dict[str, list[dict[str, Any]]]


def read_archive(context: Context) -> Archive:
    return {
        state: [each for each in context.memory.log(archive_of(Run), f'"state": "{state}"') if each["state"] == state]
        for state in _FAILED
    }


def start_from(rule: AlertRule, state: Tables, archive: Archive, now: datetime) -> None:
    rule.jobs_since = now
    rule.jobs_archived = {name: len(entries) for name, entries in archive.items()}
    rule.jobs_open = [run.id for run in _open(state)]


def take_new(rule: AlertRule, state: Tables, archive: Archive) -> list[Run]:
    """Moves the rule's marks past them. `archive` must have been read before `state`, or a job could be in both."""
    found = [run for run in _open(state) if run.id not in rule.jobs_open]
    rule.jobs_open += [run.id for run in found]
    for name, entries in archive.items():
        done = rule.jobs_archived.get(name, 0)
        for entry in entries[done:]:
            if entry["id"] in rule.jobs_open:
                rule.jobs_open.remove(entry["id"])
            else:
                found.append(Run.model_validate(entry))
        rule.jobs_archived[name] = max(done, len(entries))
    return [run for run in found if _concerns(rule, run, state)]


def summary_of(run: Run) -> str:
    where = f" on {run.server}" if run.server else ""
    return f"The job {run.id} ({run.name!r} of {run.agent}){where} {'was lost' if run.state == 'lost' else 'failed'}"


def details_of(run: Run) -> str:
    return f"{ending_of(run)} See: gpupool job diagnose {run.id}"


def _open(state: Tables) -> list[Run]:
    return [state.checked(Run, row) for row in state.rows(Run) if row.get("state") in _FAILED]


def _concerns(rule: AlertRule, run: Run, state: Tables) -> bool:
    # Its end is by the host's clock, so that alone does not make it old.
    if rule.jobs_since and run.ended_at and max(run.created_at, run.ended_at) < rule.jobs_since:
        return False
    if run.server_id is None:
        return not (rule.servers or rule.tags)
    server = state.first(Server, id=run.server_id)
    return server is not None and rule.covers(server)
