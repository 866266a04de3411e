"""The commands, in the order of the help."""

from __future__ import annotations

from typing import Annotated

import typer

from . import (
    audit,
    backups,
    claims,
    datasets,
    disks,
    environments,
    fetch,
    job_diagnosis,
    job_metrics,
    job_submit,
    jobs,
    knowledge,
    memory,
    mirrors,
    paths,
    plan,
    proxies,
    queues,
    quotas,
    ray,
    reservations,
    run,
    search,
    servers,
    setup,
    status,
    targets,
    timers,
)
from .base import group

app = group("One pool with one memory, from any GPU machines you can SSH into.")
for commands in (status.top, run.top, claims.top, plan.top, fetch.top, search.top, timers.top, servers.top, setup.top):
    app.add_typer(commands)
servers.app.add_typer(targets.protection)
backups.app.add_typer(targets.app, name="target")
for commands in (job_submit.part, job_diagnosis.part, job_metrics.part):
    jobs.app.add_typer(commands)
app.add_typer(jobs.app, name="job")
app.add_typer(queues.app, name="queue")
app.add_typer(reservations.app, name="reservation")
app.add_typer(quotas.app, name="quota")
app.add_typer(ray.app, name="ray")
app.add_typer(paths.app, name="path")
app.add_typer(servers.app, name="server")
app.add_typer(environments.app, name="env")
app.add_typer(datasets.app, name="dataset")
app.add_typer(backups.app, name="backup")
app.add_typer(timers.app, name="timer")
app.add_typer(disks.app, name="disk")
app.add_typer(mirrors.app, name="mirror")
app.add_typer(proxies.app, name="proxy")
app.add_typer(knowledge.pitfall, name="pitfall")
app.add_typer(knowledge.note, name="note")
app.add_typer(memory.app, name="memory")
app.add_typer(audit.app, name="audit")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gpupool {version('gpupool')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
