"""What a waiting job needs from the machine that submitted it: its variables and its source. Private to the account."""

from __future__ import annotations

import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ...module_utils.errors import BadInput, PoolError
from ...module_utils.files import replace_file
from ...module_utils.locks import wait_for_lock
from .. import service
from ..context import Context
from ..environments.models import EnvironmentRequest
from ..memory.records import JobSpec, Run
from ..memory.store import data_folder
from ..workspaces.source import source_files


class SpoolError(PoolError):
    """It cannot be written."""


class Spool:
    def __init__(self, context: Context, job_id: str) -> None:
        self._folder = _root(context) / job_id
        self._variables = self._folder / "variables.json"
        self._source = self._folder / "src"

    @contextmanager
    def turn(self, wait: bool = False) -> Iterator[bool]:
        """One process of this account works on a job at a time, and a killed one is followed at once."""
        try:
            descriptor = self._lock(wait)
        except OSError as error:
            raise SpoolError(f"cannot use the spool {self._folder}: {error.strerror}") from error
        try:
            yield descriptor is not None
        finally:
            if descriptor is not None:
                if not self._variables.exists():
                    shutil.rmtree(self._folder, ignore_errors=True)
                os.close(descriptor)

    def keep(self, variables: Mapping[str, str]) -> None:
        shutil.rmtree(self._source, ignore_errors=True)
        try:
            replace_file(str(self._variables), json.dumps(dict(variables)).encode())
        except OSError as error:
            raise SpoolError(f"cannot write to the spool {self._folder}: {error.strerror}") from error

    def keep_source(self, spec: JobSpec) -> None:
        """So that the job runs what was submitted, whatever is edited while it waits."""
        if _needs_spool(spec) and not service.outlives_job(self._folder):
            raise SpoolError(
                "the job has to wait, and its source, requirements and variables would be discarded; "
                f"set {service.VOLUME} {service.WHERE_TO_SET}"
            )
        if not spec.src or self._source.exists():
            return
        staged = self._folder / "src.new"
        shutil.rmtree(staged, ignore_errors=True)
        try:
            staged.mkdir()
            for name in source_files(Path(spec.src), spec.exclude):
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(Path(spec.src, name), staged / name, follow_symlinks=False)
            staged.rename(self._source)
        except OSError as error:
            raise SpoolError(f"cannot copy the source to the spool {self._folder}: {error}") from error

    def serves(self, spec: JobSpec) -> bool:
        return self._variables.exists() or not _needs_spool(spec)

    def variables(self) -> dict[str, str]:
        return dict(json.loads(self._variables.read_bytes())) if self._variables.exists() else {}

    def as_submitted(self, path: str, spec: JobSpec) -> Path:
        """The spool's copy of something in the source, where it has one."""
        if spec.src and Path(path).is_relative_to(spec.src):
            copy = self._source / Path(path).relative_to(spec.src)
            if copy.is_dir() or (copy.exists() and self._is_complete(copy)):
                return copy
        return Path(path)

    def _is_complete(self, requirements: Path) -> bool:
        """A requirements file may include one that is outside the source, or ignored."""
        from ..environments.request import read_request  # Late, as in `prepare_environment`.

        with suppress(BadInput):
            read_request(EnvironmentRequest(requirements=[requirements], source_root=self._source))
            return True
        return False

    def discard(self) -> None:
        """Call it during the turn, whose end removes the rest."""
        self._variables.unlink(missing_ok=True)

    def _lock(self, wait: bool) -> int | None:
        lock = self._folder / "lock"
        while True:
            self._folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
            except (FileNotFoundError, FileExistsError):
                if self._folder.is_file():
                    raise
                continue  # The last holder is removing the folder.
            is_taken = wait_for_lock(descriptor, math.inf if wait else 0)
            if is_taken and os.fstat(descriptor).st_nlink:
                return descriptor
            os.close(descriptor)
            if not is_taken:
                return None


def sweep(context: Context) -> None:
    """Remove what is left of jobs that have started or were cancelled, as from another machine."""
    root = _root(context)
    if context.dry_run or not root.is_dir():
        return
    needed = {run.id for run in context.state().all(Run) if run.may_need_starting}
    for job_id in set(os.listdir(root)) - needed:
        spool = Spool(context, job_id)
        with spool.turn() as taken:
            if taken and not ((run := context.state().first(Run, id=job_id)) and run.may_need_starting):
                context.memory.require_current()
                spool.discard()


def _needs_spool(spec: JobSpec) -> bool:
    return bool(spec.forwarded or spec.given or spec.src or spec.requirements)


def _root(context: Context) -> Path:
    return data_folder() / "spool" / context.memory.key
