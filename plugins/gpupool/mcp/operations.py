"""Long work, in a process of its own, so that it and its id outlive the server.

An operation is a private file that its process rewrites, and a lock that the process holds while it lives.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from ansible_collections.gpupool.core.plugins.module_utils.errors import BY_KIND
from ansible_collections.gpupool.core.plugins.module_utils.files import replace_file
from ansible_collections.gpupool.core.plugins.module_utils.locks import try_lock, wait_for_lock
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import new_id
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.store import data_folder
from gpupool import BadInput, PoolError

from .outcome import Document, is_error
from .replies import Work

_KEPT_FOR = timedelta(days=30)

State = Literal["running", "done", "failed", "lost"]


class Operation(BaseModel):
    """It has none of the arguments, which may hold secrets."""

    id: str
    tool: str
    agent: str
    started_at: datetime
    job_id: str | None = None
    state: State = "running"
    progress: str | None = None
    outcome: Document = {}

    def save(self, context: Context) -> None:
        replace_file(str(folder_of(context) / f"{self.id}.json"), self.model_dump_json().encode())

    def finish(self, context: Context, outcome: Document) -> None:
        self.state, self.outcome, self.progress = "failed" if is_error(outcome) else "done", outcome, None
        self.save(context)

    def reply(self) -> Work[Document]:
        """Raises the error that ended it."""
        if self.state == "failed":
            raise BY_KIND.get(self.outcome["error_kind"], PoolError)(self.outcome["error"])
        if self.state == "lost":
            again = f" with the request_id {self.job_id}" if self.job_id else ""
            raise PoolError(f"the process of {self.id} was ended before its work; call {self.tool} again{again}")
        return Work[Document](
            state=self.state,
            operation_id=self.id,
            job_id=self.job_id,
            progress=self.progress,
            result=self.outcome or None,
        )


def folder_of(context: Context) -> Path:
    return data_folder() / "operations" / context.memory.key


def start(context: Context, tool: str, arguments: Mapping[str, Any], job_id: str | None) -> str:
    """The arguments go through a pipe, and so are neither on disk nor in the list of processes."""
    operation = Operation(id=new_id("op"), tool=tool, agent=context.agent, started_at=context.now(), job_id=job_id)
    folder = folder_of(context)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    _forget_old(context)
    settings = {"memory": context.memory.location, "agent": context.agent, "timeout": context.timeout}
    request = {"settings": settings, "operation": operation.model_dump(mode="json"), "arguments": arguments}
    with (folder / f"{operation.id}.lock").open("wb") as lock, (folder / f"{operation.id}.log").open("wb") as log:
        try_lock(lock.fileno())
        operation.save(context)
        # -P, or a file in the agent's project could stand in for a module.
        argv = [sys.executable, "-P", "-m", f"{__package__}.worker", str(lock.fileno())]
        subprocess.run(
            argv,
            input=json.dumps(request).encode(),
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
            check=True,
        )
    return operation.id


def read(context: Context, operation_id: str, wait_seconds: float = 0) -> Operation:
    path = folder_of(context) / f"{operation_id}.json"
    if not (re.fullmatch(r"op-[0-9a-f]{10}", operation_id) and path.exists()):
        raise BadInput(f"this machine has no operation {operation_id[:80]!r}; list_operations gives those that it has")
    with path.with_suffix(".lock").open("ab") as lock:
        has_ended = wait_for_lock(lock.fileno(), wait_seconds, shared=True)
    operation = Operation.model_validate_json(path.read_bytes())
    if has_ended and operation.state == "running":
        operation.state = "lost"
    return operation


def newest_first(context: Context) -> list[Operation]:
    found = (read(context, path.stem) for path in folder_of(context).glob("op-*.json"))
    return sorted(found, key=lambda operation: operation.started_at, reverse=True)


def _forget_old(context: Context) -> None:
    for path in folder_of(context).glob("op-*.json"):
        with suppress(FileNotFoundError, BadInput):  # Another server may be at the same.
            is_old = time.time() - path.stat().st_mtime > _KEPT_FOR.total_seconds()
            if is_old and read(context, path.stem).state != "running":
                for suffix in (".json", ".log", ".lock"):
                    path.with_suffix(suffix).unlink()
