"""What a submitted job asks of Slurm, as options that sbatch and srun share."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from ...module_utils.errors import BadInput
from ..memory.records import JobSpec, Run, Server

if TYPE_CHECKING:
    from ..context import Context

_OPTION = re.compile(r"--([a-z][a-z0-9-]*)(=[^\0\n]*)?")
_REFUSED = {
    name: why
    for names, why in {
        "array": "a job is one Slurm job; submit one for each task",
        "wrap": "give the shell line to gpupool's own --wrap",
        "output error input open-mode": "the job's logs are in its workspace",
        "job-name": "the name is how the job is found again; use gpupool's --name",
        "chdir": "use gpupool's --cwd",
        "export export-file get-user-env": "gpupool passes on the job's variables, out of Slurm's sight",
        "requeue": "a job starts at most once",
        "nice priority": "use gpupool's --priority",
        "hold": "use gpupool job hold",
        "clusters cluster-constraint": "enrol that cluster's login node",
        "uid gid": "a job runs as the account that logs in",
        "wait test-only parsable quiet help usage version": "gpupool needs sbatch to submit the job and print its id",
    }.items()
    for name in names.split()
}


def settings(context: Context, run: Run, server: Server) -> dict[str, Any]:
    spec = run.spec or JobSpec()
    _refuse_what_slurm_lacks(spec, server)
    if spec.interactive and run.held:
        raise BadInput("an interactive job cannot be held")
    return {
        # The user's come last, where they win.
        "options": [*_resources(spec), *map(_checked, spec.sbatch_options)],
        "name": run.name,
        "priority": run.priority,
        "held": run.held,
    }


def _refuse_what_slurm_lacks(spec: JobSpec, server: Server) -> None:
    if spec.share_mib:
        raise BadInput(f"{server.name}: Slurm gives out whole GPUs, so a job cannot share one by memory size")
    if spec.claim:
        raise BadInput(f"{server.name}: Slurm gives out the GPUs, so a job there runs under no claim")
    if spec.min_gpu_memory_mib:
        raise BadInput(f"{server.name}: Slurm does not choose GPUs by their memory; name a model with --gpu-model")
    if spec.min_disk_mib or spec.tags:
        raise BadInput(f"{server.name}: Slurm chooses the node; for --min-disk or --tag, give it --tmp or --constraint")
    if spec.gpu_model and not re.fullmatch(r"[\w.+-]+", spec.gpu_model):
        raise BadInput(f"{server.name}: {spec.gpu_model!r} is not a GPU type of Slurm's; `sinfo -o %G` lists them")


def _resources(spec: JobSpec) -> list[str]:
    seconds = spec.time_limit_seconds or spec.duration_seconds
    gpus = 1 if spec.gpus is None and spec.gpu_model else spec.gpus
    # --gres and not --gpus, which may spread them over nodes and which only select/cons_tres knows.
    values = {
        "gres": gpus and ":".join(filter(None, ["gpu", spec.gpu_model, str(gpus)])),
        "cpus-per-task": spec.min_cores and math.ceil(spec.min_cores),
        "mem": spec.min_ram_mib and f"{math.ceil(spec.min_ram_mib)}M",
        "time": seconds and math.ceil(seconds / 60),
        "partition": spec.partition,
    }
    options = [f"--{name}={value}" for name, value in values.items() if value]
    return [*options, "--exclusive"] if spec.whole else options


def _checked(option: str) -> str:
    match = _OPTION.fullmatch(option)
    if not match:
        raise BadInput(f"{option!r} is not an sbatch option of the form --option or --option=value")
    if re.match(r"--sig\w*=R?BR?:", option, re.IGNORECASE):
        raise BadInput("sbatch's --signal=B: cannot be used: it would reach the job's supervisor, and not the job")
    # sbatch takes any unambiguous beginning of an option's name.
    for name in sorted(_REFUSED):
        if name.startswith(match[1]):
            raise BadInput(f"sbatch's --{name} cannot be used: {_REFUSED[name]}")
    return option
