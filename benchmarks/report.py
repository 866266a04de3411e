"""`gpupool report` over 90 days of 256 GPUs. The load is simulated; storage, thinning and the command are real."""

import argparse
import csv
import io
import json
import os
import platform
import random
import resource
import statistics
import subprocess
import time
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

from ansible_collections.gpupool.core.plugins.module_utils import history_store
from ansible_collections.gpupool.core.plugins.module_utils.history_files import DAY, HOUR
from ansible_collections.gpupool.core.plugins.module_utils.history_rows import Sums
from ansible_collections.gpupool.core.plugins.plugin_utils.history.servers import listing_of
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, Server
from tests.lab import scratch_folder
from tests.user import User

from .memory import peak_memory

DAYS, SERVERS, GPUS, AGENTS = 90, 32, 8, 40
MOST_SECONDS, MOST_MEGABYTES = 2, 300
CARD_MIB = 81920


def moment(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def claims_on(server, start, end, chance):
    """Its GPUs in fixed groups, each claimed over and over, for 7 hours on average."""
    cards = [f"GPU-{chance.getrandbits(128):032x}" for _ in range(GPUS)]
    lanes = []
    for group in (cards[:4], cards[4:6], cards[6:7], cards[7:]):
        lane, at = [], start
        while (at := at + int(chance.expovariate(1 / (2 * HOUR)))) < end:
            until = min(end, at + 60 + int(chance.expovariate(1 / (7 * HOUR))))
            agent = f"agent{int(AGENTS * chance.random() ** 2):02}"
            lane.append((at, until, agent, group, chance.random() < 0.75))
            at = until
        lanes.append(lane)
    return dict.fromkeys(cards, CARD_MIB), lanes


def look_at(server, cards, lanes, now):
    for lane in lanes:
        while lane and lane[-1][1] <= now:
            lane.pop()
    held = [lane[-1] for lane in lanes if lane and lane[-1][0] <= now]
    claims = [[agent, since, len(group), len(group) * works] for since, _, agent, group, works in held]
    claimed, working = (sum(claim[place] for claim in claims) for place in (2, 3))
    sums = Sums(1, GPUS, claimed, GPUS, working, 93 * working, GPUS, 61_234 * claimed, CARD_MIB * GPUS, 1)
    return {"id": server.id, "watched": [], "sums": sums, "hottest": 35 + 5 * working, "gpus": cards, "claims": claims}


def tick_times(start, end):
    """Every minute while samples stay unthinned. Before that the pause does not change what is stored."""
    lately = end - 7 * HOUR
    outage = range(end - 20 * DAY, end - 18 * DAY)
    return [each for each in range(start, lately, 900) if each not in outage] + list(range(lately, end, 60))


def write_history(user):
    """Returns what a report must find."""
    end, chance = int(time.time()), random.Random(0)
    start = end - DAYS * DAY
    servers = [
        Server(id=f"srv-{each:010}", name=f"node{each:02}", created_at=moment(start), hourly_price=8 + each % 4 * 4)
        for each in range(SERVERS)
    ]
    loads = [(server, *claims_on(server, start, end, chance)) for server in servers]
    spans = sorted(
        ((server, *span) for server, _, lanes in loads for lane in lanes for span in lane), key=lambda x: x[2]
    )

    def enter(transaction):
        for server in servers:
            transaction.save(server, "server.add")
        for number, (server, since, until, agent, group, _) in enumerate(spans):
            times = {"created_at": moment(since), "updated_at": moment(since), "ended_at": moment(until)}
            where = {"server_id": server.id, "server": server.name, "gpus": group}
            claim = Claim(id=f"clm-{number:010}", agent=agent, task=f"sweep {number}", state="ended", **times, **where)
            transaction.add_finished(claim)

    user.context().change(enter)
    listed = list(map(listing_of, servers))
    pending = [(server, cards, [lane[::-1] for lane in lanes]) for server, cards, lanes in loads]
    used = last = 0
    for now in tick_times(start, end):
        looks = [look_at(*each, now) for each in pending]
        history_store.record(str(user.memory), now, listed, looks)
        stands_for = now - last if now - last <= history_store.LONGEST_SECONDS else 60
        used += sum(works * min(stands_for, now - since) for look in looks for _, since, _, works in look["claims"])
        last = now
    claimed = sum((until - since) * len(group) for _, since, until, _, group, _ in spans)
    return {"start": start, "claims": len(spans), "claimed": claimed / HOUR, "used": used / HOUR}


def verify(user, since, truth):
    total = user.json("report", "--since", since)["total"]
    rows = list(csv.DictReader(io.StringIO(user.gpupool("report", "--since", since, "--csv").stdout)))
    for name in ("claimed", "used"):
        sums = [
            sum(float(row[f"{name}_gpu_hours"] or 0) for row in rows if row["by"] == by) for by in ("agent", "week")
        ]
        assert all(abs(each - truth[name]) < 0.1 for each in [total[f"{name}_gpu_hours"], *sums]), (total, sums, truth)


def measure(user, words, runs):
    """The seconds of each run, the median CPU seconds and the peak megabytes."""
    seconds, cpu = [], []
    for _ in range(runs):
        before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        user.gpupool(*words)
        seconds.append(time.perf_counter() - started)
        cpu.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    # A run of its own, because sampling takes CPU time from what is measured.
    peak, _ = peak_memory(user.start("gpupool", *words, stdout=subprocess.DEVNULL), [])
    return seconds, statistics.median(cpu), peak / 1e6


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="A folder in which the history is written once, and then reused.")
    arguments = parser.parse_args()
    with nullcontext(arguments.keep.absolute()) if arguments.keep else scratch_folder() as folder:
        user, known = User(folder / "user"), folder / "truth.json"
        user.env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed gpupool has its bytecode.
        if not known.exists():
            known.write_text(json.dumps(write_history(user)))
        truth = json.loads(known.read_text())
        since = f"{moment(truth['start']):%Y-%m-%d}"
        verify(user, since, truth)
        size = sum(file.stat().st_size for file in (user.memory / "history").iterdir())
        print(
            f"{DAYS} days of {SERVERS * GPUS} GPUs, {AGENTS} agents, {truth['claims']:,} claims, {size / 1e6:.1f} MB "
            f"of samples; {arguments.runs} runs; {os.cpu_count()} cores ({platform.machine()}), "
            f"load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}\n\n"
            "| gpupool report | Median | Range | CPU | Peak RSS |\n|---|---|---|---|---|",
            flush=True,
        )
        met = True
        for flags in ([], ["--json"], ["--output", "report.html"]):
            seconds, cpu, megabytes = measure(user, ["report", "--since", since, *flags], arguments.runs)
            median = statistics.median(seconds)
            met &= median < MOST_SECONDS and megabytes < MOST_MEGABYTES
            print(
                f"| {' '.join(flags) or 'tables'} | {median:.2f} s | {min(seconds):.2f} to {max(seconds):.2f} s "
                f"| {cpu:.2f} s | {megabytes:.0f} MB |",
                flush=True,
            )
    print(f"\nTarget (under {MOST_SECONDS} s and {MOST_MEGABYTES} MB): {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
