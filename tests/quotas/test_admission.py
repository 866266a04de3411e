"""The rules, on simulated servers and a fixed clock."""

from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Held
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reservations import Reservation
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, JobSpec, Run
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.survey import describe_all
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas import admission
from ansible_collections.gpupool.core.plugins.plugin_utils.quotas.manage import list_quotas, remove_quota, set_quota
from tests.planning.pools import SimulatedPool

NOW = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


class Pool(SimulatedPool):
    def __init__(self, folder):
        super().__init__(Context(folder, "ada", clock=lambda: NOW))
        self.cards = {name: self.add(name, ["A100"] * 4) for name in ("a", "b")}
        self.save(*self.servers.values())

    def save(self, *records):
        self.context.change(lambda transaction: [transaction.save(record, "test.save") for record in records])

    def hold(self, server, indexes, minutes=60, agent="ada", task="held", **fields):
        claim = self.claim(server, [self.cards[server][index] for index in indexes], minutes, agent, task)
        self.save(claim := claim.model_copy(update=fields))
        return claim

    def reserve(self, server, count, start, end):
        span = {"starts_at": NOW + start * HOUR, "ends_at": NOW + end * HOUR, "created_at": NOW}
        gpus = [gpu.uuid for gpu in self.cards[server][-count:]]
        self.save(
            Reservation(id=f"rsv-{start}", server_id=server, server=server, agent="ada", task="r", gpus=gpus, **span)
        )

    def look(self):
        state = self.context.state()
        return state, describe_all(self.context, list(self.servers.values()), state, self.seen)

    def refused(self, agent="ada", task="new", at=NOW, **asked):
        state, statuses = self.look()
        statuses = [each for each in statuses if asked.get("server") in (None, each.name)]
        return admission.refusals(state, agent, ClaimRequest(task, **asked), statuses, at)


@pytest.fixture
def pool(tmp_path):
    return Pool(tmp_path / "memory")


def test_the_pool_and_the_server_both_bind_and_a_named_agent_inherits(pool):
    assert pool.refused(gpus=4) == {}
    set_quota(pool.context, max_gpus=2, max_duration="12h")
    set_quota(pool.context, "ada", max_gpus=3)
    set_quota(pool.context, server="b", max_gpus=1)
    assert list(pool.refused(gpus=3, duration=HOUR)) == ["b"]
    assert list(pool.refused("ben", gpus=3, duration=HOUR)) == ["a", "b"]
    assert "asks for 4" in pool.refused(whole=True, duration=HOUR)["a"]
    assert "no time limit; give --for" in pool.refused()["a"]
    assert (pool.refused(duration=12 * HOUR), len(pool.refused(duration=13 * HOUR))) == ({}, 2)

    def never(server, **asked):
        return admission.never_allowed(pool.context.state(), "ada", ClaimRequest("t", **asked), server)

    pool.hold("a", [0, 1, 2])
    assert never(None, gpus=3, duration=HOUR) is None
    assert "on b is 1 GPU" in never("b", gpus=2, duration=HOUR) and "12h" in never(None)

    set_quota(pool.context, "ada", max_duration="none")
    set_quota(pool.context, "ada", "b", max_gpus="none")
    assert never("b", gpus=3) is None and never("b", gpus=4)
    assert [remove_quota(pool.context, "ada").changed for _ in range(2)] == [True, False]
    assert never("a", gpus=3, duration=HOUR)


def test_what_counts(pool):
    set_quota(pool.context, max_gpus=3)
    held = pool.hold("a", [0])
    pool.hold("a", [1], agent="ben")
    pool.hold("a", [2], minutes=-5, task="overdue and idle")
    intent = held.model_copy(update={"state": "pending", "gpus": [], "wanted_gpus": 2, "task": "intent"})
    pool.save(intent.model_copy(update={"id": "clm-stale", "updated_at": NOW - HOUR}))
    assert pool.refused(gpus=2) == {} and f"1 held or reserved ({held.id})" in pool.refused(gpus=3)["b"]

    pool.save(intent.model_copy(update={"id": "clm-intent"}))
    assert len(pool.refused()) == 2 and pool.refused(task="intent", gpus=2) == {}
    # The same task on another server would be a second claim.
    assert list(pool.refused(task="intent", server="b")) == ["b"]

    set_quota(pool.context, max_gpus=4)
    assert pool.refused() == {}
    pool.cards["a"][2].busy = True
    assert len(pool.refused()) == 2


def test_shares_count_by_card(pool):
    set_quota(pool.context, max_gpus=1)
    for task in ("one", "two"):
        pool.hold("a", [0], task=task, share_mib=1000)
        lease = pool.seen["a"].ledger.leases[-1]
        pool.seen["a"].ledger.leases[-1] = lease.model_copy(update={"share_mib": 1000})
    assert list_quotas(pool.context)[0].gpus_held == {"ada": 1}
    assert list(pool.refused(share_mib=1000, planned_cards=("a/0",))) == ["b"]
    assert len(pool.refused(share_mib=1000, planned_cards=("a/1",))) == len(pool.refused()) == 2
    state, (a, _) = pool.look()
    request = ClaimRequest("new", share_mib=1000)
    assert [admission.cards_within_quota(state, agent, request, a, NOW) for agent in ("ada", "ben")] == [{"a/0"}, None]


def test_reservations_count_where_they_overlap(pool):
    set_quota(pool.context, max_gpus=3)
    held = pool.hold("a", [0, 1])
    pool.reserve("b", 2, 2, 3)
    pool.reserve("b", 2, 3, 4)
    assert pool.refused() == {}  # No two of the three are held at once.
    assert pool.refused(at=NOW + HOUR, gpus=3, duration=HOUR) == {}
    assert "rsv-2" in pool.refused(at=NOW + HOUR, gpus=2, duration=2 * HOUR)["a"]
    # Borrowing the name of a reservation or a claim gains nothing.
    assert len(pool.refused(task="r", at=NOW + 2.5 * HOUR, gpus=2, duration=HOUR / 4)) == 2
    assert len(pool.refused(task="held", at=NOW + HOUR / 2, gpus=2, duration=HOUR)) == 2
    admission.check_extension(pool.context.state(), held, 2 * HOUR, NOW)
    with pytest.raises(Held, match="rsv-2"):
        admission.check_extension(pool.context.state(), held, 3 * HOUR, NOW)


def test_extending_counts_from_the_start_and_revives_nothing_past_the_quota(pool):
    set_quota(pool.context, max_gpus=2, max_duration="4h")
    held = pool.hold("a", [0, 1], minutes=-5, created_at=NOW - 3 * HOUR)
    admission.check_extension(pool.context.state(), held, HOUR, NOW)
    for duration in (2 * HOUR, None):
        with pytest.raises(Held, match="--for 60m or less"):
            admission.check_extension(pool.context.state(), held, duration, NOW)
    other = pool.hold("b", [0])
    with pytest.raises(Held, match=other.id):
        admission.check_extension(pool.context.state(), held, HOUR, NOW)


def test_one_job_at_a_time(pool):
    server = pool.servers["a"]
    server.one_job_at_a_time = True

    def why_not(**changes):
        return admission.server_takes_job(pool.context.state(), server.model_copy(update=changes), "mine")

    pool.hold("a", [0])
    assert pool.refused(run_id="mine") == {} and why_not() is None
    assert (why_not(draining=True), why_not(enabled=False)) == ("it is draining", "it is disabled")
    run = Run(id="theirs", name="n", agent="ben", command=["true"], created_at=NOW, server_id="a", spec=JobSpec())
    pool.save(run)
    assert pool.refused(run_id="mine") == {} and "theirs" in why_not()
    claim = pool.hold("a", [1], agent="ben", run_id="theirs")
    assert list(pool.refused(run_id="mine")) == ["a"]
    assert pool.refused() == pool.refused("ben", run_id="theirs") == {}
    pool.save(run.model_copy(update={"state": "succeeded"}))
    assert pool.refused(run_id="mine") == {} and why_not() is None
    pool.context.change(lambda transaction: transaction.delete(transaction.first(Claim, id=claim.id), "test.remove"))
    pool.save(run.model_copy(update={"state": "running"}))
    assert list(pool.refused(run_id="mine")) == ["a"]


@pytest.mark.parametrize(
    "given",
    [{}, {"max_gpus": -1}, {"max_gpus": 1.5}, {"max_gpus": True}, {"max_gpus": "9" * 5000}, {"max_duration": "soon"},
     {"max_gpus": 1, "server": "c"}, {"max_gpus": 1, "for_agent": " "}],
)  # fmt: skip
def test_bad_limits_are_refused(pool, given):
    with pytest.raises(BadInput):
        set_quota(pool.context, **given)
    assert list_quotas(pool.context) == []
