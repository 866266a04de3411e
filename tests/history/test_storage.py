import json
import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import history_files, history_store
from ansible_collections.gpupool.core.plugins.module_utils.errors import PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.history.idle import idle_since, unclaimed_since
from ansible_collections.gpupool.core.plugins.plugin_utils.history.series import read_history
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.host import Host, Output
from tests.history.past import MONDAY
from tests.lab import needs_root
from tests.user import snapshot


@pytest.fixture
def busy(past):
    """One of two GPUs is claimed and works."""
    past.add("box")
    past.claim("ada", "box", 0)
    past.load["box"] = [90, 0]
    past.tick()
    return past


def used(past):
    return past.report().total.used_gpu_hours


def tiers(past):
    return {file.name.partition("-")[0] for file in past.folder.glob("*.rows")}


def test_many_tickers_neither_count_twice_nor_add_lines(busy):
    statuses = busy.look()
    with ThreadPoolExecutor(3) as teammates:
        for _ in range(60):
            busy.wait(seconds=5)
            list(teammates.map(busy.tick, [statuses] * 3))
    assert used(busy) == round(5 / 60, 4)
    assert len((busy.folder / f"samples-{int(MONDAY.timestamp())}.rows").read_text().splitlines()) == 1 + 6


def test_a_teammate_who_cannot_reach_the_server_takes_no_sample_away(busy):
    seen = busy.look()
    busy.load["box"] = None
    unseen = busy.look()
    for _ in range(6):
        busy.wait(minutes=10)
        busy.tick(unseen, "bo")
        busy.tick(seen)
    assert used(busy) == 1


def test_a_short_outage_is_a_gap(busy):
    busy.load["box"] = None
    busy.run(every=300, minutes=10)
    busy.load["box"] = [90, 0]
    busy.run(every=300, minutes=10)
    assert used(busy) == 0.1


@pytest.mark.parametrize(("days", "tier"), [(1, "quarters"), (5, "hours"), (45, "days")])
def test_thinning_keeps_the_totals_and_the_hottest_reading(busy, days, tier):
    busy.run(every=420, hours=7)
    before = busy.report(until="2024-01-01 07:00").agents
    busy.wait(days=days)
    busy.load["box"] = [0, 0]
    busy.tick()
    assert tiers(busy) == {"samples", tier}
    assert busy.report().agents[0].used_gpu_hours == before[0].used_gpu_hours == 7
    history = read_history(busy.context, MONDAY, MONDAY + timedelta(days=1), points=1)
    assert (history.pool.temperature_c, history.pool.working) == ([75], [1])


def test_the_oldest_goes_at_the_limits_of_size_and_age(busy, monkeypatch):
    busy.run(hours=3)
    monkeypatch.setattr(history_files, "MOST_BYTES", 1000)
    busy.run(hours=1)
    assert sum(file.stat().st_size for file in busy.folder.glob("*.rows")) < 1500
    assert busy.report(since="1h").total.used_gpu_hours == 1
    assert used(busy) < 4
    monkeypatch.undo()
    history_files.thin(str(busy.folder), int((busy.now + timedelta(days=3 * 366 + 8)).timestamp()))
    assert not tiers(busy)


def test_thinning_that_is_killed_counts_nothing_twice(busy, monkeypatch):
    busy.run(hours=3)
    busy.wait(hours=12)
    busy.load["box"] = [0, 0]
    unlink = os.unlink

    def die_at_rows(path):
        if path.endswith(".rows"):
            raise KeyboardInterrupt
        unlink(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "unlink", die_at_rows)
        busy.tick()
    assert "quarters" in tiers(busy)
    assert used(busy) == 3
    busy.run(hours=1)
    assert used(busy) == 3
    assert len(list(busy.folder.glob("samples-*"))) == 2


def test_a_torn_line_loses_only_itself(busy):
    busy.run(minutes=30)
    file = busy.folder / f"samples-{int(MONDAY.timestamp())}.rows"
    file.write_bytes(file.read_bytes()[:-20])
    assert used(busy) == 0.25
    busy.run(minutes=30)
    assert used(busy) == 0.75
    assert busy.report().agents[0].coverage_percent == 75


@pytest.mark.parametrize("pattern", ["servers.json", f"samples-{int(MONDAY.timestamp())}.rows"])
def test_a_newer_format_is_refused_untouched(busy, pattern):
    busy.run(minutes=15)
    file = busy.folder / pattern
    file.write_text(newer := file.read_text().replace("1", "2", 1))
    for attempt in (busy.report, lambda: busy.run(minutes=15)):
        with pytest.raises(PoolError, match="has format 2"):
            attempt()
    assert file.read_text() == newer


def test_a_clock_that_ran_ahead_neither_ages_the_history_nor_stops_it(busy, monkeypatch):
    busy.run(hours=1)
    present = busy.now.timestamp()
    monkeypatch.setattr(history_store, "time", SimpleNamespace(time=lambda: present))
    busy.wait(days=3000)
    busy.tick()
    busy.wait(days=-3000)
    busy.run(hours=1)
    assert tiers(busy) == {"samples"}
    assert used(busy) == round(1.75 + 1 / 60, 4)


def test_a_dry_run_records_nothing(busy):
    before = snapshot(busy.user.memory)
    busy.context.dry_run = True
    busy.run(hours=1)
    assert snapshot(busy.user.memory) == before


def test_series_show_gaps_and_claims(busy):
    busy.add("other", gpus=4)
    busy.tick()
    late = busy.claim("bo", "other", 1, 2)
    busy.run(hours=1)
    busy.release(late)
    busy.load["other"] = None
    busy.run(hours=1)
    busy.wait(hours=1)
    history = read_history(busy.context, MONDAY, points=3)
    assert (history.step_seconds, history.times[0]) == (3600, MONDAY)
    assert history.pool.gpus == [6, 2, None]
    assert history.pool.claimed == [3, 1, None]
    assert history.pool.utilization_percent == [15, 45, None]
    assert history.pool.memory_used_mib == [9000, 9000, None]
    assert {each.name: each.working for each in history.servers} == {"box": [1, 1, None], "other": [0, None, None]}
    assert {each.agent: each.end for each in history.claims} == {"ada": None, "bo": MONDAY + timedelta(hours=1)}


def test_idleness_starts_again_after_work_however_brief_and_after_a_gap(past):
    past.add("box")
    claim, server = past.claim("ada", "box", 0), past.context.server("box")
    past.tick()
    past.run(hours=1)
    assert idle_since(past.context, past.look()) == {server.id: MONDAY, claim.id: MONDAY}

    past.load["box"] = [0, 50]
    past.run(every=1, seconds=1)
    began = past.now
    past.run(hours=1)
    assert idle_since(past.context, past.look()) == {claim.id: MONDAY}
    assert unclaimed_since(past.context, past.look()) == {"box-1": began}

    past.wait(hours=1)
    assert idle_since(past.context, past.look()) == {claim.id: past.now}


@needs_root
def test_two_accounts_share_the_files_whatever_their_umask(lab):
    memory = lab.folder / "team"
    memory.mkdir()
    os.chown(memory, 60001, 60000)
    memory.chmod(0o770)
    lab.folder.chmod(lab.folder.stat().st_mode | stat.S_IXOTH)
    server = {"id": "s", "name": "box", "created": 0, "expires": None, "price": None}
    look = {"id": "s", "watched": [], "sums": [1] * 11, "hottest": None, "gpus": {}, "claims": []}

    class Account:
        def __init__(self, uid):
            self.identity = {"user": uid, "group": uid, "extra_groups": [60000], "umask": 0o077, "cwd": "/"}

        def execute(self, command, stdin, timeout):
            done = subprocess.run(
                command, shell=True, input=stdin.decode(), text=True, capture_output=True, **self.identity
            )
            return Output(done.returncode, done.stdout, done.stderr)

    first, second = (Host("team", Account(uid), "/usr/bin/python3", 60) for uid in (60001, 60002))
    for host, now in ((first, 4000), (second, 4300), (first, 4600), (second, 100_000), (first, 100_060)):
        assert host.call(history_store.record, str(memory), now, [server], [look]) == 1
    assert [row[3][0] for row in second.call(history_store.read, str(memory), 0, 10**6, 10**6)["rows"]] == [780]
    assert {file.stat().st_mode & 0o777 for file in (memory / "history").iterdir()} == {0o660}
    assert json.loads((memory / "history/servers.json").read_text())["format"] == 1
