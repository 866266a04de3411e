"""Sharing a GPU by memory size. The cards are simulated; the hosts, leases and locks are real."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import lease_ledger, leases
from ansible_collections.gpupool.core.plugins.module_utils.lease_hold import JobHold
from gpupool import BadInput, Held, Pool
from tests.lab import needs_root
from tests.user import eventually

CARD = "GPU-a"


class Referee:
    """The lease folder of a host with one card of 100 MiB."""

    def __init__(self, path):
        self.path, self.folder = path, str(path)

    def take(self, name, mib=None, seconds=None, used=0, for_run=False):
        terms = {"id": name, "agent": "ada", "task": name, "whole": False, "for_run": for_run}
        terms |= {"seconds": seconds, "share_mib": mib}
        busy = [CARD] if used else []
        leases.take(self.folder, terms, [CARD], 1, [CARD], busy, time.time() + 600, {CARD: [100, used]})
        return name in self.held()

    def held(self):
        return {lease["id"]: lease for lease in leases.look(self.folder)["leases"]}

    def release(self, name, force=False):
        leases.release(self.folder, name, [CARD], "released", force, share=True)


@pytest.fixture
def referee(tmp_path):
    return Referee(tmp_path / "leases")


def test_the_host_keeps_shares_within_the_card_and_apart_from_exclusive_claims(referee):
    assert not referee.take("on a stranger's work", 10, used=5)
    assert referee.take("a", 60)
    assert not referee.take("promised", 41)
    assert not referee.take("measured", 40, used=61)
    assert not referee.take("exclusive")
    assert referee.take("b", 40, used=60)

    # All that a gpupool without sharing reads.
    stored = json.loads((referee.path / f"{CARD}.lease").read_text())
    assert stored["format"] == 1
    assert lease_ledger.blocked(
        {**stored["lease"], "lapsed": False, "job_running": False, "remaining_seconds": None}, [CARD], []
    )
    assert (stored["lease"]["expires_at"], stored["lease"]["start_by"]) == (None, None)

    referee.release("a")
    assert not referee.take("exclusive")
    referee.release("b")
    assert "lease" not in json.loads((referee.path / f"{CARD}.lease").read_text())
    assert referee.take("exclusive")
    assert not referee.take("c", 1)


def test_an_overdue_share_gives_way_only_when_idle_and_needed(referee):
    assert referee.take("late", 50, seconds=-1)
    assert referee.take("live", 30)
    assert "late" in referee.held()
    assert not referee.take("new", 40, used=31)  # More is in use than the other share explains.
    hold = JobHold(referee.folder, "late")
    assert not referee.take("new", 40)
    hold.finish()
    assert referee.take("new", 40, used=30)
    with pytest.raises(Held):
        leases.extend(referee.folder, "late", 60)

    for name in ("live", "new"):
        leases.extend(referee.folder, name, -1)
    assert referee.take("exclusive")
    assert set(referee.held()) == {"exclusive"}


def test_each_share_has_its_own_job_which_repairs_a_wipe(referee):
    assert all(referee.take(name, 30, for_run=True) for name in "abc")
    first, second = (JobHold(referee.folder, name) for name in "ab")
    assert [lease["job_running"] for lease in referee.held().values()] == [True, True, False]
    with pytest.raises(Held, match="still running"):
        referee.release("a")

    shutil.rmtree(referee.path)
    assert referee.take("newcomer", 20)
    referee.release("b", force=True)
    for hold in (first, second):
        hold.check()
    assert {name: each["job_running"] for name, each in referee.held().items()} == {"newcomer": False, "a": True}

    (referee.path / f"{CARD}.lease").unlink()
    first.check()
    assert json.loads((referee.path / f"{CARD}.lease").read_text())["shared"]
    second.finish()
    first.finish()
    assert set(referee.held()) == {"newcomer"}


@pytest.mark.parametrize("damage", [{"share_mib": -5}, {"share_mib": "5"}, {"slots": ["GPU-b"]}, {"card_mib": None}])
def test_a_share_that_cannot_be_read_closes_its_card(referee, damage):
    assert referee.take("a", 10)
    seat = referee.path / f"{CARD}_share0.lease"
    stored = json.loads(seat.read_text())
    seat.write_text(json.dumps({**stored, "lease": stored["lease"] | damage}))
    assert not referee.take("b", 10)
    assert not referee.take("exclusive")
    assert str(seat) in leases.look(referee.folder)["problems"][CARD]


def test_shares_fill_a_card_survive_a_wipe_and_end_one_by_one(user, host, outsider, seen_by):
    for card in host.gpus.cards:
        card.memory_mib = 24000
    host.gpus.save()
    ada, ben = Pool(user.memory, user.agent), Pool(outsider.memory, outsider.agent)
    first = ada.claim(task="a", share="10000MiB", duration="1h")
    second = ada.claim(task="b", share="4000MiB", duration="1h")
    theirs = ben.claim(task="c", share="6000MiB")
    assert first.gpus == second.gpus == theirs.gpus == host.gpus.uuids[:1]
    assert not ada.claim(task="a", share="10000MiB").changed
    with pytest.raises(BadInput, match=r"already holds 10\.5 GB of a GPU"):
        ada.claim(task="a")
    with pytest.raises(Held, match=r"ben holds 6\.3 GB of GPU 0"):
        ada.claim(task="all", whole=True)
    assert ada.extend(second, "3h").changed

    shutil.rmtree(host.lease_dir)
    seen_by(user)
    server = seen_by(outsider)
    assert {each.task: (each.share_mib, (each.task_remaining_minutes or 0) > 60) for each in server.claims} == {
        "a": (10000, False),
        "b": (4000, True),
        "c": (6000, False),
    }
    assert [(gpu.free, gpu.shareable_mib) for gpu in server.gpus] == [(False, 4000), (True, 24000)]

    # Its memory does not hear of this, and its seat is taken again: it must not come back as if wiped.
    ben.release(first.id, force=True)
    ben.claim(task="d", share="1000MiB")
    assert sorted(each.task for each in seen_by(user).claims) == ["b", "c", "d"]
    assert "shared, 13.6 GB left" in user.gpupool("status").stdout

    host.gpus.occupy(0, 23000)
    host.gpus.cards[1].memory_mib = None
    host.gpus.save()
    with pytest.raises(Held, match=r"GPU 0 has 1\.0 GB that is neither .*GPU 1 does not report its memory"):
        ada.claim(task="e", share=2)


@pytest.mark.parametrize("accounts", [False, pytest.param(True, marks=needs_root)], ids=["one account", "two accounts"])
def test_racers_with_two_memories_never_exceed_the_card(lab, user, accounts, seen_by, monkeypatch):
    monkeypatch.setenv("GPUPOOL_TIMEOUT", "120")
    host = lab.host("one", gpus=1, accounts={"ada": None, "ben": None} if accounts else None)
    members = [user, user.teammate("ben", own_memory=True)]
    for member in members:
        connect = host.connect_string_for(member.agent if accounts else host.user)
        member.json("server", "add", "one", "--ssh", connect, "--lease-dir", host.lease_dir)
    size = host.gpus.cards[0].memory_mib // 5

    def race(number):
        member = members[number % 2]
        try:
            return Pool(member.memory, member.agent).claim(task=f"task {number}", share=f"{size}MiB").id
        except Held:
            return None

    with ThreadPoolExecutor(14) as racers:
        winners = set(racers.map(race, range(14))) - {None}
    assert len(winners) == 5
    assert set(seen_by(user).gpus[0].shares) == winners


def test_a_tick_releases_an_overdue_share_beside_a_busy_one_and_starts_a_reservation(user, host, seen_by):
    pool = Pool(user.memory, user.agent)
    late, live = pool.claim(task="late", share="1000MiB", duration="1h"), pool.claim(task="live", share="4000MiB")
    reserved = pool.claim(task="reserved", start="1s", duration="1h")
    leases.extend(str(host.lease_dir), late.id, -1)
    host.gpus.occupy(0, 3000)
    eventually(lambda: datetime.now(UTC) > reserved.starts_at)
    user.json("tick")
    assert {each.task: each.gpus for each in seen_by(user).claims} == {"live": live.gpus, "reserved": reserved.gpus}


def test_jobs_run_side_by_side_on_shares_of_one_card(user, host, seen_by):
    script = f"echo $CUDA_VISIBLE_DEVICES $GPUPOOL_SHARE_MIB; until [ -e {user.home}/go ]; do sleep 0.1; done"
    try:
        jobs = [user.json("job", "submit", "one", "--share", "1000MiB", "--wrap", script)["id"] for _ in range(2)]
        assert [len(gpu.shares) for gpu in seen_by(user).gpus] == [2, 0]
        user.json("job", "cancel", jobs[0])
        assert [len(gpu.shares) for gpu in seen_by(user).gpus] == [1, 0]
    finally:
        (user.home / "go").touch()
    user.json("job", "wait", jobs[1])
    assert f"{host.gpus.uuids[0]} 1000" in user.gpupool("job", "logs", jobs[1]).stdout
    assert seen_by(user).free_gpus == 2
