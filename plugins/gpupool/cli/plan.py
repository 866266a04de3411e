"""gpupool plan."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration
from gpupool import BadInput, Held

from . import known, options
from .base import Call, Finished, command, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.views import PlannedTask

top = typer.Typer()

_MOST_REJECTIONS_UNASKED = 10


@command(top, "plan", changes=True)
def plan(
    call: Call,
    file: Annotated[str | None, Argument(help="Tasks in YAML or JSON; - is stdin. Or give one by flags.")] = None,
    claim: Annotated[bool, Option("--claim", help="Claim the result: all of it, or none.")] = False,
    partial: Annotated[bool, Option("--partial", help="With --claim: claim what fits even if not all does.")] = False,
    cached: Annotated[bool, Option("--cached", help="Use what was last seen, and contact no host.")] = False,
    max_age: Annotated[str, Option(help="With --cached: a server seen longer ago is not used.")] = "10m",
    explain: Annotated[
        list[str] | None, Option(metavar="TASK", help="Give every server's reason for it, or for all. Repeatable.")
    ] = None,
    task: Annotated[str | None, Option("--task", "--name", help="The name of the one task.")] = None,
    count: Annotated[int | None, Option(help="So many copies of it, named NAME-1 and on.")] = None,
    server: Annotated[str | None, Option(help="Only on this server.", autocompletion=known.servers)] = None,
    gpus: options.Gpus = None,
    whole: options.Whole = False,
    duration: options.For = None,
    stop_when_overdue: options.StopWhenOverdue = False,
    gpu_model: options.GpuModel = None,
    min_gpu_memory: options.MinGpuMemory = None,
    ram: Annotated[str | None, Option("--min-ram", "--ram", help="RAM that it uses: 128 (GB) or 90GiB.")] = None,
    cores: Annotated[float | None, Option("--min-cores", "--cores", help="CPU cores that it uses.")] = None,
    disk: Annotated[str | None, Option("--min-disk", "--disk", help="Disk that it writes: 200 (GB) or 2TB.")] = None,
    tags: options.Tags = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", help="A dataset or model it reads. Repeatable.", autocompletion=known.datasets),
    ] = None,
) -> None:
    """Assign a batch of tasks to servers, near their data. Exits with 3 if one does not fit."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.batch import plan_batch
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_fields import tasks_from
    from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_file import read_tasks

    flags = {
        "name": task, "count": count, "server": server, "gpus": gpus, "whole": whole or None, "duration": duration,
        "stop_when_overdue": stop_when_overdue or None, "gpu_model": gpu_model, "gpu_memory": min_gpu_memory,
        "ram": ram, "cores": cores, "disk": disk, "tags": tags or None, "datasets": datasets or None,
    }  # fmt: skip
    given = {field: value for field, value in flags.items() if value is not None}
    if file is None and not given:
        raise BadInput("give a file of tasks, - for standard input, or one task by flags such as --gpus 2")
    if file is None:
        tasks = tasks_from([given], claim)
    elif given:
        raise BadInput(f"with a file, the tasks' fields go in it and not in flags: {', '.join(given)}")
    else:
        tasks = read_tasks(sys.stdin.buffer if file == "-" else Path(os.path.expanduser(file)), claim)
    asked = set(explain or ())
    result = plan_batch(
        call.context, tasks, claim=claim, partial=partial, cached=cached, max_age=parse_duration(max_age), explain=asked
    )
    warn(result.warnings)
    rows = (_row(each, bool(asked & {each.name, "all"}), len(tasks) == 1) for each in result.tasks)
    call.show_table(result, ("Task", "State", "Server", "GPUs", "Claim", "Why"), rows)
    if not call.as_json:
        print(result.summary)
    if not result.fits:
        raise Finished(Held.exit_code)


def _row(task: PlannedTask, is_asked_about: bool, is_alone: bool) -> tuple[object, ...]:
    others = [f"not {server}: {reason}" for server, reason in (task.rejections or {}).items()]
    if not is_asked_about:
        shown = others[:_MOST_REJECTIONS_UNASKED] if is_alone or task.server is None else []
        others = shown + ["and more; --explain TASK gives them all"] * (0 < len(shown) < len(others))
    indexes = ",".join("?" if index is None else str(index) for index in task.gpu_indexes)
    return task.name, task.state, task.server, indexes, task.claim_id, "\n".join([task.reason, *others])
