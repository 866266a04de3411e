"""A job as its user describes it, checked and turned into its record."""

from __future__ import annotations

import os
import posixpath
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal

from ...module_utils.errors import BadInput
from ..claims.request import parse_share
from ..environments.models import EnvironmentRequest
from ..limits.amounts import parse_cores, parse_ram
from ..memory.records import DEFAULT_QUEUE, JobSpec
from ..names import check_name, check_text, local_path
from ..quantities import parse_duration, parse_mib
from ..runs.registry import check_command
from ..status.filters import Filter
from ..workspaces.source import source_files
from .own_environment import check_folder

Duration = str | float | timedelta | None
Size = str | float | None

OWN_SHELL = ["sh", "-c", 'exec "${SHELL:-sh}"']
_MOST_GPUS = 4096
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class JobRequest:
    """The fields are the options of `gpupool job submit`."""

    command: Sequence[str] = ()
    wrap: str | None = None
    # A server or a Ray cluster.
    server: str | None = None
    claim: str | None = None
    name: str | None = None
    request_id: str | None = None
    queue: str = DEFAULT_QUEUE
    priority: int = 0
    hold: bool = False
    after: Sequence[str] = ()
    gpus: int | None = None
    whole: bool = False
    share: Size = None
    duration: Duration = None
    time_limit: Duration = None
    gpu_model: str | None = None
    min_gpu_memory: Size = None
    min_ram: Size = None
    min_cores: float | None = None
    min_disk: Size = None
    max_ram: Size = None
    max_cores: float | None = None
    confine_gpus: bool = False
    tags: Sequence[str] = ()
    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    src: str | Path | None = None
    exclude: Sequence[str] = ()
    cwd: str | None = None
    literal: bool = False
    requirements: Sequence[str | Path] = ()
    packages: Sequence[str] = ()
    extras: Sequence[str] = ()
    conda_packages: Sequence[str] = ()
    environment: str | None = None
    installer: Literal["auto", "pip", "uv"] = "auto"
    on_conflict: Literal["fail", "replace", "isolate"] = "fail"
    env: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    record: bool = False
    interactive: bool = False
    partition: str | None = None
    sbatch_options: Sequence[str] = ()
    backup_to: str | None = None
    backup_every: Duration = None
    backup_keep: int = 3

    def words(self) -> list[str]:
        words = command_of(self.command, self.wrap) or (OWN_SHELL if self.interactive else [])
        if not words:
            raise BadInput("a job needs a command: gpupool job submit -- python train.py, or --wrap 'a shell line'")
        return words

    def job_name(self) -> str:
        if self.name is not None:
            return check_text("name", self.name, 200)
        words = self.wrap.split() if self.wrap else self.command or ["shell"]
        script = next((word for word in words if word.endswith((".py", ".sh"))), words[0])
        return posixpath.splitext(posixpath.basename(script))[0].strip()[:200] or "job"

    def spec(self) -> JobSpec:
        self._check_combinations()
        self._check_sizes()
        self._check_names()
        share = parse_share(self.share)
        if share is not None and share < 1:
            raise BadInput("a share is a size of at least 1 MiB, such as 10GB")
        here = None
        with suppress(FileNotFoundError):  # The shell's folder may have been removed.
            here = os.getcwd()
        same = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if name in JobSpec.model_fields
        }
        return JobSpec.model_validate(
            same
            | {
                "share_mib": share,
                "duration_seconds": _seconds(self.duration),
                "time_limit_seconds": _seconds(self.time_limit),
                "min_gpu_memory_mib": parse_mib(self.min_gpu_memory),
                "min_ram_mib": parse_mib(self.min_ram),
                "min_disk_mib": parse_mib(self.min_disk),
                "max_ram_mib": parse_ram(self.max_ram),
                "max_cores": parse_cores(self.max_cores),
                "confine_gpus": self.confine_gpus or None,
                "src": str(local_path(self.src)) if self.src else None,
                "requirements": [str(local_path(path)) for path in self.requirements],
                "submitted_from": here,
                "translate": not self.literal,
                "forwarded": [name for name in self.env if name not in self.variables],
                "given": list(self.variables),
            }
        )

    def _check_names(self) -> None:
        """Now, and not after the job has waited for its turn and claimed its GPUs."""
        for kind, names in (("dataset", self.datasets), ("model", self.models)):
            for name in names:
                check_name(f"{kind} name", name)

    def _check_sizes(self) -> None:
        Filter.of(self.gpu_model, min_cores=self.min_cores, tags=self.tags)
        if any(len(str(each)) > _LONGEST_PATH for each in (self.src, self.cwd, *self.exclude, *self.sbatch_options)):
            raise BadInput(f"a folder, a pattern or an sbatch option has up to {_LONGEST_PATH:,} characters")

    def _check_combinations(self) -> None:
        if self.gpus is not None and not 0 <= self.gpus <= _MOST_GPUS:
            raise BadInput(f"ask for 0 to {_MOST_GPUS} GPUs")
        ways = {"--gpus": self.gpus is not None, "--whole": self.whole, "--share": self.share, "--claim": self.claim}
        if len(given := [name for name, is_given in ways.items() if is_given]) > 1:
            raise BadInput(f"give only one of {' and '.join(given)}")
        if self.gpus == 0 and (self.gpu_model or self.min_gpu_memory):
            raise BadInput("a job with no GPUs cannot ask for a kind of GPU")
        if self.interactive and (self.hold or self.after):
            raise BadInput("an interactive job starts as soon as it can, so it takes neither --hold nor --after")
        if self.environment and "/" in self.environment:
            check_folder(self.environment)
            if self.requirements or self.packages or self.extras or self.conda_packages:
                raise BadInput("an environment that is given by its folder is used as it is, and gets no packages")


def command_of(command: Sequence[str], wrap: str | None) -> list[str]:
    if command and wrap is not None:
        raise BadInput(f"give a command or --wrap, not both; {shlex.quote(command[0])[:80]} was taken as a command")
    if wrap is not None and not wrap.strip():
        raise BadInput("the line of --wrap is empty")
    words = ["bash", "-c", wrap] if wrap else list(command)  # Not sh: people write `source` and `&>`.
    check_command(words)
    return words


def check_files(spec: JobSpec) -> None:
    """Now, and not when the job's turn comes."""
    source = Path(spec.src) if spec.src else None
    if source:
        source_files(source, spec.exclude)
    if spec.installs or (spec.environment and "/" not in spec.environment):
        from ..environments.request import read_request  # Late, as in `prepare_environment`.

        wanted = spec.model_dump(include={"packages", "extras", "conda_packages"})
        requirements = list(map(Path, spec.requirements))
        read_request(EnvironmentRequest(**wanted, requirements=requirements, name=spec.environment, source_root=source))


def _seconds(value: Duration) -> float | None:
    duration = parse_duration(value)
    return duration.total_seconds() if duration else None
