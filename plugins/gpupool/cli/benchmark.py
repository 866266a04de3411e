"""gpupool benchmark."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable

from . import known, options
from .base import Call, Finished, command, tell, warn

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.records import CardResult

top = typer.Typer()

_HEADINGS = [
    "SERVER",
    "GPU",
    "MODEL",
    "TFLOPS",
    "OF PUBLISHED",
    "OF USUAL",
    "GB/S",
    "OF PUBLISHED",
    "OF USUAL",
    "VERDICT",
]


@command(top, "benchmark", changes=True)
def benchmark(
    call: Call,
    server: Annotated[
        str | None, Argument(help="Where to claim GPUs for the time; else any server.", autocompletion=known.servers)
    ] = None,
    claim: Annotated[
        str | None, Option(help="Measure the GPUs of this claim of yours instead.", autocompletion=known.claims)
    ] = None,
    gpus: options.Gpus = None,
    whole: options.Whole = False,
    environment: Annotated[str | None, Option(help="A named environment, or a folder, that has PyTorch.")] = None,
    seconds: Annotated[float, Option(help="How long a card multiplies; more shows heat.")] = 4,
    new_baseline: Annotated[bool, Option("--new-baseline", help="Forget the cards' usual figures.")] = False,
    force: options.Force = False,
    history: Annotated[bool, Option("--history", help="Show the earlier results, and measure nothing.")] = False,
) -> None:
    """Measure matrix throughput and memory bandwidth with the host's PyTorch, and flag slow cards."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark import running

    if history:
        earlier = running.benchmark_history(call.context, server)
        rows = ([f"{each.time:%Y-%m-%d %H:%M}", *_row(each)] for each in earlier)
        call.show_table(earlier, ["TIME (UTC)", *_HEADINGS], rows)
        return
    request = running.BenchmarkRequest(claim, server, gpus, whole, environment, seconds, new_baseline, force)
    result = running.benchmark(call.context, request)
    warn(result.warnings)
    if call.dry_run:
        call.show(result, f"{result.server}: would measure {', '.join(result.gpus)}")
    elif result.cards or call.as_json:
        call.show_table(result, _HEADINGS, map(_row, result.cards))
    for card in [] if call.as_json else result.cards:
        if card.slow:
            causes = [f"possible cause: {each}" for each in card.causes] or ["the probe shows no cause"]
            print(printable("\n  ".join([f"\nGPU {card.gpu} ({card.uuid}) is slow:", *card.reasons, *causes])))
    for uuid, why in result.failures.items():
        tell(f"error: {result.server}: {uuid} was not measured: {why}")
    if result.failures:
        raise Finished(1)


def _row(card: CardResult) -> list[object]:
    def percents(*values: int | None) -> list[str]:
        return ["-" if each is None else f"{each}%" for each in values]

    unjudged = "none: it was in use" if card.disturbed else "none: nothing to compare with"
    return [
        *(card.server, card.gpu, card.name),
        f"{card.tflops:.1f}",
        *percents(card.tflops_percent_of_published, card.tflops_percent_of_usual),
        f"{card.bandwidth_gbs:.0f}",
        *percents(card.bandwidth_percent_of_published, card.bandwidth_percent_of_usual),
        unjudged if card.slow is None else "SLOW" if card.slow else "ok",
    ]
