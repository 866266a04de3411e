import os
import subprocess

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from gpupool import BadInput, Held, Pool, Unreachable
from gpupool.demo.simulated_gpus import SimulatedCard
from tests.lab import faults
from tests.user import eventually, snapshot


def pool_of(user):
    return Pool(user.memory, user.agent)


def test_claim_repeat_extend_and_release(user, host):
    user.json("pitfall", "add", "--title", "Slow disk", "--description", "d", "--workaround", "w", "--server", "one")
    claim = user.json("claim", "--task", "train", "--for", "90m")
    assert (claim["server"], claim["gpus"], claim["agent"]) == ("one", host.gpus.uuids[:1], "ada")
    assert (claim["task_remaining_minutes"], claim["is_task_expired"]) == (90, False)
    assert claim["pitfalls"][0]["title"] == "Slow disk"

    before = snapshot(user.memory)
    again = user.json("claim", "--task", "train", "--for", "90m")
    assert (again["id"], again["changed"], snapshot(user.memory)) == (claim["id"], False, before)
    assert "already holds" in user.refusal(2, "claim", "--task", "train", "--gpus", "2")

    assert user.json("extend", claim["id"], "--for", "3h")["task_remaining_minutes"] == 180
    assert not user.json("extend", claim["id"], "--for", "10m")["changed"]
    assert user.json("extend", "train", "--for", "none")["task_remaining_minutes"] is None
    assert "in use" in user.refusal(3, "server", "remove", "one")
    assert user.json("release", claim["id"])["changed"]
    assert not user.json("release", claim["id"])["changed"]
    assert user.server("one")["claims"] == []
    user.refusal(2, "release", "clm-0000000000")


def test_all_or_nothing_and_the_refusal_says_who_holds_what_until_when(user, host, outsider, seen_by):
    held = pool_of(user).claim(task="train", duration="2h")
    for wanted in ({"gpus": 2}, {"whole": True}):
        with pytest.raises(Held, match=rf"ada holds GPU 0 for 'train' until {held.expires_at.astimezone():%Y-%m-%d}"):
            pool_of(outsider).claim("one", task="sweep", **wanted)
    assert seen_by(outsider).free_gpus == 1
    pool_of(user).release(held.id)
    assert pool_of(outsider).claim(task="sweep", whole=True, duration=0).gpus == host.gpus.uuids
    assert "ben holds the whole server for 'sweep' with no time limit" in user.refusal(3, "claim", "--task", "t")


@pytest.mark.parametrize("own_memory", [False, True])
def test_only_the_holder_extends_or_releases_and_force_is_audited(user, host, seen_by, own_memory):
    ben = user.teammate("ben", own_memory)
    ben.enrol(host)
    held = pool_of(user).claim(task="train", duration="1h")
    assert [claim.external for claim in seen_by(ben).claims] == [own_memory]
    assert "ada holds" in ben.refusal(3, "release", held.id)
    assert "ada holds" in ben.refusal(3, "extend", held.id, "--for", "5h")
    pool_of(ben).extend(held.id, "5h", force=True)
    assert seen_by(user).claims[0].task_remaining_minutes > 280
    ben.json("release", held.id, "--force")
    forced = [
        (line["agent"], line["action"], line["holder"]) for line in ben.json("audit", "list") if line.get("forced")
    ]
    assert forced == [("ben", "claim.force_extend", "ada"), ("ben", "claim.force_release", "ada")]
    assert (seen_by(user).claims, seen_by(user).free_gpus) == ([], 2)


def test_busy_faulty_and_excluded_cards_are_never_given(lab, user):
    host = lab.host("one", gpus=5)
    user.enrol(host, "--exclude-gpu", "2")
    host.gpus.occupy(0, 30_000)
    with subprocess.Popen(["sleep", "600"]) as colleague:
        try:
            host.gpus.occupy(1, 500, pid=colleague.pid)
            faults.drop_off_bus(host.gpus, 3)
            assert pool_of(user).claim(task="a").gpus == [host.gpus.uuids[4]]
            with pytest.raises(Held) as refusal:
                pool_of(user).claim(task="b")
            assert colleague.poll() is None
        finally:
            colleague.kill()
    for reason in ("GPU 0 is in use by an unknown owner", "GPU 1 is in use", "GPU 2 is kept out", "GPU 3 is unusable"):
        assert reason in str(refusal.value)


def test_choosing_a_server(lab, user):
    small = lab.host("small", [SimulatedCard("NVIDIA A10", 23028)] * 3)
    mixed = lab.host("mixed", [SimulatedCard("NVIDIA T4", 15360), SimulatedCard("NVIDIA A100", 81920)])
    brief = lab.host("brief", [SimulatedCard("NVIDIA H100", 81559)] * 2)
    dead = lab.host("dead", gpus=8)
    for host in (small, mixed, dead):
        user.enrol(host)
    user.enrol(brief, "--expires", "2h")
    dead.stop()
    user.json("dataset", "add", "brief", "home", "~")
    pool = pool_of(user)

    assert pool.claim(task="big", min_gpu_memory="40GB", duration="3h").gpus == [mixed.gpus.uuids[1]]
    with pytest.raises(Held, match="brief: it expires in"):
        pool.claim(task="big too", min_gpu_memory="40GB", duration="3h")
    assert pool.claim(task="data", datasets=["home"]).server == "brief"
    assert pool.claim(task="wide", gpus=3).server == "small"
    assert "expires in" in pool.claim("brief", task="named", duration="3h").warnings[0]
    with pytest.raises(BadInput, match="did you mean 'home'"):
        pool.claim(task="typo", datasets=["homr"])
    with pytest.raises(Unreachable):
        pool.claim("dead", task="t")


def test_a_card_of_unknown_size_and_a_host_without_cards_can_be_claimed(lab, user):
    user.enrol(lab.host("unified", [SimulatedCard("NVIDIA GB10", None)]))
    user.enrol(lab.host("cpu", gpus=0))
    pool = pool_of(user)
    with pytest.raises(Held, match="unknown MiB"):
        pool.claim(task="sized", min_gpu_memory=8)
    with pytest.raises(Held, match="claim it whole"):
        pool.claim("cpu", task="a", gpus=1)
    assert pool.claim(task="a").server == "unified"
    assert pool.claim("cpu", task="b", whole=True).gpus == []
    with pytest.raises(Held, match="ada holds the whole server"):
        pool.claim("cpu", task="c", whole=True)


def test_expiry_frees_an_idle_card_and_never_a_busy_one(user, host, outsider, seen_by):
    held = pool_of(user).claim(task="train", gpus=2, duration="1s")
    host.gpus.occupy(0, 30_000)
    eventually(lambda: seen_by(user).claims[0].is_task_expired)
    with pytest.raises(Held, match="overdue, still working"):
        pool_of(outsider).claim(task="t")
    host.gpus.vacate(0)
    pool_of(outsider).claim(task="t")
    assert [claim.agent for claim in seen_by(user).claims] == ["ben"]
    with pytest.raises(Held, match="expired and its GPUs were taken"):
        pool_of(user).extend(held.id, "1h")


def test_an_unreachable_host_keeps_its_claims_and_a_forced_release_is_finished_later(user, host, outsider, seen_by):
    held = pool_of(user).claim(task="train")
    host.stop()
    assert pool_of(user).claim(task="train").id == held.id
    assert "claim is kept" in user.refusal(4, "release", held.id)
    assert user.json("release", held.id, "--force")["warnings"]
    host.start()
    assert seen_by(outsider).free_gpus == 1
    assert (seen_by(user).free_gpus, seen_by(outsider).free_gpus) == (2, 2)


def test_a_dry_run_changes_nothing(user, host):
    before = snapshot(user.memory)
    assert user.json("claim", "--task", "t", "--dry-run")["gpus"] == host.gpus.uuids[:1]
    assert snapshot(user.memory) == before
    assert not os.path.exists(host.lease_dir)


def test_a_whole_server_includes_the_cards_that_its_holder_keeps_out(user, host, outsider):
    user.json("server", "set", "one", "--exclude-gpu", "1")
    assert pool_of(user).claim(task="benchmark", whole=True).gpus == host.gpus.uuids[:1]
    with pytest.raises(Held, match="ada holds the whole server"):
        pool_of(outsider).claim(task="t")


def test_stopping_when_overdue_needs_a_duration_and_follows_the_latest_request(user, host):
    def stored_after(*flags):
        changed = user.json("claim", "--task", "t", *flags)["changed"]
        (held,) = user.context().state().all(Claim)
        return changed, held.stop_when_overdue

    assert "needs a duration" in user.refusal(2, "claim", "--task", "t", "--stop-when-overdue")
    assert stored_after("--for", "1h", "--stop-when-overdue") == (True, True)
    assert stored_after("--for", "1h", "--stop-when-overdue") == (False, True)
    assert stored_after("--for", "1h") == (True, False)
