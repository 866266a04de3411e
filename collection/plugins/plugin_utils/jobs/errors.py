"""The errors in a job's logs, read on its host or in its backup, and made fit to be shown."""

from __future__ import annotations

import os
from typing import Any, Literal

from pydantic import BaseModel

from ...module_utils import log_scan
from ...module_utils.errors import PoolError
from ..context import Context
from ..knowledge.secrets import mask_values
from ..memory.records import Backup, Run
from ..quantities import spell_size
from ..runs.follow import host_of
from ..search.excerpt import shown
from ..search.logs import LONGEST_LINE

SCAN_SECONDS = 20


class LogError(BaseModel):
    stream: Literal["stdout", "stderr"]
    # None beyond a part of the log that was skipped.
    line: int | None
    text: str
    # The mark of the rank or worker that wrote it.
    source: str | None
    # Of chained exceptions `text` is the first, and this is the last.
    led_to: str | None
    # The job made progress afterwards, so this may not be why it ended.
    went_on: bool
    excerpt: list[str]

    @property
    def place(self) -> str:
        where = f"line {self.line:,}" if self.line else "near its end"
        return f"{self.stream}, {where}" + (f", from {self.source}" if self.source else "")


class LogErrors(BaseModel):
    error: LogError | None = None
    last_error: LogError | None = None
    # Of stderr, or else of stdout, where no error explains the job's end or silence.
    last_lines: list[str] = []
    logs_from: Literal["host", "backup"] | None = None
    cut_short: bool = False
    warnings: list[str] = []


def read_errors(context: Context, run: Run, host_failure: PoolError | None = None) -> LogErrors:
    """After a `host_failure` the host is not asked again."""
    if host_failure is None:
        try:
            host = host_of(context, run)
            patient = host.within(host.timeout and host.timeout + SCAN_SECONDS)
            scanned = patient.call(log_scan.scan, str(run.workspace), run.id, SCAN_SECONDS)
            if scanned["has_logs"]:
                return _errors_of(run, scanned, "host")
            host_failure = PoolError(f"{run.server} has no logs of it in {run.workspace}")
        except PoolError as error:
            host_failure = error
    backups = context.knowledge().all(Backup, server_id=run.server_id, workspace=run.workspace)
    backups = sorted((each for each in backups if each.status != "lost"), key=lambda each: each.created_at)
    for backup in reversed(backups):
        if backup.storage == "controller" and backup.controller == context.controller:
            scanned = log_scan.scan(backup.location, run.id, SCAN_SECONDS)
            if scanned["has_logs"]:
                found = _errors_of(run, scanned, "backup")
                found.warnings.append(f"read the logs in the backup {backup.id}, since {host_failure}")
                return found
    remedy = f"; a copy may be had with: gpupool backup restore {backups[-1].id} --to FOLDER" if backups else ""
    return LogErrors(warnings=[f"the logs were not read: {host_failure}{remedy}"])


def _errors_of(run: Run, scanned: dict[str, Any], origin: Literal["host", "backup"]) -> LogErrors:
    # A forwarded value need not look like a secret, but this machine may still have it.
    names = run.spec.forwarded if run.spec else ()
    values = [line.strip() for name in names for line in os.environ.get(name, "").splitlines()]

    def masked(text: str) -> list[str]:
        return [line[:LONGEST_LINE] for line in shown(mask_values(text, values)).split("\n")]

    def error_of(found: dict[str, Any] | None) -> LogError | None:
        if found is None:
            return None
        texts = {key: masked(found[key])[0] if found[key] else None for key in ("text", "led_to", "source")}
        texts["source"] = texts["source"] and texts["source"].rstrip(":")
        return LogError(**found | texts | {"excerpt": masked("\n".join(found["excerpt"]))})

    skipped = scanned["skipped_bytes"]
    warning = f"{spell_size(skipped)} in the middle of the logs were not searched, since {SCAN_SECONDS} s had passed"
    return LogErrors(
        error=error_of(scanned["error"]),
        last_error=error_of(scanned["last_error"]),
        last_lines=masked("\n".join(scanned["last_lines"])) if scanned["last_lines"] else [],
        logs_from=origin,
        cut_short=bool(skipped),
        warnings=[warning] if skipped else [],
    )
