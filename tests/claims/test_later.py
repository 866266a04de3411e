"""Reservations and waiting, on a real host with simulated cards. Time is moved on with the controller's clock."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.claims.asking import ask
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.giving_up import find_reservation
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reserving import activate_due
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import set_quota
from gpupool import BadInput, Held, Pool
from tests.lab.processes import end, is_alive
from tests.user import eventually

HOUR = timedelta(hours=1)


def later(user, hours):
    return user.context(clock=lambda: datetime.now(UTC) + hours * HOUR)


def test_a_reservation_keeps_its_cards_and_becomes_its_holders_claim(user, host, seen_by):
    mate = user.teammate("ben")
    ada, ben = Pool(user.memory, user.agent), Pool(mate.memory, mate.agent)
    words = "claim", "--task", "final", "--gpus", "2", "--start", "3h", "--for", "2h"
    made = user.json(*words)
    assert (made["gpus"], made["agent"], made["changed"]) == (host.gpus.uuids, "ada", True)
    assert f"Already reserved {made['id']}" in user.gpupool(*words).stdout
    assert made["id"] in user.gpupool("reservation", "list").stdout
    assert f"reservation {made['id']}: 2 GPUs for 'final'" in user.gpupool("status").stdout

    for terms in ({}, {"duration": "4h"}, {"share": 1}, {"whole": True}, {"start": "4h", "duration": "2h"}):
        with pytest.raises(Held, match=made["id"]):
            ben.claim("one", task="other", **terms)
    with pytest.raises(Held, match="forcing it is possible"):
        ben.release(made["id"])
    short = ben.claim(task="short", duration="2h")
    with pytest.raises(Held, match=made["id"]):
        ben.extend(short, "4h")
    assert ben.extend(short, "4h", force=True).changed
    audited = json.loads((user.memory / "audit.jsonl").read_text().splitlines()[-1])
    assert (audited["action"], audited["reservations"]) == ("claim.force_extend", [made["id"]])

    tick, delays = later(mate, 3.5), []
    server = tick.server("one")
    assert activate_due(mate.context(), server) == activate_due(tick, server, delays) == []
    assert short.id in delays[0]
    with pytest.raises(Held, match=made["id"]):
        ask(tick, ClaimRequest("quick", duration=timedelta(minutes=1)))
    ben.release(short)
    [claim] = activate_due(tick, server)
    assert (claim.agent, claim.gpus, claim.expires_at) == ("ada", made["gpus"], datetime.fromisoformat(made["ends_at"]))
    assert ada.reservations() == []
    assert user.json(*words)["id"] == claim.id
    assert ada.release(made["id"]).id == claim.id
    assert seen_by(user).free_gpus == 2


def test_reservations_never_overlap_and_are_taken_up_cancelled_or_dropped(user, host, monkeypatch):
    monkeypatch.setenv("GPUPOOL_TIMEOUT", "120")
    pool, start = Pool(user.memory, user.agent), datetime.now(UTC) + HOUR

    def race(number):
        try:
            return Pool(user.memory, user.agent).claim(task=f"t{number}", start=start, duration="1h")
        except Held:
            return None

    with ThreadPoolExecutor(5) as racers:
        first, second = filter(None, racers.map(race, range(5)))
    assert sorted(first.gpus + second.gpus) == sorted(host.gpus.uuids)
    following = pool.claim(task="next", whole=True, start=start + HOUR, duration="1h")
    with pytest.raises(BadInput, match=following.id):
        pool.claim(task="next", whole=True, start=start + 2 * HOUR, duration="1h")
    assert pool.release("next").changed

    taken = ask(later(user, 1.5), ClaimRequest(first.task, duration=HOUR), start)
    assert (taken.gpus, taken.expires_at) == (first.gpus, first.ends_at)
    lapsed = []
    assert activate_due(later(user, 3), user.context().server("one"), lapsed) == []
    assert (len(lapsed), second.id in lapsed[0], pool.reservations()) == (1, True, [])


def test_a_task_is_reserved_on_each_server_and_released_past_a_lapsed_one(lab, user, host):
    user.enrol(lab.host("two"))
    pool = Pool(user.memory, user.agent)
    ask(later(user, -5), ClaimRequest("t", "one", duration=HOUR), HOUR)
    now = pool.claim("two", task="t")
    first = pool.claim("one", task="t", start="3h", duration="1h")
    assert find_reservation(user.context(), "t", "one").id == first.id
    assert pool.release("t").id == now.id
    second = pool.claim("two", task="t", start="3h", duration="1h")
    assert pool.claim("two", task="t", start="3h", duration="1h").id == second.id != first.id
    with pytest.raises(BadInput, match=f"could mean {first.id} .*{second.id}"):
        pool.release("t")
    pool.release(second)
    assert f"still on it: ada has the reservation {first.id}" in user.gpupool("server", "set", "one", "--drain").stdout
    assert pool.release("t").id == first.id


def test_what_cannot_be_reserved_or_waited_for_is_refused_at_once(user, host):
    pool = Pool(user.memory, user.agent)
    user.json("server", "set", "one", "--expires", "10h")
    set_quota(user.context(), "ada", None, 1)
    for error, why, terms in [
        (BadInput, "needs an end", {"start": "1h"}),
        (BadInput, "has passed", {"start": "2020-01-31 18:00", "duration": 5}),
        (BadInput, "cannot read the start", {"start": "01/02/2030", "duration": 5}),
        (BadInput, "not both", {"start": "1h", "duration": 5, "wait": True}),
        (BadInput, "part of one GPU", {"share": 5, "gpus": 2}),
        (BadInput, "at least 1 MiB", {"share": 0}),
        (Held, "expires in", {"start": "9h", "duration": "2h"}),
        (Held, "quota", {"start": "1h", "duration": 5, "gpus": 2}),
        (Held, "(?s)cannot help.*quota", {"wait": True, "whole": True}),
        (Held, "(?s)cannot help.*to share", {"wait": True, "share": 900}),
    ]:
        with pytest.raises(error, match=why):
            pool.claim("one", task="t", **terms)
    with pytest.raises(Held, match=r"(?s)cannot help.*2 free of the 3 needed"):
        Pool(user.memory, "ben").claim(task="t", gpus=3, wait=True)
    pool.claim(task="first", start="1h", duration="1h")
    with pytest.raises(Held, match="quota"):
        pool.claim(task="second", start="90m", duration="1h")


def test_waiting_rides_out_a_host_that_is_down(user, host, seen_by):
    ben = Pool(user.memory, "ben")
    theirs = ben.claim(task="first")
    assert theirs.id in user.refusal(3, "claim", "--task", "t", "--gpus", "2", "--wait-for", "1s")
    waiters = [user.start("gpupool", "claim", "--task", task, "--gpus", "2", "--wait", "--json") for task in "ab"]
    try:
        assert all(theirs.id in waiter.stderr.readline() for waiter in waiters)
        waiters[1].send_signal(signal.SIGINT)
        assert waiters[1].wait(120) == 130
        host.stop()
        assert "waiting: " in waiters[0].stderr.readline()
        host.start()
        ben.release(theirs)
        assert json.loads(waiters[0].communicate(timeout=300)[0])["gpus"] == host.gpus.uuids
    finally:
        for waiter in waiters:
            waiter.kill()
            waiter.communicate()
    assert [each.task for each in seen_by(user).claims] == ["a"]


def test_a_playbook_that_is_killed_stops_waiting(user, host, seen_by):
    theirs = Pool(user.memory, "ben").claim(task="first", whole=True)
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"gpupool.core.claim": {"task": "t", "wait": True}}]}
    (user.home / "wait.yml").write_text(json.dumps([play]))
    with user.start("ansible-playbook", "-i", user.inventory(probe=False), "wait.yml") as playbook:
        try:
            assert any(theirs.id in line for line in playbook.stdout)
            workers = psutil.Process(playbook.pid).children()
        finally:
            playbook.kill()
    try:
        eventually(lambda: not any(map(is_alive, workers)))
    finally:
        end(workers)
    assert [each.id for each in seen_by(user).claims] == [theirs.id]


def test_the_role_shares_waits_and_reserves(user, host, seen_by):
    def role(**variables):
        return {"ansible.builtin.include_role": {"name": "gpupool.core.claim"}, "vars": variables}

    tasks = [
        role(claim_task="small", claim_share="5GB", claim_wait_for="1m"),
        role(claim_task="night", claim_start="6h", claim_duration="8h"),
    ]
    assert "changed=2" in user.play(tasks, "--check", "--diff")[1]
    assert (seen_by(user).claims, seen_by(user).reservations) == ([], [])
    assert "changed=2" in user.play(tasks)[1]
    server = seen_by(user)
    assert (server.claims[0].share_mib, server.reservations[0].gpus) == (4768, host.gpus.uuids[1:])
    cancel = {"gpupool.core.claim": {"task": "night", "state": "absent"}}
    assert "changed=1" in user.play([*tasks, cancel, cancel])[1]
    assert seen_by(user).reservations == []
