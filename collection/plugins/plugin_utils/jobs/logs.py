"""A job's output: from its host, or from its backup once the host is gone."""

from __future__ import annotations

import base64
import codecs
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils import job_follow
from ...module_utils.errors import BadInput, PoolError
from ...module_utils.job_state import STREAMS, log_of
from ..context import Context
from ..memory.records import JobState, Run
from ..runs.follow import OnLog, host_of
from ..runs.registry import backup_of
from .finding import get_job

DEFAULT_LINES = 200


class Logs(BaseModel):
    id: str
    state: JobState
    exit_code: int | None
    stdout: str
    stderr: str
    cursor: str = Field(description="Give it as `since` to read only what follows")


def read_logs(context: Context, job_id: str, lines: int | None = None, since: str | None = None) -> Logs:
    """Up to 1 MiB of each stream: what follows the cursor `since`, or else the last lines."""
    job, read = get_job(context, job_id), dict.fromkeys(STREAMS, b"")
    lines = DEFAULT_LINES if lines is None and since is None else lines
    job, offsets = copy_logs(context, job, read.__setitem__, lines, since, only_one_chunk=True)
    texts = {}
    for stream, data in read.items():
        # A character that is only half there is left for the next answer.
        is_last = job.has_ended and len(data) < job_follow.CHUNK_BYTES
        texts[stream], used = codecs.utf_8_decode(data, "replace", is_last)
        offsets[stream] -= len(data) - used
    return Logs(
        **job.model_dump(include={"id", "state", "exit_code"}),
        **texts,
        cursor=",".join(str(offsets[stream]) for stream in STREAMS),
    )


def copy_logs(
    context: Context,
    job: Run,
    on_log: OnLog,
    lines: int | None = None,
    since: str | None = None,
    only_one_chunk: bool = False,
) -> tuple[Run, dict[str, int]]:
    """What is there now, byte for byte. Returns the job as it then stood, and how far each log was read."""
    offsets = _parse_cursor(since, lines)
    if job.workspace is None:
        return job, offsets
    try:
        offsets = starting_point(context, job, lines, since)
        found = host_of(context, job).call(job_follow.wait, job.workspace, job.id, 0, offsets)
        if found["job"] is None and job.has_ended:
            raise PoolError(f"{job.workspace} is no longer on {job.server}")
    except PoolError:
        if (backup := backup_of(context, job)) is None:
            raise
        return job, _from_backup(context, job, backup.id, on_log, lines, offsets, only_one_chunk)
    while True:
        chunks = {stream: base64.b64decode(data) for stream, data in found["logs"].items()}
        if _pass_on(chunks, offsets, on_log) or only_one_chunk:
            break
        found = host_of(context, job).call(job_follow.wait, job.workspace, job.id, 0, offsets)
    if found["job"] and not job.has_ended:
        job = job.model_copy(update={key: found["job"].get(key) for key in ("state", "exit_code")})
    return job, offsets


def starting_point(context: Context, job: Run, lines: int | None, since: str | None) -> dict[str, int]:
    offsets = _parse_cursor(since, lines)
    if lines is None:
        return offsets
    return host_of(context, job).call(job_follow.last_lines, str(job.workspace), job.id, lines)


def _from_backup(
    context: Context, job: Run, backup_id: str, on_log: OnLog, lines: int | None, offsets: dict[str, int], once: bool
) -> dict[str, int]:
    from ..backups.restore import restore_backup  # Late, since the host usually answers.

    with tempfile.TemporaryDirectory(prefix="gpupool-logs-") as folder:
        wanted = {log_of("", job.id, stream) for stream in STREAMS}
        restore_backup(context, backup_id, Path(folder), wanted=wanted.__contains__)
        offsets = offsets if lines is None else job_follow.last_lines(folder, job.id, lines)
        while True:
            chunks = {name: job_follow.chunk_of(log_of(folder, job.id, name), offsets[name]) for name in STREAMS}
            if _pass_on(chunks, offsets, on_log) or once:
                return offsets


def _pass_on(chunks: Mapping[str, bytes], offsets: dict[str, int], on_log: OnLog) -> bool:
    """True once both logs are read to their ends."""
    for stream, chunk in chunks.items():
        offsets[stream] += len(chunk)
        on_log(stream, chunk)
    return all(len(chunk) < job_follow.CHUNK_BYTES for chunk in chunks.values())


def _parse_cursor(since: str | None, lines: int | None) -> dict[str, int]:
    if lines is not None and (since is not None or lines < 0):
        raise BadInput("give a number of lines from 0 up or a cursor, not both")
    numbers = (since or "0,0").split(",")
    if len(numbers) != len(STREAMS) or not all(each.isdecimal() and len(each) < 19 for each in numbers):
        raise BadInput(f"{str(since)[:60]!r} is not a cursor; give the `cursor` of an earlier answer, or 0,0")
    return dict(zip(STREAMS, map(int, numbers), strict=True))
