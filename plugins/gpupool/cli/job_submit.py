"""gpupool job submit and resubmit."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpupool import BadInput

from . import known, options
from .base import Call, Finished, command, tell, warn
from .job_following import Reasons, exit_code_of, wait_and_report
from .main import words_after_dashes

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run

part = typer.Typer()

Wrap = Annotated[str | None, Option(help="A line for bash, in place of a command.")]
RequestId = Annotated[str | None, Option(help="The job's id. Repeating it returns the same job.")]
Follow = Annotated[bool, Option("--follow", "-f", help="Show its log until it ends, and exit with its code.")]
# Every other parameter of `submit` is a field of JobRequest, under the same name.
_TRANSLATED = ("call", "words", "env", "replace", "isolate", "follow")


@command(part, "submit", changes=True)
def submit(
    call: Call,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[SERVER] -- COMMAND",
            help="A server or Ray cluster; one is chosen unless given.",
            autocompletion=known.servers,
        ),
    ] = None,
    wrap: Wrap = None,
    name: Annotated[str | None, Option(help="The job's name; else its script's.")] = None,
    gpus: Annotated[int | None, Option(help="How many GPUs, or 0. One on a plain server unless given.")] = None,
    whole: options.Whole = False,
    share: Annotated[str | None, Option(help="This much of one GPU's memory, such as 10GB.")] = None,
    claim: Annotated[
        str | None, Option(help="Run on the GPUs of this claim of yours.", autocompletion=known.claims)
    ] = None,
    time_limit: Annotated[str | None, Option("--time-limit", "--time", help="Stop it after this long.")] = None,
    max_ram: Annotated[str | None, Option(help="The most RAM that it may use, such as 64GB.")] = None,
    max_cores: Annotated[float | None, Option(help="The most CPU time that it may use, in cores.")] = None,
    confine_gpus: Annotated[bool, Option("--confine-gpus", help="Deny it the cards that are not its own.")] = False,
    duration: options.For = None,
    queue: Annotated[str, Option(help="The queue to wait in.")] = "default",
    priority: Annotated[int, Option(help="From -1000 to 1000; higher goes first.")] = 0,
    hold: Annotated[bool, Option("--hold", help="Keep it waiting until `job release`.")] = False,
    after: Annotated[
        list[str] | None, Option(help="Start once this job has succeeded. Repeatable.", autocompletion=known.jobs)
    ] = None,
    src: options.Source = None,
    exclude: options.Exclude = None,
    cwd: Annotated[str | None, Option("--cwd", "--chdir", help="Where it starts; else the workspace's src.")] = None,
    literal: Annotated[bool, Option("--literal", help="Translate no shared path among its words.")] = False,
    env: options.Variables = None,
    requirements: options.Requirements = None,
    packages: options.Packages = None,
    extras: options.Extras = None,
    conda_packages: options.Conda = None,
    environment: Annotated[str | None, Option(help="A named environment, or the folder of your own.")] = None,
    installer: options.Installer = "auto",
    replace: options.Replace = False,
    isolate: options.Isolate = False,
    datasets: options.LinkedDatasets = None,
    models: options.LinkedModels = None,
    gpu_model: options.GpuModel = None,
    min_gpu_memory: options.MinGpuMemory = None,
    min_ram: options.MinRam = None,
    min_cores: options.MinCores = None,
    min_disk: options.MinDisk = None,
    tags: options.Tags = None,
    partition: Annotated[str | None, Option(help="Slurm's partition.")] = None,
    sbatch_options: Annotated[list[str] | None, Option("--sbatch", help="As --sbatch=--qos=long. Repeatable.")] = None,
    backup_to: options.BackupTo = None,
    backup_every: options.BackupEvery = None,
    backup_keep: options.BackupKeep = 3,
    record: Annotated[bool, Option("--record", help="Keep a log of its resource use with its output.")] = False,
    interactive: Annotated[bool, Option("--interactive", help="Give it this terminal; a shell unless told.")] = False,
    follow: Follow = False,
    request_id: RequestId = None,
) -> None:
    """Submit a job. It starts now if it fits, and otherwise waits in its queue."""
    settings = {key: value for key, value in locals().items() if value is not None and key not in _TRANSLATED}

    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import submit as core
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest

    if interactive and call.as_json and not call.dry_run:
        raise BadInput("an interactive job writes to this terminal, so there is no --json; use `job show` afterwards")
    server, job_command = _split(words or [], 1)
    forwarded, given = options.split_variables(env)
    request = JobRequest(
        **settings,
        command=job_command,
        server=server[0] if server else None,
        on_conflict=options.on_conflict(replace, isolate),
        env=forwarded,
        variables=given,
    )
    _report(call, *core.submit(call.context, request, Reasons()), follow)


@command(part, "resubmit", changes=True)
def resubmit(
    call: Call,
    job_id: options.JobId,
    words: Annotated[list[str] | None, Argument(metavar="[-- COMMAND]", help="Another command.")] = None,
    wrap: Wrap = None,
    server: Annotated[
        str | None, Option(help="Another server; else where it ran.", autocompletion=known.servers)
    ] = None,
    src: Annotated[Path | None, Option(help="Where its source is now, if it has moved.")] = None,
    env: options.Variables = None,
    follow: Follow = False,
    request_id: RequestId = None,
) -> None:
    """Sync what changed in a job's source and run it again, in the same workspace."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import resubmit as core

    _, job_command = _split(words or [], 0)
    forwarded, given = options.split_variables(env)
    again = core.resubmit(call.context, job_id, job_command, wrap, server, src, forwarded, given, request_id, Reasons())
    _report(call, *again, follow)


def _split(words: list[str], most_own: int) -> tuple[list[str], list[str]]:
    """Typer drops the `--`, which alone tells a server from the command's first word."""
    own = words[: len(words) - len(words_after_dashes())]
    if len(own) > most_own:
        raise BadInput("the job's own command goes after --, as in: gpupool job submit SERVER -- python train.py")
    return own, words[len(own) :]


def _report(call: Call, job: Run, is_new: bool, follow: bool) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import view_of

    view = view_of(call.context, job, is_new)
    if follow and not call.dry_run:
        tell(view.headline())
        wait_and_report(call, job.id, show_logs=True)
    warn(view.warnings)
    is_interactive = job.spec and job.spec.interactive and not call.dry_run
    advice = "" if job.has_ended or call.dry_run else f"\n  Follow it with: gpupool job logs --follow {job.id}"
    limits = "".join(f"\n  Limit: {each.describe()}" for each in view.limits)
    call.show(view, view.headline() + limits + advice)
    if is_interactive:
        raise Finished(exit_code_of(view))
