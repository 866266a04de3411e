"""gpupool fetch."""

from __future__ import annotations

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size

from . import known, options
from .base import Call, command, warn

top = typer.Typer()

_ORIGINS = {
    "present": "already there",
    "server": "linked to {}",
    "peer": "copied from {}",
    "backup": "restored from {}",
    "download": "downloaded from {}",
    "controller": "downloaded here from {}",
    "upload": "uploaded from {}",
}


@command(top, "fetch", changes=True)
def fetch(
    call: Call,
    server: options.Server,
    source: Annotated[
        str | None, Argument(help="A URL, hf://, modelscope://, github://, a local path, or a name in the pool.")
    ] = None,
    dataset: Annotated[
        str | None, Option("--dataset", help="Its name on the server.", autocompletion=known.datasets)
    ] = None,
    model: Annotated[bool, Option("--model", help="It is a model.")] = False,
    sha256: Annotated[str | None, Option("--sha256", help="The hash that its one file must have.")] = None,
    include: Annotated[list[str] | None, Option("--include", help="Only a hub's files like this. Repeatable.")] = None,
    replace: Annotated[bool, Option("--replace", help="If the name holds something else, delete that.")] = False,
    refresh: Annotated[bool, Option("--refresh", help="Fetch anew from the source, and replace.")] = False,
) -> None:
    """Get a dataset or model onto a server: from the pool if it is there, else by the fastest route."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.fetch import fetching

    kind: Literal["model"] | None = "model" if model else None
    got = fetching.fetch(call.context, server, source, dataset, kind, sha256, include or (), replace, refresh)
    warn(got.warnings)
    size = "size unknown" if got.size_bytes is None else spell_size(got.size_bytes)
    how = _ORIGINS[got.origin].format(got.came_from) + (f" by {', '.join(got.routes)}" if got.routes else "")
    call.show(got, f"{got.name} on {got.server}: {got.path} ({size}), {how}{'' if got.changed else ', unchanged'}")
