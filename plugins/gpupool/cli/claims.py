"""gpupool claim, extend and release."""

from __future__ import annotations

import shlex
from typing import Annotated

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration

from . import known, options
from .base import Call, command, warn
from .status import describe_claim, describe_reservation

top = typer.Typer()

Reference = Annotated[
    str,
    Argument(
        metavar="CLAIM",
        help="The claim's id, or the task or server of your one claim.",
        autocompletion=known.claims_and_reservations,
    ),
]


@command(top, "claim", changes=True)
def claim(
    call: Call,
    task: Annotated[str, Option(help="What the GPUs are for.")],
    server: Annotated[
        str | None, Argument(help="The server; one is chosen unless given.", autocompletion=known.servers)
    ] = None,
    gpus: options.Gpus = None,
    whole: options.Whole = False,
    share: Annotated[str | None, Option(help="Only this much of one GPU's memory: 10 (GB) or 8000MiB.")] = None,
    duration: options.For = None,
    start: Annotated[str | None, Option(help="Reserve from this time on: '2030-01-31 18:00' or 3h.")] = None,
    wait: Annotated[bool, Option("--wait", help="Keep trying until the GPUs are free.")] = False,
    wait_for: Annotated[str | None, Option(help="Wait, and give up after this long, such as 30m.")] = None,
    stop_when_overdue: options.StopWhenOverdue = False,
    gpu_model: options.GpuModel = None,
    min_gpu_memory: options.MinGpuMemory = None,
    min_ram: options.MinRam = None,
    min_cores: options.MinCores = None,
    min_disk: options.MinDisk = None,
    tags: options.Tags = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", help="Prefer a server that has it. Repeatable.", autocompletion=known.datasets),
    ] = None,
) -> None:
    """Claim GPUs: all that you ask for, or none."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims import asking, take
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest, parse_share
    from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter

    wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, min_disk=min_disk)
    countdown, names = parse_duration(duration), tuple(datasets or ())
    terms = gpus, whole, countdown, wanted, names
    request = ClaimRequest(task, server, None, *terms, None, stop_when_overdue, share_mib=parse_share(share))
    result = asking.ask(call.context, request, start, wait, wait_for)
    warn(result.warnings)
    if not isinstance(result, take.ClaimResult):
        verb = "Reserved" if result.changed else "Already reserved"
        advice = "From then on, `gpupool tick` or this command again takes the claim"
        call.show(result, f"{verb} {result.id} on {result.server}: {describe_reservation(result)}\n  {advice}")
        return
    verb = "Claimed" if result.changed else "Already holding"
    assignments = " ".join(f"{name}={shlex.quote(value)}" for name, value in result.variables.items())
    said = [
        f"{verb} {result.id} on {result.server}: {describe_claim(result)}",
        *([f"Chosen because {result.reason}"] if result.changed and not server else []),
        *([result.ssh_command] if result.ssh_command else []),
        *([f"export {assignments}"] if assignments else []),
        *(each.caution() for each in result.pitfalls),
    ]
    call.show(result, "\n  ".join(said))


@command(top, "extend", changes=True)
def extend(
    call: Call,
    reference: Reference,
    duration: Annotated[str, Option("--for", help="How long it should last from now; 0 or none is no limit.")],
    force: options.Force = False,
) -> None:
    """Give a claim more time. It is never shortened."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims import holding

    change = holding.extend(call.context, reference, parse_duration(duration), force)
    warn(change.warnings)
    call.show(change, f"{change.id} on {change.server}: {describe_claim(change)}")


@command(top, "release", changes=True)
def release(call: Call, reference: Reference, force: options.Force = False) -> None:
    """Give a claim's GPUs back, or cancel a reservation. No process is stopped."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.claims.giving_up import give_up

    change = give_up(call.context, reference, force)
    warn(change.warnings)
    call.show(
        change, f"Released {change.id} on {change.server}" if change.changed else f"{change.id} had already ended"
    )
