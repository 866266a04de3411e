"""GPU-hours claimed and used, and their cost, by agent, server and week."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from ...module_utils import history_store
from ...module_utils.errors import BadInput
from ...module_utils.history_files import DAY, HOUR
from ..context import Context
from ..names import did_you_mean
from ..wording import name_some
from .claims import claims_between
from .period import Moment, date_of, monday_of, period_of
from .servers import PastServer, past_servers
from .tally import Days, Ledger, Tally, total
from .views import Report, Usage

_MOST_NAMED = 5


def usage_report(
    context: Context,
    since: Moment = None,
    until: Moment = None,
    servers: Sequence[str] = (),
    holders: Sequence[str] = (),
) -> Report:
    """It asks no server. `servers` and `holders` (agents) narrow it, by name."""
    start, end = period_of(since, until, context.now())
    with context.memory.one_look():
        if not context.memory.exists():
            raise BadInput(f"there is no memory at {context.memory.location}")
        state = context.state()
        stored = context.memory.storage.call(history_store.read, start, end, DAY)
        known = past_servers(context, state, stored["servers"])
        claims = list(claims_between(context, state, start, end))
    unlisted = {row[2]: row[2] for row in stored["rows"]} | {row["server_id"]: row["server"] for row, *__ in claims}
    known |= {key: PastServer(key, name) for key, name in unlisted.items() if key not in known}
    chosen = _choose(known, servers)
    ledger, now = Ledger(chosen, start, end, frozenset(holders)), context.now().timestamp()
    for row in stored["rows"]:
        if row[2] in chosen:
            ledger.add_samples(row)
    for server in () if holders else chosen.values():
        ledger.add_server(server)
    for claim, held_since, held_until in claims:
        if claim["server_id"] in chosen:
            ledger.add_claim(claim, held_since, held_until or now)
    report = _summarise(ledger)
    agents = {row["agent"] for row, *__ in claims} if holders else set()
    report.warnings += [
        f"{name!r} held nothing in that time{did_you_mean(name, agents)}" for name in holders if name not in agents
    ]
    return report


def _choose(known: dict[str, PastServer], names: Sequence[str]) -> dict[str, PastServer]:
    every = {server.name for server in known.values()}
    for name in names:
        if name not in every:
            raise BadInput(f"neither the pool nor its history has a server named {name!r}{did_you_mean(name, every)}")
    return {key: server for key, server in known.items() if not names or server.name in names}


def _summarise(ledger: Ledger) -> Report:
    start, end, has_servers = ledger.start, ledger.end, not ledger.holders
    first = min((day for days in ledger.by_server.values() for day in days), default=None)
    span = range(0) if first is None else range(first, (end - 1) // DAY + 1)
    pool = {day: total(days[day] for days in ledger.by_server.values() if day in days) for day in span}
    whole_days = range(max(span.start, -(-start // DAY)), end // DAY)
    labels = _labels([ledger.servers[key] for key in ledger.by_server])
    by_server = {labels[key]: days for key, days in ledger.by_server.items()}

    def totals(groups: Mapping[str, Days], of_servers: bool) -> list[Usage]:
        rows = [_usage(name, total(days.values()), of_servers) for name, days in groups.items()]
        for row in rows:
            row.trend_percent = _change(groups[row.name], whole_days[-14:-7], whole_days[-7:])
        return sorted(rows, key=lambda row: (-row.claimed_gpu_hours, row.name))

    def weeks(name: str | None, days: Days, of_servers: bool) -> Iterable[Usage]:
        grouped = defaultdict(list)
        for day in sorted(days):
            grouped[monday_of(day)].append(days[day])
        for monday, tallies in grouped.items():
            row = _usage(name or f"{date_of(monday):%G-W%V}", total(tallies), of_servers)
            before, during = ([day for day in range(at, at + 7) if day in whole_days] for at in (monday - 7, monday))
            row.start, row.trend_percent = date_of(monday), _change(days, before, during)
            yield row

    report = Report(
        start=datetime.fromtimestamp(start, UTC),
        end=datetime.fromtimestamp(end, UTC),
        total=totals({"total": pool}, has_servers)[0],
        agents=totals(ledger.by_agent, False),
        servers=totals(by_server, has_servers),
        weeks=list(weeks(None, pool, has_servers)),
        days=[_usage(str(date_of(day)), pool[day], has_servers, day) for day in span],
        agent_weeks=[row for name, days in sorted(ledger.by_agent.items()) for row in weeks(name, days, False)],
        server_weeks=[row for name, days in sorted(by_server.items()) for row in weeks(name, days, has_servers)],
        warnings=[],
    )
    report.warnings = _warnings(total(pool.values()), {name: total(days.values()) for name, days in by_server.items()})
    return report


def _labels(servers: list[PastServer]) -> dict[str, str]:
    """A rented machine's name is often used again."""
    uses = Counter(server.name for server in servers if server.removed)
    return {
        each.id: f"{each.name} (removed{f', {each.id}' if uses[each.name] > 1 else ''})" if each.removed else each.name
        for each in servers
    }


def _usage(name: str, tally: Tally, of_servers: bool, day: int | None = None) -> Usage:
    # Samples and claims are timed by different machines' clocks.
    observed = min(tally.observed, tally.claimed)
    used = min(tally.used, observed)
    has_gpus = tally.capacity or tally.uncounted_seconds
    is_measured = observed or (not tally.claimed and (tally.known or not has_gpus))
    is_free_of_claims = not (tally.priced or tally.unpriced) and (tally.paid_seconds or not of_servers)
    row = Usage(
        name=name,
        start=None if day is None else date_of(day),
        claimed_gpu_hours=_hours(tally.claimed),
        sampled_gpu_hours=_hours(observed),
        used_gpu_hours=_hours(used) if is_measured else None,
        used_percent=_percent(used, observed),
        coverage_percent=_percent(observed, tally.claimed),
        cost=round(tally.cost, 4) if tally.priced or is_free_of_claims else None,
        # Idle time is priced at its day's mean, and claims exactly.
        idle_cost=round(min(tally.idle_cost, tally.cost), 4) if tally.priced_observed or is_free_of_claims else None,
        is_price_missing=bool(tally.unpriced or tally.unpaid_seconds or tally.off_seconds),
    )
    if of_servers:
        row.available_gpu_hours = _hours(tally.capacity) if tally.capacity or not tally.uncounted_seconds else None
        row.coverage_percent = _percent(tally.known, tally.capacity) if tally.capacity else row.coverage_percent
        row.unclaimed_used_gpu_hours = _hours(tally.working_unclaimed) if tally.known else None
        row.paid = round(tally.paid, 4) if tally.paid_seconds else None
        row.unused_cost = round(tally.unused_cost, 4) if tally.priced_known else None
    return row


def _change(days: Days, before: Sequence[int], during: Sequence[int]) -> float | None:
    if min(len(before), len(during)) < 7:
        return None
    earlier, later = (sum(days[day].claimed for day in each if day in days) for each in (before, during))
    return round(100 * (later / earlier - 1), 1) if earlier else None


def _hours(seconds: float) -> float:
    return round(seconds / HOUR, 4)


def _percent(part: float, whole: float) -> float | None:
    return round(min(100, 100 * part / whole), 1) if whole else None


def _warnings(tally: Tally, by_server: Mapping[str, Tally]) -> list[str]:
    warnings = []
    if (tally.claimed or tally.capacity or tally.uncounted_seconds) and not (tally.known or tally.observed):
        warnings.append("there are no samples of that time, so use is unknown. `gpupool timer install` records them")
    unpriced = _named(name for name, each in by_server.items() if each.unpriced or each.unpaid_seconds)
    if unpriced and (tally.priced or tally.paid_seconds):
        warnings.append(
            f"the amounts leave out time without a price on {unpriced}; see: gpupool server set NAME --hourly-price"
        )
    if off := _named(name for name, each in by_server.items() if each.off_seconds):
        warnings.append(f"the amounts leave out time shut down on {off}, for which some providers charge")
    return warnings


def _named(servers: Iterable[str]) -> str:
    return name_some(sorted(servers), _MOST_NAMED)
