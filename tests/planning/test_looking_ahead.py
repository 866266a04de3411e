"""Placing one claim after another on one look, and around reservations. The pools are simulated."""

from datetime import timedelta

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.claims.placement import as_if_taken, could_ever_fit, place
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reservations import Reservation
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.planner import plan
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task import Task
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.views import describe_tasks
from tests.planning.pools import SimulatedPool

HOUR = timedelta(hours=1)


@pytest.fixture
def pool(tmp_path):
    simulated = SimulatedPool(Context(tmp_path, "ada"))
    for gpu in simulated.add("a", ["T4"] * 2) + simulated.add("b", ["A100"]):
        gpu.memory_used_mib = 0
    simulated.add("cpu", [])
    return simulated


def placed_in_turn(pool, statuses, *asked):
    servers, places = {each.name: each for each in statuses}, []
    for number, terms in enumerate(asked):
        request = ClaimRequest("t", **terms)
        among = [each for each in servers.values() if request.server in (None, each.name)]
        options, _ = place(request, among, pool.now, {}, {})
        places.append(options[0].slots[0] if options else None)
        for best in options[:1]:
            where = {"server": best.server.name, "server_id": best.server.id, "gpus": best.gpus}
            claim = Claim(id=str(number), agent="ada", task="t", created_at=pool.now, updated_at=pool.now, **where)
            servers[claim.server] = as_if_taken(best.server, request, best, claim, pool.now)
    return places


def test_each_claim_finds_those_before_it(pool):
    statuses = pool.statuses()
    shares = [{"share_mib": mib} for mib in (20000, 10000, 50000, 10000, 1900)]
    assert placed_in_turn(pool, statuses, *shares, {"whole": True, "server": "a"}, {}, {}) == [
        *["b/0", "b/0", "b/0", "a/0", "b/0"],
        *[None, "a/1", None],
    ]
    assert placed_in_turn(pool, statuses, *[{"whole": True}] * 4, {"share_mib": 1}) == [
        "a/0",
        "b/0",
        "host",
        None,
        None,
    ]
    assert statuses == pool.statuses()
    statuses[1].gpus[0] = statuses[1].gpus[0].model_copy(update={"free": False, "shareable_mib": 0})
    assert placed_in_turn(pool, statuses, {"share_mib": 20000}, {"server": "b"}) == [None, None]


def test_what_could_ever_fit(pool):
    pool.claim("a", pool.seen["a"].hardware.gpus, 60)
    server = pool.statuses()[0]
    fitting = [{"gpus": 2}, {"whole": True}, {"share_mib": 15360}]
    assert all(could_ever_fit(ClaimRequest("t", **terms), server, pool.now) for terms in fitting)
    assert not any(
        could_ever_fit(ClaimRequest("t", **each), server, pool.now) for each in ({"gpus": 3}, {"share_mib": 15361})
    )


def test_a_plan_gives_a_reserved_card_only_to_what_ends_in_time(pool):
    window = {"starts_at": pool.now + 2 * HOUR, "ends_at": pool.now + 3 * HOUR, "created_at": pool.now}
    pool.records.append(
        Reservation(id="rsv-1", server_id="a", server="a", agent="ben", task="x", gpus=["a/1"], **window)
    )
    durations = {"short": HOUR, "long": 4 * HOUR, "endless": None}
    tasks = [Task(name, server="a", duration=duration) for name, duration in durations.items()]
    short, long, endless = describe_tasks(plan(tasks, pool.statuses(), pool.now, {}))
    assert (short.gpus, long.gpus, endless.gpus) == (["a/1"], ["a/0"], [])
    assert "ben has reserved GPU 1" in endless.rejections["a"]
    assert pool.now + 3 * HOUR <= endless.fits_at <= pool.now + 4 * HOUR
