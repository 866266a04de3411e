"""The scheduler on simulated pools, with a simulated clock."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import JobSpec, Run
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.tables import Tables
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.schedule import schedule
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.records import Quota
from tests.planning.pools import SimulatedPool

NOW = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture
def new_pool(tmp_path):
    return lambda: SimulatedPool(Context(tmp_path, "ada", clock=lambda: NOW))


def job(name, gpus=1, minutes=None, **spec):
    spec = JobSpec(gpus=gpus, time_limit_seconds=minutes and minutes * 60, **spec)
    return Run(id=name, name=name, agent="ada", command=["true"], created_at=NOW, spec=spec)


def decide(pool, *jobs):
    state = Tables({}, AssertionError)
    for record in [*pool.servers.values(), *pool.records]:
        state.put(record)
    return schedule(jobs, pool.statuses(), state, NOW, lambda job, server: job.spec.server in (None, server.name))


def started(decisions):
    return [name for name, decision in decisions.items() if decision.server]


def test_only_a_job_that_must_end_in_time_may_pass_a_big_one(new_pool):
    pool = new_pool()
    pool.claim("a", pool.add("a", ["A100"] * 4)[:1], minutes=60)
    advisory = job("advisory", duration_seconds=60)
    decisions = decide(pool, job("big", 4), job("endless"), job("long", 1, 61), advisory, job("short", 1, 59))
    assert started(decisions) == ["short"]
    assert "kept for big" in decisions["endless"].reason
    assert "ben holds GPU 0" in decisions["big"].reason


def test_no_card_idles_for_a_job_whose_turn_may_never_come(new_pool):
    pool = new_pool()
    pool.add("a", ["A100"] * 4)[0].busy = True
    decisions = decide(pool, job("big", 4), job("huge", 5), job("no room", min_disk_mib=2**30), job("small", 3))
    assert started(decisions) == ["small"]
    assert [name for name, each in decisions.items() if each.is_hopeless] == ["huge", "no room"]


def test_shares_fill_a_card_and_cannot_starve_a_job_that_wants_all_of_it(new_pool):
    pool = new_pool()
    pool.add("a", ["T4"])[0].memory_used_mib = 0
    shares = [job(f"share{number}", None, share_mib=6000) for number in range(3)]
    assert started(decide(pool, *shares)) == ["share0", "share1"]
    assert started(decide(pool, shares[0], job("all"), shares[1])) == ["share0"]


@pytest.mark.parametrize("seed", range(6))
def test_under_an_endless_stream_of_small_jobs_the_big_ones_start_and_no_card_is_shared(new_pool, seed):
    chance = random.Random(seed)
    longest, has_limits = 9, seed % 2
    # Each card's job, with the minute of its end and that of its limit.
    running = {f"{server}/{index}": ("first", index + 2, 12) for server in "ab" for index in range(3)}
    waiting = [job("big", 4), job("bigger", None, whole=True), job("pair", 2)]
    big = {each.id for each in waiting}
    for minute in range(4 * longest):
        running = {card: work for card, work in running.items() if work[1] > minute}
        pool = new_pool()
        for server in "ab":
            for gpu in (each for each in pool.add(server, ["A100"] * 4) if each.uuid in running):
                name, _, limit = running[gpu.uuid]
                claim = pool.claim(server, [gpu], limit - minute)
                claim.run_id, claim.expires_at = name, claim.expires_at if has_limits else None
        waiting += [job(f"small{minute}-{n}", 1, has_limits and chance.randint(1, longest)) for n in range(2)]
        decisions = decide(pool, *waiting)
        for each in (each for each in waiting if decisions[each.id].server):
            cards = decisions[each.id].request.planned_cards
            assert len(cards) == (each.spec.gpus or 4)
            assert running.keys().isdisjoint(cards)
            limit = int((each.spec.time_limit_seconds or 60 * longest) / 60)
            running |= dict.fromkeys(cards, (each.id, minute + chance.randint(1, limit), minute + limit))
        waiting = [each for each in waiting if not decisions[each.id].server]
    assert big.isdisjoint(each.id for each in waiting)
    assert len(waiting) < 8 * longest - 10


def test_a_job_goes_only_to_a_server_that_outlives_it(new_pool):
    pool = new_pool()
    pool.add("brief", ["A100"] * 2, minutes=90)
    limit = timedelta(hours=2).total_seconds() / 60
    assert started(decide(pool, job("long", 1, limit), job("named", 1, limit, server="brief"))) == ["named"]


@pytest.mark.parametrize("quota_is_the_obstacle", [True, False])
def test_an_agents_small_jobs_cannot_keep_using_up_the_quota_that_its_big_one_needs(new_pool, quota_is_the_obstacle):
    pool = new_pool()
    pool.records.append(Quota(id="each", max_gpus=4))
    cards = pool.add("a", ["A100"] * 4)
    pool.add("b", ["T4"] * 4)
    pool.claim("a", cards[:1], 60, agent="ada" if quota_is_the_obstacle else "ben").run_id = "earlier"
    bens = job("bens", gpu_model="T4").model_copy(update={"agent": "ben"})
    decisions = decide(pool, job("big", 4, gpu_model="A100"), job("small", gpu_model="T4"), bens)
    assert started(decisions) == ["bens"]
    assert "kept for big" in decisions["small"].reason


def test_no_quota_is_kept_for_a_job_that_a_claim_made_by_hand_shuts_out(new_pool):
    pool = new_pool()
    pool.records.append(Quota(id="each", max_gpus=4))
    pool.claim("a", pool.add("a", ["A100"] * 8)[:1], 60, agent="ada")
    assert started(decide(pool, job("big", 4), job("too big", 5), job("small", 3))) == ["small"]


def test_a_job_without_gpus_is_hopeless_only_where_waiting_cannot_help(new_pool):
    pool = new_pool()
    pool.add("a", [], draining=True)
    pool.add("b", [], ram=8)
    jobs = job("tagged", 0, tags=["x"], server="b"), job("huge", 0, min_ram_mib=2**15, server="b")
    jobs += (job("later", 0, min_ram_mib=2**15),)
    decisions = decide(pool, *jobs)
    assert started(decisions) == []
    assert [name for name, each in decisions.items() if each.is_hopeless] == ["tagged", "huge"]
