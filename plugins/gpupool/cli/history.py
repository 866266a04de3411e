"""gpupool report and metrics."""

from __future__ import annotations

import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from gpupool import BadInput

from . import known
from .base import Call, command, warn, write

top = typer.Typer()


class By(StrEnum):
    AGENT = "agent"
    SERVER = "server"
    WEEK = "week"
    DAY = "day"
    AGENT_WEEK = "agent-week"
    SERVER_WEEK = "server-week"


@command(top, "report", changes=True)
def report(
    call: Call,
    since: Annotated[str, Option(help="A duration before the end, or a date in UTC.")] = "30d",
    until: Annotated[str | None, Option(help="The last day, a time, or a duration ago; else now.")] = None,
    by: Annotated[list[By] | None, Option(help="Repeatable; agent, server and week unless given.")] = None,
    servers: Annotated[
        list[str] | None, Option("--server", help="Only this server. Repeatable.", autocompletion=known.servers)
    ] = None,
    holders: Annotated[list[str] | None, Option("--holder", help="Only this agent's claims. Repeatable.")] = None,
    chart: Annotated[bool, Option("--chart", help="Draw charts in place of the tables.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Write a .html, .svg, .csv or .txt file.")] = None,
) -> None:
    """Show GPU-hours claimed and used, and their cost, by agent, server and week."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.history import export, tables, text
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.report import usage_report

    if chart + as_csv + (call.as_json or output is not None) > 1:
        raise BadInput("--chart and --csv each go alone: not with each other, --json or --output")
    groupings: list[Any] = list(dict.fromkeys(each.value for each in by or ())) or list(tables.USUAL)
    result = usage_report(call.context, since, until, servers or (), holders or ())
    if output:
        path = export.save_report(result, output, groupings, call.dry_run)
        call.show(result, f"Wrote {path}")
    elif as_csv:
        _print(tables.as_csv(result, groupings))
    else:
        width = min(120, shutil.get_terminal_size((110, 24)).columns)
        call.show(result, lambda: _print(text.as_text(result, groupings, chart, width) + "\n"))
    warn(result.warnings)


@command(top, "metrics", changes=True)
def metrics(
    call: Call,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Replace this .prom file, for node_exporter's textfile collector.")
    ] = None,
    cached: Annotated[bool, Option("--cached", help="Use what was last seen, and ask no server.")] = False,
) -> None:
    """Print the pool's state as Prometheus metrics."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.history.prometheus import pool_metrics

    found = pool_metrics(call.context, cached)
    path = found.write(output, call.dry_run) if output else None
    samples = [
        {"name": each.name, "labels": each.labels, "value": each.value}
        for family in found.collect()
        for each in family.samples
    ]
    call.show(samples, f"Wrote {path}" if path else lambda: _print(found.text()))


def _print(text: str) -> None:
    write(sys.stdout, printable(text).encode(errors="replace"))
