from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from gpupool import BadInput, types
from gpupool.types import Duration, Installer, OnConflict, OnLog, Size

from .base import Methods, given, in_seconds
from .checking import checked


class RunMethods(Methods):
    """Runs and environments."""

    @checked
    def run(
        self,
        command: Sequence[str] = (),
        *,
        name: str | None = None,
        server: str | None = None,
        gpus: int | None = None,
        whole: bool = False,
        duration: Duration = None,
        stop_when_overdue: bool = False,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        min_disk: Size = None,
        tags: Sequence[str] = (),
        src: str | Path | None = None,
        exclude: Sequence[str] = (),
        datasets: Sequence[str] = (),
        models: Sequence[str] = (),
        requirements: Sequence[str | Path] = (),
        packages: Sequence[str] = (),
        extras: Sequence[str] = (),
        conda_packages: Sequence[str] = (),
        environment: str | None = None,
        installer: Installer = "auto",
        on_conflict: OnConflict = "fail",
        env: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        backup_dir: str | Path | None = None,
        backup_to: str | None = None,
        backup_every: Duration = None,
        backup_keep: PositiveInt = 3,
        backup_scope: types.Scope = "auto",
        resume_from: str | None = None,
        detach: bool = False,
        request_id: str | None = None,
        on_log: OnLog | None = None,
    ) -> types.RunResult:
        """Claim, set up, run the `command` in the workspace's src, back up and release.

        Without a `name` it is called after its script, as a submitted job is.
        `backup_dir` is a folder here for the backup, and the `backup_scope` auto also evacuates a server in its last
        hour. `resume_from` is a backup or a run whose output it starts with. With `detach` it returns once the job has
        started. Repeating a `request_id` picks its run up, or returns its result. `on_log` is called from another
        thread with "stdout" or "stderr" and that stream's next bytes.

        A job that fails is a result. Raises `Held` when not enough is free, and `PoolError` when the set-up or the
        backup fails. Ctrl-C raises `KeyboardInterrupt`, and a job that has started goes on. A dry run's result is
        pending, and has the server, GPUs, workspace and packages that it would get.
        """
        settings = given(locals(), but=("env", "variables", "backup_dir", "on_log"))

        from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
        from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path
        from ansible_collections.gpupool.core.plugins.plugin_utils.runs.launch import job_variables
        from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import find_run
        from gpupool.experiment import Interrupted, Observer, run_experiment
        from gpupool.playbook import Secret

        if not (resume_from or (request_id and find_run(self._context, request_id))):
            if not command:
                raise BadInput("a new run needs a command")
            settings["name"] = name or JobRequest(command=command).job_name()
        folders = {"src": src, "backup_dest": backup_dir}
        settings |= {key: local_path(folder) for key, folder in folders.items() if folder is not None}
        settings["requirements"] = list(map(local_path, requirements))
        settings["variables"] = {key: Secret(value) for key, value in job_variables(env, variables or {}).items()}
        try:
            with Observer(self._context, None if detach else on_log) as observer:
                return run_experiment(self._context, _as_variables(settings), observer) or observer.foreseen()
        except Interrupted as interruption:
            # A program that catches `PoolError` and goes on must still end.
            raise KeyboardInterrupt(str(interruption)) from None

    @checked
    def ensure_environment(
        self,
        server: str,
        *,
        packages: Sequence[str] = (),
        requirements: Sequence[str | Path] = (),
        extras: Sequence[str] = (),
        conda_packages: Sequence[str] = (),
        environment: str | None = None,
        installer: Installer = "auto",
        on_conflict: OnConflict = "fail",
    ) -> types.Environment:
        """Install only what is missing on a server, and report the versions.

        Raises `BadInput` for a malformed requirement, and `PoolError` for a conflict or a failed install.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import EnvironmentRequest
        from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path
        from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.environment import prepare_environment

        request = EnvironmentRequest(
            packages=list(packages),
            requirements=list(map(local_path, requirements)),
            extras=list(extras),
            conda_packages=list(conda_packages),
            name=environment,
            installer=installer,
            on_conflict=on_conflict,
        )
        return prepare_environment(self._context, server, request)


def _as_variables(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the items of a list are marked as text for Ansible, and JSON has no durations."""

    def plain(value: object) -> object:
        if isinstance(value, timedelta):
            return in_seconds(value)
        return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else value

    return {key: plain(value) for key, value in settings.items()}
