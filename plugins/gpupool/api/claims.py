from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypedDict, Unpack, overload

from gpupool import types
from gpupool.types import Duration, Size

from .base import Methods, id_of
from .checking import checked


class _Terms(TypedDict, total=False):
    """The rest of the arguments of `claim`, for its overloads."""

    gpus: int | None
    whole: bool
    duration: Duration
    gpu_model: str | None
    min_gpu_memory: Size
    min_ram: Size
    min_cores: float | None
    tags: Sequence[str]
    datasets: Sequence[str]
    min_disk: Size
    stop_when_overdue: bool
    share: Size
    wait: bool
    wait_for: Duration


class ClaimMethods(Methods):
    """Status and claims."""

    @checked
    def status(
        self,
        *servers: str,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        tags: Sequence[str] = (),
        where: str | None = None,
        include_disabled: bool = False,
        cached: bool = False,
    ) -> types.PoolStatus:
        """Probe the servers in parallel.

        `where` is a JMESPath condition on a server, and `include_disabled` lists the disabled too. A server that is
        down has an `error`, and raises nothing.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
        from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status

        wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, where)
        return pool_status(self._context, servers, wanted, include_disabled, cached)

    @overload
    def claim(
        self, server: str | None = None, *, task: str, start: None = None, **terms: Unpack[_Terms]
    ) -> types.ClaimResult: ...

    @overload
    def claim(
        self, server: str | None = None, *, task: str, start: Duration | datetime, **terms: Unpack[_Terms]
    ) -> types.ClaimResult | types.ReservationChange: ...

    @checked
    def claim(
        self,
        server: str | None = None,
        *,
        task: str,
        gpus: int | None = None,
        whole: bool = False,
        duration: Duration = None,
        gpu_model: str | None = None,
        min_gpu_memory: Size = None,
        min_ram: Size = None,
        min_cores: float | None = None,
        tags: Sequence[str] = (),
        datasets: Sequence[str] = (),
        min_disk: Size = None,
        stop_when_overdue: bool = False,
        share: Size = None,
        start: Duration | datetime = None,
        wait: bool = False,
        wait_for: Duration = None,
    ) -> types.ClaimResult | types.ReservationChange:
        """Claim GPUs for a `task`: all that you ask for, or none.

        A server that has the `datasets` is preferred. With a `start` that is still to come it returns a reservation.
        Raises `Held` when not enough is free, unless it is to `wait`, for ever or for `wait_for`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.claims.asking import ask
        from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest, parse_share
        from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration
        from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter

        wanted = Filter.of(gpu_model, min_gpu_memory, min_ram, min_cores, tags, min_disk=min_disk)
        terms = gpus, whole, parse_duration(duration), wanted, tuple(datasets)
        request = ClaimRequest(task, server, None, *terms, None, stop_when_overdue, share_mib=parse_share(share))
        return ask(self._context, request, start, wait, wait_for)

    @checked
    def extend(self, claim: types.ClaimView | str, duration: Duration, *, force: bool = False) -> types.ClaimChange:
        """Leave a claim at least `duration` from now. It is never shortened.

        Raises `Held` if it has ended, is someone else's, or would run into a reservation or a quota.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import extend
        from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration

        return extend(self._context, id_of(claim), parse_duration(duration), force)

    @checked
    def release(
        self, claim: types.ClaimView | types.ReservationView | str, *, force: bool = False
    ) -> types.ClaimChange | types.ReservationChange:
        """Give a claim's GPUs back, or cancel a reservation. No process is stopped.

        Raises `Held` if it is someone else's.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.claims.giving_up import give_up

        return give_up(self._context, id_of(claim), force)

    @checked
    def reservations(self, server: str | None = None) -> list[types.ReservationView]:
        """List the reservations that have not become claims yet, the earliest first."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reserving import list_reservations

        return list_reservations(self._context, server)

    @checked
    def plan(
        self,
        tasks: Sequence[Mapping[str, object]],
        *,
        claim: bool = False,
        partial: bool = False,
        cached: bool = False,
        max_age: Duration = None,
        explain: Sequence[str] = (),
    ) -> types.PlanResult:
        """Assign a batch of `tasks`, which have the fields of a task file, to servers near their data.

        `claim` claims all of the result or none, or with `partial` what fits. With `cached`, a server that was last
        seen more than `max_age` ago is not used. The tasks in `explain`, or "all", get every server's reason.
        A batch that does not fit raises nothing: look at the result's `fits`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.planning.batch import DEFAULT_MAX_AGE, plan_batch
        from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_fields import tasks_from
        from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import parse_duration

        batch = tasks_from(list(map(dict, tasks)), claim)
        age = DEFAULT_MAX_AGE if max_age is None else parse_duration(max_age)
        return plan_batch(
            self._context, batch, claim=claim, partial=partial, cached=cached, max_age=age, explain=explain
        )
