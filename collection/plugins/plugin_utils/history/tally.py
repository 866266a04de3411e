"""Adding up samples, claims and prices, for each day and each agent or server."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from ...module_utils.history_files import DAY, HOUR
from ...module_utils.history_rows import Row, Sums
from .claims import fraction_held
from .servers import PastServer


@dataclass(slots=True)
class Tally:
    """Times are in GPU-seconds unless they say otherwise."""

    claimed: float = 0
    # Of the claimed time: what samples cover, and what of that was work.
    observed: float = 0
    used: float = 0
    cost: float = 0
    idle_cost: float = 0
    # Seconds of claims with and without a price, which a server without GPUs has too.
    priced: float = 0
    unpriced: float = 0
    priced_observed: float = 0
    # The rest is of servers, whoever held them.
    capacity: float = 0
    known: float = 0
    working_unclaimed: float = 0
    paid: float = 0
    unused_cost: float = 0
    paid_seconds: float = 0
    unpaid_seconds: float = 0
    off_seconds: float = 0
    priced_known: float = 0
    uncounted_seconds: float = 0


_figures = attrgetter(*(field.name for field in fields(Tally)))


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*map(_figures, tallies), strict=True)))


Days = dict[int, Tally]


class Ledger:
    """`holders`, if there are any, are the only agents that count. Samples are added first, and claims last."""

    def __init__(self, servers: Mapping[str, PastServer], start: int, end: int, holders: frozenset[str]) -> None:
        self.servers, self.start, self.end, self.holders = servers, start, end, holders
        self.by_agent: dict[str, Days] = defaultdict(lambda: defaultdict(Tally))
        self.by_server: dict[str, Days] = defaultdict(lambda: defaultdict(Tally))
        # How many GPUs a server had on a day on which it was seen.
        self._gpus: dict[tuple[str, int], float] = {}

    def add_samples(self, row: Row) -> None:
        """A row of one day."""
        server, day, sums = self.servers[row[2]], row[0] // DAY, Sums(*row[3])
        if not sums.seen:
            return
        gpus = self._gpus[server.id, day] = sums.gpus / sums.seen
        terms = server.terms_within(max(self.start, day * DAY), min(self.end, (day + 1) * DAY))
        priced = [(until - since, price) for since, until, price in terms if price is not None and until > since]
        rate = None
        if priced and gpus:
            rate = sum(seconds * price for seconds, price in priced) / sum(each[0] for each in priced) / gpus / HOUR
        for agent, (observed, used) in row[5].items():
            if not self.holders or agent in self.holders:
                for tally in (self.by_agent[agent][day], self.by_server[server.id][day]):
                    tally.observed += observed
                    tally.used += used
                    if rate is not None:
                        tally.idle_cost += (observed - used) * rate
                        tally.priced_observed += observed
        if not self.holders:
            tally = self.by_server[server.id][day]
            tally.known, tally.working_unclaimed = sums.known, sums.working_unclaimed
            if rate is not None:
                tally.unused_cost, tally.priced_known = (sums.known - sums.working) * rate, sums.known

    def add_server(self, server: PastServer) -> None:
        for start, end, price in server.terms_within(self.start, self.end):
            for day, seconds in _by_day(start, end):
                tally, gpus = self.by_server[server.id][day], self._gpus_of(server, day)
                if gpus is None:
                    tally.uncounted_seconds += seconds
                else:
                    tally.capacity += gpus * seconds
                if price is None:
                    tally.unpaid_seconds += seconds
                else:
                    tally.paid += price * seconds / HOUR
                    tally.paid_seconds += seconds
        for start, end in server.off:
            for day, seconds in _by_day(max(start, self.start), min(end, self.end)):
                self.by_server[server.id][day].off_seconds += seconds

    def add_claim(self, claim: dict[str, Any], since: float, until: float) -> None:
        if self.holders and claim["agent"] not in self.holders:
            return
        server, share = self.servers[claim["server_id"]], claim.get("share_mib")
        held: float = len(claim["gpus"])
        if share:
            held = sum(fraction_held(share, server.memory_of(uuid)) for uuid in claim["gpus"])
        of_agent, of_server = self.by_agent[claim["agent"]], self.by_server[server.id]
        for start, end, price in server.prices_within(max(since, self.start), min(until, self.end)):
            for day, seconds in _by_day(start, end):
                gpus = self._gpus_of(server, day)
                part = 1 if claim["whole"] else min(1, held / gpus) if gpus else None if held else 0
                for tally in (of_agent[day], of_server[day]):
                    tally.claimed += held * seconds
                    if price is None or part is None:
                        tally.unpriced += seconds
                    else:
                        tally.cost += price * part * seconds / HOUR
                        tally.priced += seconds

    def _gpus_of(self, server: PastServer, day: int) -> float | None:
        return self._gpus.get((server.id, day), None if server.gpus is None else len(server.gpus))


def _by_day(start: float, end: float) -> Iterator[tuple[int, float]]:
    while start < end:
        day = int(start // DAY)
        until = min(end, (day + 1) * DAY)
        yield day, until - start
        start = until
