"""gpupool awx and gpupool semaphore."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .base import Call, command, group, warn

if TYPE_CHECKING:
    from ..consoles.project import Files
    from ..consoles.settings import Settings

awx = group("Offer the pool to a team in AWX.")
semaphore = group("Offer the pool to a team in Semaphore.")

Folder = Annotated[Path, Argument(help="The top folder of the repository that the server is to check out.")]
Repository = Annotated[str | None, Option(help="That repository's address.")]
Branch = Annotated[str, Option(help="Its branch.")]
Volume = Annotated[str | None, Option(help="A lasting folder in the server's jobs, for backups and waiting jobs.")]
Login = Annotated[str | None, Option(help="The agent whose logins to the servers are used; yours unless given.")]
HostKeys = Annotated[
    list[str] | None, Option("--host-key", help="A host key of an ssh:// memory; else those known here. Repeatable.")
]
TickMinutes = Annotated[int, Option(help="The minutes between scheduled ticks.")]
Overwrite = Annotated[bool, Option("--force", help="Also replace files that gpupool did not write.")]


@command(awx, "export", changes=True)
def export_awx(
    call: Call,
    folder: Folder,
    repository: Repository = None,
    branch: Branch = "main",
    volume: Volume = None,
    login: Login = None,
    host_keys: HostKeys = None,
    tick_minutes: TickMinutes = 5,
    organization: Annotated[str, Option(help="The AWX organization that owns it all.")] = "Default",
    image: Annotated[str, Option(help="Where AWX pulls the execution environment from.")] = "localhost/gpupool-ee",
    force: Overwrite = False,
) -> None:
    """Write an AWX project: playbooks, an execution environment, and the playbook that configures AWX."""
    from ..awx.export import awx_files

    settings = _settings(call, login, volume, host_keys, repository, branch, tick_minutes)
    _write(call, folder, awx_files(settings, organization, image), settings, force)


@command(semaphore, "export", changes=True)
def export_semaphore(
    call: Call,
    folder: Folder,
    repository: Repository = None,
    branch: Branch = "main",
    volume: Volume = None,
    login: Login = None,
    host_keys: HostKeys = None,
    tick_minutes: TickMinutes = 5,
    force: Overwrite = False,
) -> None:
    """Write a Semaphore project: playbooks, and the file that Semaphore imports."""
    from ..semaphore.export import semaphore_files

    settings = _settings(call, login, volume, host_keys, repository, branch, tick_minutes)
    _write(call, folder, semaphore_files(settings), settings, force)


def _settings(
    call: Call,
    login: str | None,
    volume: str | None,
    host_keys: list[str] | None,
    repository: str | None,
    branch: str,
    tick_minutes: int,
) -> Settings:
    from ..consoles.settings import settle

    memory = call.memory or os.environ.get("GPUPOOL_MEMORY")
    return settle(memory, login or call.context.agent, volume, host_keys or [], repository, branch, tick_minutes)


def _write(call: Call, folder: Path, files: Files, settings: Settings, force: bool) -> None:
    from ..consoles.project import write

    done = write(folder, files, settings.warnings(), force, call.dry_run)
    warn(done.warnings)
    summary = f"{done.folder}: {len(done.written)} files written, {len(done.unchanged)} unchanged"
    call.show(done, "\n".join([*done.written, summary]))
