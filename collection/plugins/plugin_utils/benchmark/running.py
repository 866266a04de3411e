"""Benchmarking claimed cards, one after another, and keeping the results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ..claims import holding, take
from ..claims.request import ClaimRequest
from ..context import Context
from ..jobs.own_environment import find_environment
from ..memory.records import Server, new_id
from ..memory.store import Transaction
from ..power.status import read_power
from ..status.report import pool_status
from ..status.views import GpuView, ServerStatus
from .judging import judge, power_causes
from .measuring import START_SECONDS, Unmeasurable, measure_card
from .records import CardHistory, CardResult, Figures, history_id

DEFAULT_SECONDS = 4.0
_LONGEST_SECONDS = 300


@dataclass(frozen=True)
class BenchmarkRequest:
    # A claim of the agent's. Without one, `gpus` of `server` are claimed for the time, or all of it if `whole`.
    claim: str | None = None
    server: str | None = None
    gpus: int | None = None
    whole: bool = False
    environment: str | None = None
    seconds: float = DEFAULT_SECONDS
    new_baseline: bool = False
    # Also measure cards that are in use.
    force: bool = False
    # Where the cards have results that are younger, those are the answer.
    max_age: timedelta | None = None

    def __post_init__(self) -> None:
        if self.claim and (self.gpus is not None or self.whole):
            raise BadInput("a claim has its GPUs already, so it goes with neither a number nor the whole server")
        if not 1 <= self.seconds <= _LONGEST_SECONDS:
            raise BadInput(f"a card is measured for 1 to {_LONGEST_SECONDS} seconds")


class Benchmark(BaseModel):
    changed: bool
    server: str
    gpus: list[str]
    slow: list[str] = Field(default_factory=list, description="The UUIDs of the slow cards")
    cards: list[CardResult] = Field(default_factory=list)
    failures: dict[str, str] = Field(default_factory=dict, description="By UUID, why a card was not measured")
    warnings: list[str] = Field(default_factory=list)


def benchmark(context: Context, request: BenchmarkRequest) -> Benchmark:
    """A slow card is a result, and so is one that fails: the others are still measured."""
    if recent := _recent(context, request):
        return recent
    warnings: list[str] = []
    with _claimed(context, request, warnings) as (server, uuids, is_share):
        if not uuids:
            raise BadInput(f"the claim on {server.name} has no GPU to measure")
        before = _look(context, server)
        busy = [each for each in before.gpus if each.uuid in uuids and (each.busy or is_share)]
        if busy and not request.force:
            raise Held(
                f"on {server.name}, GPU {', '.join(each.label for each in busy)} is in use or shared. A benchmark "
                "would slow that work and measure too little. Forcing it is possible, and gives no verdict"
            )
        environment = find_environment(context, server, request.environment)
        result = Benchmark(changed=True, server=server.name, gpus=uuids)
        for number, uuid in enumerate([] if context.dry_run else uuids, 1):
            context.report(f"measuring card {number} of {len(uuids)} on {server.name}")
            try:
                figures = measure_card(context.host(server), environment, uuid, request.seconds)
            except (Unmeasurable, Unreachable):
                raise
            except PoolError as error:
                result.failures[uuid] = str(error).removeprefix(f"{server.name}: ")
                continue
            disturbed = any(each.uuid == uuid for each in busy)
            result.cards.append(_keep(context, server, uuid, figures, disturbed, request.new_baseline))
    result.changed = context.dry_run or bool(result.cards)
    result.slow, result.warnings = [each.uuid for each in result.cards if each.slow], warnings
    return result


def benchmark_history(context: Context, server: str | None = None) -> list[CardResult]:
    """Oldest first. With a server, all results of the cards that were ever measured on it."""
    cards = context.knowledge().all(CardHistory)
    chosen = [card for card in cards if server is None or any(each.server == server for each in card.results)]
    if server and not chosen:
        context.server(server)
    return sorted((each for card in chosen for each in card.results), key=lambda each: each.time)


@contextmanager
def _claimed(
    context: Context, request: BenchmarkRequest, warnings: list[str]
) -> Iterator[tuple[Server, list[str], bool]]:
    """The server, the cards, and whether they are only shared."""
    if request.claim:
        held = holding.own_active_claim(context, request.claim)
        if request.server not in (None, held.server):
            raise BadInput(f"the claim {held.id} is on {held.server}, not on {request.server}")
        yield context.server(held.server_id), held.gpus, bool(held.share_mib)
        return
    # With a countdown, so that a tick frees the cards if this process is killed.
    cards = 8 if request.whole else request.gpus or 1
    duration = timedelta(seconds=START_SECONDS + cards * (60 + 3 * request.seconds))
    wanted = ClaimRequest(new_id("benchmark"), request.server, None, request.gpus, request.whole, duration)
    intended: list[str] = []
    try:
        taken = take.claim(context, wanted, intended.append)
        intended[:] = [taken.id]
        yield context.server(taken.server), taken.gpus, False
    finally:
        for claim_id in [] if context.dry_run else intended[-1:]:
            try:
                holding.release(context, claim_id)
            except PoolError as error:
                warnings.append(f"the claim {claim_id} was not released: {error}")


def _look(context: Context, server: Server) -> ServerStatus:
    (status,) = pool_status(context, [server.name], include_disabled=True).servers
    if not status.online:
        raise Unreachable(f"{server.name}: {status.error}")
    return status


def _keep(
    context: Context, server: Server, uuid: str, figures: Figures, disturbed: bool, new_baseline: bool
) -> CardResult:
    after = _look(context, server)
    card = next((each for each in after.gpus if each.uuid == uuid), GpuView(uuid=uuid, fault="it is no longer listed"))
    figures = figures.model_copy(update={"driver": after.driver_version})
    capped: list[str] = []
    with suppress(PoolError):  # It could only explain a result.
        readings = read_power(context, server, context.host(server)).gpus
        capped = [cause for each in readings if each.uuid in card.references for cause in power_causes(each)]
    new_baseline = new_baseline and not disturbed

    def edit(transaction: Transaction) -> CardResult:
        key = history_id(server, uuid)
        history = transaction.first(CardHistory, id=key) or CardHistory(id=key, server=server.name)
        if new_baseline:
            history.baseline = []
        result = judge(figures, card, after, history.baseline_for(figures.method), disturbed, context.now())
        result.causes = capped + result.causes if result.slow else []
        flags = {"new_baseline": new_baseline, "forced": disturbed}
        details = {"tflops": round(result.tflops, 1), "bandwidth_gbs": round(result.bandwidth_gbs), "slow": result.slow}
        transaction.save(
            history.with_result(result), "gpu.benchmark", **details, **{name: True for name in flags if flags[name]}
        )
        return result

    return context.change(edit, CardHistory.document)


def _recent(context: Context, request: BenchmarkRequest) -> Benchmark | None:
    if request.max_age is None or not (request.claim or request.server):
        return None
    held = holding.own_active_claim(context, request.claim) if request.claim else None
    server = context.server(held.server_id if held else str(request.server))
    uuids = held.gpus if held else [each.uuid for each in _look(context, server).gpus if not each.excluded]
    newest = {
        each.uuid: each for each in benchmark_history(context) if each.server == server.name and not each.disturbed
    }
    fresh = [newest[each] for each in uuids if each in newest and context.now() - newest[each].time < request.max_age]
    if request.new_baseline:  # Only a result that began one will do.
        fresh = [each for each in fresh if each.tflops_percent_of_usual is None]
    if not fresh or len(fresh) < (len(uuids) if held or request.whole else request.gpus or 1):
        return None
    slow = [each.uuid for each in fresh if each.slow]
    return Benchmark(changed=False, server=server.name, gpus=[each.uuid for each in fresh], slow=slow, cards=fresh)
