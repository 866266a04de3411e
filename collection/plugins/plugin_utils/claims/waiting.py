"""Trying for a claim until it is granted."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from ...module_utils.errors import Busy, Held, PoolError, Unreachable
from ..context import Context
from ..memory.records import Claim, Server
from ..planning.survey import describe_all
from ..quotas import admission
from ..status.observe import Observation
from ..status.reconcile import observe_and_reconcile
from ..status.views import ServerStatus
from . import take
from .holding import release
from .placement import why_never
from .request import ClaimRequest

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 10.0
# Minutes left and memory in use change all the time, and are no news.
_FIGURES = re.compile(r"\([^()]*\)|[\d.,]+ [GM]B")


def claim_when_free(
    context: Context, request: ClaimRequest, limit: timedelta | None, is_abandoned: Callable[[], bool]
) -> take.ClaimResult:
    """Raises `Held` after `limit`, and at once where waiting cannot help. A dry run looks once."""
    began, pause, said = context.now(), _FIRST_PAUSE_SECONDS, None
    intents: list[str] = []
    while not is_abandoned():
        outcome = _try(context, request, intents)
        if isinstance(outcome, take.ClaimResult):
            return outcome
        if context.dry_run:
            raise Held(f"it would wait: {outcome}")
        left = (began + limit - context.now()).total_seconds() if limit else pause * 2
        if left <= 0:
            _withdraw(context, intents)
            raise Held(f"gave up waiting: {outcome}")
        if said != (news := _FIGURES.sub("", outcome)):
            said = news
            context.report(f"waiting: {outcome}")
        time.sleep(min(left, pause * random.uniform(0.8, 1.2)))
        pause = min(pause * 1.25, _LONGEST_PAUSE_SECONDS)
    _withdraw(context, intents)
    raise Held("gave up waiting, since whoever asked is gone")


def _try(context: Context, request: ClaimRequest, intents: list[str]) -> take.ClaimResult | str:
    """The claim, or why it must wait."""
    try:
        state = context.state()
        context.memory.require_current()
        servers = take.candidates(context, request, state)
        __, seen = observe_and_reconcile(context, state, servers)
        try:
            return take.claim(context, request, intents.append, seen)
        except (Held, Unreachable) as error:
            _refuse_the_hopeless(context, request.fitted_to(seen.values()), servers, seen)
            return str(error)
    except (Busy, Unreachable) as error:  # The memory's lock, or its host.
        return str(error)


def _refuse_the_hopeless(
    context: Context, request: ClaimRequest, servers: list[Server], seen: dict[str, Observation]
) -> None:
    state = context.state()

    def why(server: ServerStatus) -> str | None:
        healthy = sum(not (gpu.excluded or gpu.fault) for gpu in server.gpus)
        counted = replace(request, whole=False, gpus=healthy) if request.whole and healthy else request
        over_quota = admission.never_allowed(state, context.agent, counted, server.name)
        return over_quota or why_never(request, server, context.now())

    reasons = {server.name: why(server) for server in describe_all(context, servers, state, seen)}
    if all(reasons.values()):
        listed = (f"{name}: {reason}" for name, reason in reasons.items())
        raise Held("\n  ".join(["waiting cannot help, since it would not fit even on an idle pool:", *listed]))


def _withdraw(context: Context, intents: list[str]) -> None:
    """A host may have granted a claim whose answer never came."""
    for claim_id in set(intents):
        with suppress(PoolError):
            if context.state().first(Claim, id=claim_id, state="pending"):
                release(context, claim_id, force=True)
