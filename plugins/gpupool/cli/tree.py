"""Where the commands are. Only the one that is called is built, since each takes milliseconds."""

from __future__ import annotations

from copy import copy
from importlib import import_module
from typing import Annotated, cast

import typer

from .base import group

# Where a `Typer` is, and the commands that it has.
_SINGLE = {
    "status.top": ["status"],
    "run.top": ["run"],
    "claims.top": ["claim", "extend", "release"],
    "plan.top": ["plan"],
    "fetch.top": ["fetch"],
    "search.top": ["search"],
    "timers.top": ["tick", "watch"],
    "shell.top": ["ssh"],
    "live.top": ["top"],
    "history.top": ["report", "metrics"],
    "web.top": ["web"],
    "benchmark.top": ["benchmark"],
    "lockdown.top": ["lockdown", "unlock"],
    "mcp.top": ["mcp"],
    "servers.top": ["apply", "export"],
    "completion.top": ["completion"],
    "setup.top": ["doctor", "demo"],
}
# A group's name, its `Typer`, and those that are added to it under a name or under none.
_GROUPS: dict[str, tuple[str, dict[str, str | None]]] = {
    "job": ("jobs.app", dict.fromkeys(["job_submit.part", "job_diagnosis.part", "job_metrics.part"])),
    "queue": ("queues.app", {}),
    "reservation": ("reservations.app", {}),
    "quota": ("quotas.app", {}),
    "ray": ("ray.app", {}),
    "path": ("paths.app", {}),
    "server": ("servers.app", {"protection.part": None}),
    "env": ("environments.app", {}),
    "dataset": ("datasets.app", {}),
    "backup": ("backups.app", {"targets.app": "target"}),
    "timer": ("timers.app", {}),
    "disk": ("disks.app", {}),
    "mirror": ("mirrors.app", {}),
    "proxy": ("proxies.app", {}),
    "pitfall": ("pitfalls.app", {}),
    "note": ("notes.app", {}),
    "memory": ("memory.app", {}),
    "alert": ("alerts.app", {}),
    "limit": ("limits.app", {}),
    "power": ("power.app", {}),
    "access": ("access.app", {}),
    "audit": ("audit.app", {}),
    "awx": ("consoles.awx", {}),
    "semaphore": ("consoles.semaphore", {}),
}


def app_for(first_word: str | None = None, second_word: str | None = None) -> typer.Typer:
    """With every command where the word names none, for the help and for `Did you mean`."""
    app = group("One pool with one memory, from any GPU machines you can SSH into.")
    app.callback()(_global_options)
    is_known = first_word in _GROUPS or any(first_word in names for names in _SINGLE.values())
    for place, names in _SINGLE.items():
        if first_word in names or not is_known:
            app.add_typer(_narrowed(_load(place), first_word))
    for name, (place, parts) in _GROUPS.items():
        if first_word == name or not is_known:
            for part, part_name in parts.items():
                _load(place).add_typer(_load(part), name=part_name)
            app.add_typer(_narrowed(_load(place), second_word if is_known else None), name=name)
    return app


def _narrowed(app: typer.Typer, word: str | None) -> typer.Typer:
    """With only the command of that name, if there is one."""
    parts = [app, *(each.typer_instance for each in app.registered_groups if not each.name)]
    named = [each for part in parts if part for each in part.registered_commands if each.name == word]
    if not named:
        return app
    narrow = copy(app)
    narrow.registered_commands, narrow.registered_groups = named[:1], []
    return narrow


def _load(place: str) -> typer.Typer:
    module, attribute = place.split(".")
    return cast(typer.Typer, getattr(import_module(f".{module}", __package__), attribute))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gpupool {version('gpupool')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
