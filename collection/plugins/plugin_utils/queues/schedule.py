"""Which waiting jobs can start, and where: a pure function of the records, the pool's status and the time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..claims.placement import as_if_taken, could_ever_fit, place
from ..claims.request import ClaimRequest
from ..jobs.needs import claim_request, spec_of, task_without_gpus
from ..limits.of_jobs import gpu_refusals
from ..memory.records import Claim, Run, Server
from ..memory.tables import Tables
from ..planning.planner import plan
from ..planning.reasons import rejections
from ..planning.survey import dataset_sizes
from ..quotas import admission
from ..quotas.records import limits_of
from ..quotas.turns import turn_refusal
from ..status.filters import Filter
from ..status.views import ServerStatus
from .earmarks import Earmarks

_MOST_REASONS = 3


@dataclass(frozen=True)
class Decision:
    """A server, or the reason to wait."""

    server: str | None = None
    # None for a job that needs no claim of its own.
    request: ClaimRequest | None = None
    reason: str | None = None
    # No server that it may use would take it, even if idle.
    is_hopeless: bool = False


def schedule(
    jobs: Sequence[Run],
    servers: Sequence[ServerStatus],
    state: Tables,
    now: datetime,
    may_use: Callable[[Run, ServerStatus], bool],
) -> dict[str, Decision]:
    """`jobs` are ready and in their order. `state` is a private copy, and gets the claims that are planned."""
    round_ = _Round(servers, state, now)
    return {job.id: round_.decide(job, [each.name for each in servers if may_use(job, each)]) for job in jobs}


class _Round:
    def __init__(self, servers: Sequence[ServerStatus], state: Tables, now: datetime) -> None:
        self._servers = {server.name: server for server in servers}
        self._state, self._now = state, now
        self._sizes = dataset_sizes(state)
        self._earmarks = Earmarks(now)
        self._claimed = {claim.run_id: claim for claim in state.all(Claim, state="active")}
        # The pool only fills up during a round, so the twin of a job that waits must wait too.
        self._waits: dict[object, Decision] = {}
        self._agents_with_quota_kept: set[str] = set()

    def decide(self, job: Run, names: list[str]) -> Decision:
        servers, spec = [self._servers[name] for name in names], spec_of(job)
        if not servers:
            return Decision(reason="no server is in its queue and has a login of its owner", is_hopeless=True)
        if spec.claim or spec.cluster or job.engine == "slurm":
            return self._without_choice(job, servers[0])
        request = claim_request(job, servers)
        if request is None:
            return self._without_gpus(job, servers)
        if (held := self._claimed.get(job.id)) and held.server in names:  # Its dispatcher died during the set-up.
            return Decision(held.server, replace(request, server=held.server))
        too_many = gpu_refusals(self._state, request, servers)
        if len(too_many) == len(servers):
            return Decision(reason=_spell(too_many, servers), is_hopeless=True)
        servers = [server for server in servers if server.name not in too_many]
        kind = job.agent, replace(request, task="any", run_id="any"), spec.time_limit_seconds, *names
        decision = self._waits.get(kind) or self._with_gpus(job, request, servers)
        if decision.server is None and not self._state.first(Claim, run_id=job.id):
            self._waits[kind] = decision
        return decision

    def _with_gpus(self, job: Run, request: ClaimRequest, servers: list[ServerStatus]) -> Decision:
        refused = admission.refusals(self._state, job.agent, request, servers, self._now)
        limit = spec_of(job).time_limit_seconds
        ends_within = max(limit, request.duration.total_seconds()) if limit and request.duration else None
        seen, kept_for = zip(*(self._earmarks.hide(server, ends_within) for server in servers), strict=True)
        options, against = place(request, list(seen), self._now, self._sizes, refused)
        if options:
            best = options[0]
            claim = self._planned_claim(job, request, best.server, best.gpus)
            self._state.put(claim)
            self._servers[claim.server] = as_if_taken(self._servers[claim.server], request, best, claim, self._now)
            return Decision(claim.server, replace(request, server=claim.server, planned_cards=tuple(best.gpus)))
        for server, ahead in zip(servers, kept_for, strict=True):
            if ahead:
                fits, own = place(request, [server], self._now, self._sizes, refused)
                against[server.name] = (
                    f"its free GPUs are kept for {ahead}, which is ahead" if fits else own[server.name]
                )
        possible = [server for server in servers if could_ever_fit(request, server, self._now)]
        self._keep_quota(job, request, possible)
        self._earmarks.keep(job.id, request, [server for server in possible if server.name not in refused])
        hopeful = [
            server
            for server in servers
            if (server in possible or _may_change(server))
            and not admission.never_allowed(self._state, job.agent, request, server.name)
        ]
        return Decision(reason=_spell(against, hopeful or servers), is_hopeless=not hopeful)

    def _keep_quota(self, job: Run, request: ClaimRequest, servers: list[ServerStatus]) -> None:
        """An agent's first waiting job counts against its quota, or the jobs behind it could use that up for ever."""
        if job.agent in self._agents_with_quota_kept or not limits_of(self._state, job.agent):
            return
        after_jobs = self._state.copy()
        for claim in after_jobs.all(Claim, agent=job.agent):
            if claim.run_id:
                after_jobs.remove(claim)
        refused = admission.refusals(after_jobs, job.agent, request, servers, self._now)
        for server in servers:
            is_open = not (server.name in refused or _may_change(server))
            if is_open and self._earmarks.may_come_free(request, server):
                count = 0 if request.whole else request.count
                kept = {"id": f"kept for {job.id}", "run_id": None, "wanted_gpus": count, "expires_at": None}
                self._state.put(self._planned_claim(job, request, server, []).model_copy(update=kept))
                self._agents_with_quota_kept.add(job.agent)
                return

    def _without_gpus(self, job: Run, servers: list[ServerStatus]) -> Decision:
        task = task_without_gpus(job)
        layout = plan([task], servers, self._now, self._sizes)
        (need,) = layout.needs
        fitting = [room.status for room in layout.candidates[need]]
        refused = {server.name: reason for server in fitting if (reason := self._refusal(job, server))}
        if open_ones := [server for server in fitting if server.name not in refused]:
            return self._seat(job, min(open_ones, key=lambda server: len(self._at_work(server))))
        is_hopeless = not any(_may_change(server) or self._could_host(task.wanted, server) for server in servers)
        return Decision(reason=_spell(rejections(layout, need) | refused, servers), is_hopeless=is_hopeless)

    def _could_host(self, wanted: Filter, server: ServerStatus) -> bool:
        record = self._state.first(Server, id=server.id, enabled=True)
        emptied = server.model_copy(update={"disk_free_gib": server.disk_total_gib})
        return bool(record and wanted.admits_record(record) and wanted.admits(emptied))

    def _without_choice(self, job: Run, server: ServerStatus) -> Decision:
        """A claim or a cluster already has its place, which draining does not take away."""
        refusal = self._refusal(job, server) if job.engine == "slurm" else None
        if spec_of(job).claim and server.one_job_at_a_time:
            refusal = turn_refusal(self._state, server.id, job.id)
        if server.lockdown:
            refusal = f"it is {server.lockdown.summary()}"
        if refusal or not server.online:
            return Decision(reason=f"{server.name}: {refusal or server.error}")
        return self._seat(job, server)

    def _seat(self, job: Run, server: ServerStatus) -> Decision:
        self._state.put(job.model_copy(update={"server_id": server.id, "state": "running"}))
        return Decision(server.name)

    def _refusal(self, job: Run, server: ServerStatus) -> str | None:
        record = self._state.first(Server, id=server.id)
        return admission.server_takes_job(self._state, record, job.id) if record else None

    def _at_work(self, server: ServerStatus) -> list[Run]:
        return self._state.all(Run, server_id=server.id, state="running")

    def _planned_claim(self, job: Run, request: ClaimRequest, server: ServerStatus, cards: list[str]) -> Claim:
        return Claim(
            id=f"planned for {job.id}",
            server_id=server.id,
            server=server.name,
            agent=job.agent,
            task=request.task,
            state="active",
            gpus=cards,
            whole=request.whole,
            share_mib=request.share_mib,
            run_id=job.id,
            created_at=self._now,
            updated_at=self._now,
            expires_at=self._now + request.duration if request.duration else None,
        )


def _may_change(server: ServerStatus) -> bool:
    """What it has is unknown now, or it is closed for a while."""
    return server.engine == "plain" and bool(not server.online or server.error or server.draining or server.lockdown)


def _spell(against: dict[str, str], servers: list[ServerStatus]) -> str:
    reasons = [f"{server.name}: {against[server.name]}" for server in servers]
    more = len(reasons) - _MOST_REASONS
    return "; ".join(reasons[:_MOST_REASONS]) + (f"; and {more} more server(s)" if more > 0 else "")
