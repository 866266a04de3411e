"""Making a claim: look at the servers, and try the best place until one is granted."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

from pydantic import Field

from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ...module_utils.gpu_variables import SLICE, gpu_variables
from ..context import Context
from ..knowledge.excerpt import shown_knowledge
from ..knowledge.views import PitfallView
from ..memory.expiry import expiry_warnings
from ..memory.records import Claim, Dataset, Server
from ..memory.tables import Tables
from ..names import did_you_mean
from ..planning.survey import dataset_sizes
from ..quantities import spell_minutes
from ..quotas import admission
from ..status.describe import describe_claim, describe_server
from ..status.observe import Observation
from ..status.reconcile import observe_and_reconcile
from ..status.views import ClaimView, ServerStatus
from ..status.wording import who_reserved
from .attempt import Attempt
from .placement import Option, outlives, place
from .request import ClaimRequest
from .reservations import Reservation, standing

_LOST_RACES_PER_SERVER = 3
_MINUTE = timedelta(minutes=1)


class ClaimResult(ClaimView):
    changed: bool
    stop_when_overdue: bool = False
    reason: str = Field(default="", description="Why this server")
    rejections: dict[str, str] = Field(default_factory=dict, description="Why not each other one")
    gpu_indexes: list[int | None] = Field(default_factory=list)
    variables: dict[str, str] = Field(default_factory=dict, description="What keeps a program to its GPUs")
    ssh_command: str | None = None
    pitfalls: list[PitfallView] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def claim(
    context: Context,
    request: ClaimRequest,
    on_intent: Callable[[str], None] | None = None,
    seen: dict[str, Observation] | None = None,
) -> ClaimResult:
    """`on_intent` learns the claim's id before the host is asked, for a caller that may have to give it back.

    `seen` spares a caller that has just looked at the servers a second look, and is kept up to date.
    """
    state = context.state()
    context.memory.require_current()
    now = context.now()
    for own in [] if request.run_id else own_reservations(context, state, request):
        if own.starts_at <= now and answers(own, request):
            return redeem(context, own, on_intent)
        if request.duration is None or now + request.duration > own.starts_at:
            raise other_reservation(own)
    return _claim(context, request, state, on_intent, seen)


def redeem(context: Context, reservation: Reservation, on_intent: Callable[[str], None] | None = None) -> ClaimResult:
    """Take the claim of a reservation that has started, for its holder. Quotas had their say when it was made."""
    request = ClaimRequest(
        reservation.task,
        reservation.server_id,
        gpus=None if reservation.whole else len(reservation.gpus),
        whole=reservation.whole,
        duration=reservation.ends_at - context.now(),
        stop_when_overdue=reservation.stop_when_overdue,
        planned_cards=tuple(reservation.gpus),
    )
    result = _claim(context, request, context.state(), on_intent, None, reservation)
    result.reason = f"it was reserved as {reservation.id}"
    return result


def own_reservations(context: Context, state: Tables, request: ClaimRequest) -> list[Reservation]:
    """As with claims, one task may have one on each server."""
    same_task = standing(state, context.now(), agent=context.agent, task=request.task)
    return [each for each in same_task if request.may_go_to(each.server, each.server_id)]


def answers(reservation: Reservation, request: ClaimRequest) -> bool:
    return not request.share_mib and request.has_size_of(reservation.whole, reservation.gpus)


def other_reservation(own: Reservation) -> BadInput:
    return BadInput(f"on {own.server}, {who_reserved(own.view(), [])}. Release that first, or name another task")


def _claim(
    context: Context,
    request: ClaimRequest,
    state: Tables,
    on_intent: Callable[[str], None] | None,
    seen: dict[str, Observation] | None,
    redeemed: Reservation | None = None,
) -> ClaimResult:
    servers = candidates(context, request, state)
    state, observations = (state, seen) if seen else observe_and_reconcile(context, state, servers)
    request = request.fitted_to(observations[server.id] for server in servers)
    attempt = Attempt(context, request, {server.id: server for server in servers}, observations, on_intent, redeemed)
    knowledge = shown_knowledge(context.memory)

    def describe(server: Server) -> ServerStatus:
        return describe_server(context, server, state, knowledge, observations[server.id], reserved=not redeemed)

    held, changed = attempt.already_held(state)
    tries = _LOST_RACES_PER_SERVER * len(servers)
    options: list[Option] = []
    rejections: dict[str, str] = {}
    while held is None:
        statuses, now = list(map(describe, servers)), context.now()
        refused = {} if redeemed else admission.refusals(state, context.agent, request, statuses, now)
        for status in statuses if request.share_mib else []:
            _hide_cards(status, admission.cards_within_quota(state, context.agent, request, status, now))
        options, rejections = place(request, statuses, now, dataset_sizes(state), refused)
        if not options or not tries:
            fitting = {option.server.name for option in options}
            reasons = {name: reason for name, reason in rejections.items() if name not in fitting}
            raise refusal(context, servers, observations, reasons)
        tries -= 1
        held, changed = attempt.take(options)
        if held is None:  # What came first may be a reservation, which no host knows of.
            for reservation in context.state().all(Reservation):
                state.put(reservation)
    server = attempt.servers[held.server_id]
    result = _result(context, request, held, server, describe(server), changed)
    result.reason = next((each.reason for each in options if each.server.id == server.id), "it is already held")
    result.rejections = {name: reason for name, reason in rejections.items() if name != server.name}
    result.warnings += expiry_warnings(context, state.all(Server))
    return result


def _hide_cards(server: ServerStatus, only: set[str] | None) -> None:
    for gpu in server.gpus:
        if only is not None and gpu.uuid not in only:
            gpu.free, gpu.shareable_mib = False, 0


def candidates(context: Context, request: ClaimRequest, state: Tables) -> list[Server]:
    if request.server:
        servers = [context.server(request.server, state)]
    else:
        servers = [server for server in state.all(Server) if server.enabled]
        if request.among is not None:
            servers = [server for server in servers if server.name in request.among]
        known = {dataset.name for dataset in state.all(Dataset)}
        for name in set(request.datasets) - known:
            raise BadInput(f"no server has a dataset named {name!r}{did_you_mean(name, known)}")
    if not servers:
        raise Held("there is no enabled server to choose from; add one with: gpupool server add")
    if not (tagged := list(filter(request.wanted.admits_record, servers))):
        raise Held(f"no server to choose from has the tags {', '.join(request.wanted.tags)}")
    return tagged


def refusal(
    context: Context,
    servers: list[Server],
    observations: dict[str, Observation],
    rejections: dict[str, str],
    verb: str = "claim",
) -> PoolError:
    if len(servers) == 1:
        context.login(servers[0])
    down = all(server.enabled and not observations[server.id].online for server in servers)
    reasons = [f"{server.name}: {rejections.get(server.name, 'other claims kept coming first')}" for server in servers]
    message = f"cannot {verb} on {reasons[0]}" if len(reasons) == 1 else "\n  ".join(["no server fits:", *reasons])
    broken = all(server.enabled and observations[server.id].ledger is None for server in servers)
    return (Unreachable if down else PoolError if broken else Held)(message)


def _result(
    context: Context, request: ClaimRequest, held: Claim, server: Server, status: ServerStatus, changed: bool
) -> ClaimResult:
    warnings = []
    if not status.online:
        warnings.append(f"{server.name} cannot be reached now: {status.error}")
    if (
        not changed
        and request.duration
        and held.expires_at
        and held.expires_at + _MINUTE < held.updated_at + request.duration
    ):
        warnings.append(f"the countdown is unchanged; for more time: gpupool extend {held.id} --for DURATION")
    if not outlives(status, request) or status.is_server_expiring_soon:
        warnings.append(f"{server.name} expires in {spell_minutes(status.server_remaining_minutes)}")
    warnings += [each.loss() for each in status.claims if each.id == held.id and each.missing_gpus]
    meant_a_card = not held.whole and (request.wanted.gpu_model or "nvidia").lower() == "nvidia"
    if changed and meant_a_card and any(uuid.startswith(SLICE) for uuid in held.gpus):
        warnings.append("this is a MIG slice, as no whole card fits now; to insist on a card, name it with --gpu-model")
    indexes = {gpu.uuid: gpu.index for gpu in status.gpus}
    places = {gpu.uuid: gpu.runtime_index for gpu in status.gpus if gpu.uuid and gpu.runtime_index is not None}
    return ClaimResult(
        **dict(describe_claim(held, server, context.now())) | {"stop_when_overdue": held.stop_when_overdue},
        changed=changed,
        gpu_indexes=[indexes.get(uuid) for uuid in held.gpus],
        variables=gpu_variables(held.gpus, places) if held.gpus else {},
        ssh_command=status.ssh_command,
        pitfalls=status.pitfalls,
        warnings=warnings,
    )
