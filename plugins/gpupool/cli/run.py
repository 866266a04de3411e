"""gpupool run: the experiment playbook, with progress and a live log."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import local_path

from . import known, options
from .base import Call, Finished, command, tell, warn
from .main import OWN_FAILURE

top = typer.Typer()

# Every other parameter of the command is a variable of the experiment role, under the same name.
_TRANSLATED = ("call", "words", "env", "replace", "isolate")


@command(top, "run", changes=True)
def run(
    call: Call,
    words: Annotated[list[str] | None, Argument(metavar="-- COMMAND", help="Runs in the workspace's src.")] = None,
    name: Annotated[str | None, Option(help="The run's name.")] = None,
    server: Annotated[
        str | None, Option(help="The server; one is chosen unless given.", autocompletion=known.servers)
    ] = None,
    gpus: options.Gpus = None,
    whole: options.Whole = False,
    duration: options.For = None,
    src: options.Source = None,
    exclude: options.Exclude = None,
    requirements: options.Requirements = None,
    packages: options.Packages = None,
    extras: options.Extras = None,
    conda_packages: options.Conda = None,
    environment: options.EnvironmentName = None,
    installer: options.Installer = "auto",
    replace: options.Replace = False,
    isolate: options.Isolate = False,
    datasets: options.LinkedDatasets = None,
    models: options.LinkedModels = None,
    env: options.Variables = None,
    gpu_model: options.GpuModel = None,
    min_gpu_memory: options.MinGpuMemory = None,
    min_ram: options.MinRam = None,
    min_cores: options.MinCores = None,
    min_disk: options.MinDisk = None,
    stop_when_overdue: options.StopWhenOverdue = False,
    tags: options.Tags = None,
    backup_dest: Annotated[Path | None, Option("--backup-dir", help="Where backups go; else GPUPOOL_BACKUPS.")] = None,
    backup_to: options.BackupTo = None,
    backup_every: options.BackupEvery = None,
    backup_keep: options.BackupKeep = 3,
    backup_scope: Annotated[
        Literal["auto", "outputs", "evacuation"], Option(help="auto also evacuates a server in its last hour.")
    ] = "auto",
    resume_from: Annotated[
        str | None, Option(help="A backup, or a run for its newest one, to go on from.", autocompletion=known.jobs)
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Return once the job has started.")] = False,
    request_id: Annotated[str | None, Option(help="Repeating an id resumes its run or returns its result.")] = None,
) -> None:
    """Claim, set up, run, back up and release. Exits with the job's code, or 125 for a failure of its own."""
    settings = {key: value for key, value in locals().items() if value is not None and key not in _TRANSLATED}

    from ansible_collections.gpupool.core.plugins.plugin_utils.runs.launch import job_variables
    from gpupool.experiment import run_experiment
    from gpupool.playbook import Secret

    from .progress import Progress

    variables = job_variables(*options.split_variables(env))
    settings = {key: _absolute(value) for key, value in settings.items()} | {
        "command": words or [],
        "on_conflict": options.on_conflict(replace, isolate),
        "variables": {variable: Secret(value) for variable, value in variables.items()},
    }
    local = [word for word in words or [] if word.endswith((".py", ".sh")) and not word.startswith("/")]
    if local and not (src or resume_from):
        warn([f"without --src the workspace is empty, so it has no {local[0]}"])
    with Progress(call, detach) as progress:
        result = run_experiment(call.context, settings, progress)
    if result is None:
        call.show(progress.plan, "a run as shown above")
        return
    if call.as_json:
        call.show(result, "")
    tell(result.summary())
    if result.state == "failed" and not result.suggestions:
        tell("No known pitfall matches. Once it is solved, record it with: gpupool pitfall add")
    raise Finished(0 if result.state == "running" else OWN_FAILURE if result.exit_code is None else result.exit_code)


def _absolute(value: Any) -> Any:
    if isinstance(value, list):
        return [_absolute(item) for item in value]
    return local_path(value) if isinstance(value, Path) else value
