"""The pool from Python. A method imports the core when it is called, so a program loads only what it uses."""

from __future__ import annotations

import os

from pydantic import PositiveFloat

from gpupool.types import OnProgress

from .access import AccessMethods
from .alerts import AlertMethods
from .audit import AuditMethods
from .backups import BackupMethods
from .checking import checked
from .claims import ClaimMethods
from .datasets import DatasetMethods
from .disks import DiskMethods
from .jobs import JobMethods
from .knowledge import KnowledgeMethods
from .limits import LimitMethods
from .lockdown import LockdownMethods
from .memory import MemoryMethods
from .network import NetworkMethods
from .power import PowerMethods
from .queues import QueueMethods
from .ray import RayMethods
from .runs import RunMethods
from .servers import ServerMethods
from .timers import TimerMethods
from .usage import UsageMethods

__all__ = ["Pool"]


class Pool(
    ServerMethods,
    ClaimMethods,
    RunMethods,
    JobMethods,
    QueueMethods,
    RayMethods,
    KnowledgeMethods,
    DatasetMethods,
    BackupMethods,
    DiskMethods,
    NetworkMethods,
    TimerMethods,
    MemoryMethods,
    UsageMethods,
    AlertMethods,
    AuditMethods,
    AccessMethods,
    LimitMethods,
    LockdownMethods,
    PowerMethods,
):
    """One agent's handle on a pool. Threads may share it, and there is nothing to close.

    Results are the models of `gpupool.types`, with the fields of the commands' JSON. Any method raises `BadInput` for
    an argument of the wrong type or an unknown server, `Unreachable` where the memory's host or a server that it needs
    does not answer, and their base `PoolError` for any other failure.

    Arguments that many methods share:

    - `server`, `servers`: names or ids. Where they only narrow a list, none means all.
    - `tags`: what a server must be tagged with.
    - `name`: what the thing is called, and `path`: where it is.
    - `job`: a job, a run or its id. `claim`: a claim, or its id, task or server.
    - `gpus`: how many, one unless told. `whole`: the whole server instead. `share`: so much of one card's memory.
    - `duration`: the claim's countdown; None is no limit. With `stop_when_overdue`, a tick stops the job after it.
    - `gpu_model`: words of the card's name, such as "a100". `min_gpu_memory` is one card's; `min_ram`, `min_cores`
      and `min_disk` are the server's.
    - `src`: a folder here to sync into the workspace, minus .gitignore, .gpupoolignore and the patterns `exclude`.
    - `datasets`, `models`: names in the pool, linked in $GPUPOOL_DATASETS and $GPUPOOL_MODELS.
    - `requirements`: requirements.txt or pyproject.toml files here, with the latter's `extras`. `packages` and
      `conda_packages` are single requirements, and `installer` is what installs them.
    - `environment`: a named, reusable environment. `on_conflict`: whether a clash with what is installed fails,
      replaces it, or isolates the request in a named environment.
    - `env`: names of variables to forward to the job. `variables`: values to set. No record has either's values.
    - `backup_to`: a target or a server. `backup_every`: also back up at this interval, and keep `backup_keep` copies.
    - `cached`: go by what was last seen, and contact no server.
    - `yes`: confirms a disruptive action. `force`: goes ahead despite `Held`, and is audited.
    """

    @checked
    def __init__(
        self,
        memory: str | os.PathLike[str] | None = None,
        agent: str | None = None,
        *,
        dry_run: bool = False,
        timeout: PositiveFloat | None = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        """Open a memory, without reading it yet.

        `memory` is a folder or an ssh:// URL, `agent` is who acts, and `timeout` is the seconds in which a host must
        answer; they default to GPUPOOL_MEMORY, GPUPOOL_AGENT and GPUPOOL_TIMEOUT. With `dry_run`, methods return what
        they would do and change nothing. `on_progress` hears of transfers: a step, the bytes done and the bytes in all.
        Raises `BadInput` for a malformed URL.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

        self._context = Context(memory, agent, dry_run, timeout)
        self._context.on_progress = on_progress

    def __repr__(self) -> str:
        return f"Pool({self.memory!r}, {self.agent!r}{', dry_run=True' if self._context.dry_run else ''})"

    @property
    def memory(self) -> str:
        """The memory's folder or URL."""
        return self._context.memory.location

    @property
    def agent(self) -> str:
        """Who acts."""
        return self._context.agent

    @property
    def warnings(self) -> list[str]:
        """What the command line would print about the memory, such as the age of the copy that was last read."""
        return list(self._context.memory.warnings)
