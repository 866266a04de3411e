"""What a job printed, and why it failed."""

from __future__ import annotations

import codecs
from typing import Annotated

from pydantic import Field

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.diagnose import diagnose
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.finding import get_job
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.logs import copy_logs
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import JobState
from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable

from ..replies import Reply
from ..tool import tool
from .arguments import JobId
from .knowledge import Advice

# Of each stream. Both fit in a reply even if JSON escapes every character.
_MOST_BYTES = 5000
_USUAL_LINES = 50


class Logs(Reply):
    id: str
    state: JobState
    exit_code: int | None
    stdout: str
    stderr: str
    cursor: str = Field(description="Give it next time, to read only what follows")


class Diagnosis(Reply):
    id: str
    state: JobState
    exit_code: int | None
    verdict: str
    finding: str
    excerpt: list[str] = Field(default=[])
    known: str = Field(description="How sure the memory is of its hits: match, unsure or none")
    hits: list[Advice]
    next_steps: list[str]


@tool(read_only=True)
def get_job_logs(
    context: Context,
    job_id: JobId,
    tail: Annotated[int | None, Field(ge=0, description="So many last lines; 50 unless given")] = None,
    cursor: Annotated[str | None, Field(description="Of an earlier reply; 0,0 is the start")] = None,
) -> Logs:
    """The end of a job's output, or what follows a cursor: up to 5 kB of each stream. Call at most once a minute."""
    read = {"stdout": b"", "stderr": b""}
    lines = _USUAL_LINES if tail is None and cursor is None else tail
    job, offsets = copy_logs(context, get_job(context, job_id), read.__setitem__, lines, cursor, only_one_chunk=True)
    texts, shortened = {}, []
    for stream, data in read.items():
        start, end = _excerpt(data, from_end=cursor is None)
        # A character that is only half there is left for the next reply.
        text, used = codecs.utf_8_decode(data[start:end], "replace", job.has_ended and end == len(data))
        offsets[stream] -= len(data) - start - used
        texts[stream] = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
        if start:
            shortened.append(f"{stream}: the first {start:,} bytes of these lines; the cursor 0,0 reads from the start")
        if end < len(data):
            shortened.append(f"{stream}: more follows; go on with the cursor, or leave it out to see the end")
    return Logs.of(job, **texts, cursor=",".join(str(offsets[stream]) for stream in read), shortened=shortened)


@tool(read_only=True)
def diagnose_job(context: Context, job_id: JobId) -> Diagnosis:
    """Why a job failed, waits or hangs: the first real error in its logs, and the known fixes for it."""
    found = diagnose(context, job_id)
    excerpt = found.error.excerpt if found.error else found.last_lines
    return Diagnosis.of(found, excerpt=excerpt, hits=list(map(Advice.of, found.hits)))


def _excerpt(data: bytes, from_end: bool) -> tuple[int, int]:
    """Cut between lines, or else between words, since half a secret is not recognised as one."""
    if len(data) <= _MOST_BYTES:
        return 0, len(data)
    window = data[-_MOST_BYTES:-1] if from_end else data[:_MOST_BYTES]
    gap = next((each for each in (b"\n", b"\r", b" ") if each in window), b"")
    if from_end:
        return len(data) - _MOST_BYTES + window.find(gap) + len(gap), len(data)
    return 0, window.rfind(gap) + len(gap)
