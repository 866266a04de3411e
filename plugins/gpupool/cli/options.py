"""Options that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gpupool import BadInput

from . import known

Server = Annotated[str, Argument(help="The server's name.", autocompletion=known.servers)]
Servers = Annotated[
    list[str] | None,
    Argument(metavar="[SERVER]...", help="The servers, by name.", show_default=False, autocompletion=known.servers),
]
OnlyServer = Annotated[
    str | None, Option("--server", help="Only what concerns this server.", autocompletion=known.servers)
]
JobId = Annotated[str, Argument(metavar="ID", help="The job's id.", autocompletion=known.jobs)]
Yes = Annotated[bool, Option("--yes", help="Go ahead. Without it, the targets are only shown.")]
Force = Annotated[bool, Option("--force", help="Go ahead despite the refusal. This is audited.")]

Gpus = Annotated[int | None, Option("--gpus", help="How many GPUs; one unless given.")]
Whole = Annotated[bool, Option("--whole", help="The whole server.")]
For = Annotated[str | None, Option("--for", help="A countdown such as 90m or 6h; 0 or none is no limit.")]
StopWhenOverdue = Annotated[
    bool, Option("--stop-when-overdue", help="Let `gpupool tick` stop the job once --for has run out.")
]
GpuModel = Annotated[str | None, Option("--gpu-model", help="Words of the GPU's name, such as a100.")]
MinGpuMemory = Annotated[str | None, Option("--min-gpu-memory", help="Memory of one card: 40 (GB) or 24000MiB.")]
MinRam = Annotated[str | None, Option("--min-ram", help="RAM: 128 (GB) or 90GiB.")]
MinCores = Annotated[float | None, Option("--min-cores", help="CPU cores.")]
MinDisk = Annotated[str | None, Option("--min-disk", help="Free disk under the data root: 200 (GB) or 2TB.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A tag that the server must have. Repeatable.")]

Requirements = Annotated[
    list[Path] | None, Option("--requirements", "-r", help="A requirements.txt or pyproject.toml. Repeatable.")
]
Packages = Annotated[list[str] | None, Option("--package", help="A requirement. Repeatable.")]
Extras = Annotated[list[str] | None, Option("--extra", help="An extra of the pyproject.toml. Repeatable.")]
Conda = Annotated[list[str] | None, Option("--conda", help="A conda package. Repeatable.")]
EnvironmentName = Annotated[str | None, Option("--environment", help="Use this named environment.")]
Installer = Annotated[Literal["auto", "pip", "uv"], Option("--installer", help="What installs Python packages.")]
Replace = Annotated[bool, Option("--replace", help="Allow installed packages to be replaced.")]
Isolate = Annotated[bool, Option("--isolate", help="On a conflict, use a named environment that later runs reuse.")]

Source = Annotated[Path | None, Option("--src", help="A folder to sync, minus .gitignore and .gpupoolignore.")]
Exclude = Annotated[list[str] | None, Option("--exclude", help="One more pattern to leave out. Repeatable.")]
LinkedDatasets = Annotated[
    list[str] | None,
    Option("--dataset", help="Linked in $GPUPOOL_DATASETS. Repeatable.", autocompletion=known.datasets),
]
LinkedModels = Annotated[
    list[str] | None, Option("--model", help="Linked in $GPUPOOL_MODELS. Repeatable.", autocompletion=known.datasets)
]
Variables = Annotated[
    list[str] | None, Option("--env", help="Forward the variable NAME, or set NAME=VALUE. Repeatable.")
]
BackupTo = Annotated[
    str | None, Option("--backup-to", help="The target or server for backups; else the default target.")
]
BackupEvery = Annotated[
    str | None, Option("--backup-every", help="Back up at this interval while it runs, such as 30m.")
]
BackupKeep = Annotated[int, Option("--backup-keep", min=1, help="How many of those backups are kept.")]


def split_variables(items: list[str] | None) -> tuple[list[str], dict[str, str]]:
    """The names to forward, and the values that were typed."""
    typed = dict(item.split("=", 1) for item in items or [] if "=" in item)
    return [item for item in items or [] if "=" not in item], typed


def on_conflict(replace: bool, isolate: bool) -> Literal["fail", "replace", "isolate"]:
    if replace and isolate:
        raise BadInput("give --replace or --isolate, not both")
    return "replace" if replace else "isolate" if isolate else "fail"
