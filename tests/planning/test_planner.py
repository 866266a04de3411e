"""The planner on simulated pools."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.claims.placement import place
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, Dataset
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.planner import plan
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_fields import tasks_from
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.views import describe_tasks
from tests.planning.pools import SimulatedPool, varied_pool, varied_tasks

NOW = datetime(2030, 1, 1, tzinfo=UTC)
MAX_AGE = timedelta(minutes=10)


@pytest.fixture
def context(tmp_path):
    return Context(tmp_path, "ada", clock=lambda: NOW)


@pytest.fixture
def pool(context):
    return SimulatedPool(context)


def planned(pool, entries, held=None):
    layout = plan(tasks_from(entries), pool.statuses(), NOW, pool.sizes, MAX_AGE, held)
    return {view.name: view for view in describe_tasks(layout)}


def servers_of(pool, **entries):
    return {name: view.server for name, view in planned(pool, entries).items()}


class Referee:
    """The rules again, from the raw records and with none of the planner's code."""

    def __init__(self, pool):
        self.pool = pool

    def holds(self, server):
        return {each.name for each in self.pool.records if isinstance(each, Dataset) and each.server == server}

    def usable_cards(self, server, task):
        gpus = self.pool.seen[server].hardware.gpus
        kept = {gpu.uuid for gpu in gpus if gpu.busy}
        for claim in (each for each in self.pool.records if isinstance(each, Claim)):
            if claim.expires_at > NOW or not kept.isdisjoint(claim.gpus):
                kept |= set(claim.gpus)
        return {gpu.uuid for gpu in gpus if gpu.uuid not in kept and (task.get("whole") or self.suits(gpu, task))}

    def suits(self, gpu, task):
        big_enough = gpu.memory_total_mib * 2**20 >= task.get("gpu_memory", 0) * 1e9
        return big_enough and task.get("gpu_model") in (None, gpu.name.removeprefix("NVIDIA "))

    def needed(self, server, task):
        return len(self.pool.seen[server].hardware.gpus) if task.get("whole") else task["gpus"]

    def fits(self, server, task, others, margin):
        """Beside `others`, which are pairs of a task and its cards. `margin` is in GB, for rounding."""
        record, seen = self.pool.servers[server], self.pool.seen[server]
        hardware, tasks = seen.hardware, [task, *(other for other, _ in others)]
        end = NOW + timedelta(minutes=int(task.get("duration", "0m")[:-1]))
        fetched = {name for each in tasks for name in each.get("datasets", ())} - self.holds(server)
        ram, cores, disk = (sum(each.get(field, 0) for each in tasks) for field in ("ram", "cores", "disk"))
        disk += sum(self.pool.sizes[name] for name in fetched) / 1e9
        free = self.usable_cards(server, task) - {uuid for _, cards in others for uuid in cards}
        is_picky = "gpu_model" in task or "gpu_memory" in task
        return (
            record.enabled
            and seen.online
            and NOW - seen.time <= MAX_AGE
            and (record.expires_at is None or NOW < record.expires_at >= end)
            and task.get("server", server) == server
            and set(task.get("tags", ())) <= set(record.tags)
            and (not is_picky or any(self.suits(gpu, task) for gpu in hardware.gpus))
            and not (others and any(each.get("whole") for each in tasks))
            and len(free) >= self.needed(server, task)
            and cores <= (hardware.cpu_cores or 0)
            and (not ram or ram + margin <= (hardware.ram_available_mib or 0) * 2**20 / 1e9)
            and (not disk or disk + margin <= (hardware.disk_free_gib or 0) * 2**30 / 1e9)
        )


def test_every_plan_keeps_the_rules(context):
    unplaced = away_from_data = moved = 0
    for seed in range(250):
        chance = random.Random(seed)
        pool = varied_pool(context, chance, chance.randint(1, 10))
        entries, referee = varied_tasks(chance, pool, chance.randint(1, 30)), Referee(pool)
        views = planned(pool, entries)
        cards = [uuid for view in views.values() for uuid in view.gpus]
        assert len(cards) == len(set(cards)), seed
        for task in entries:
            view, data = views[task["name"]], set(task.get("datasets", ()))
            others = {server: [] for server in pool.servers}
            for other in entries:
                if other is not task and (there := views[other["name"]]).server:
                    others[there.server].append((other, there.gpus))
            fitting = [server for server in pool.servers if referee.fits(server, task, others[server], 0.05)]
            assert view.rejections.keys() == pool.servers.keys() - {view.server}, seed
            assert all(view.rejections[each].startswith("it fits") for each in fitting if each != view.server), seed
            if view.server is None:
                assert not fitting, (seed, task)
                unplaced += 1
                continue
            assert referee.fits(view.server, task, others[view.server], -1e-6), (seed, task)
            assert set(view.gpus) <= referee.usable_cards(view.server, task), seed
            assert len(view.gpus) == referee.needed(view.server, task), seed
            assert set(view.fetch) == data - referee.holds(view.server), seed
            assert all(len(data - referee.holds(each)) >= len(view.fetch) for each in fitting), (seed, task)
            away_from_data += bool(view.fetch)
            moved += "is left to" in view.reason
    assert min(unplaced, away_from_data, moved) > 10


def test_the_planner_is_pure_and_a_claim_is_a_batch_of_one(context):
    chance = random.Random(1)
    pool = varied_pool(context, chance, 30)
    statuses, tasks = pool.statuses(), tasks_from(varied_tasks(chance, pool, 60))
    first = describe_tasks(plan(tasks, statuses, NOW, pool.sizes))
    assert statuses == pool.statuses()
    assert first == describe_tasks(plan(tasks, statuses, NOW, pool.sizes))
    for task in tasks_from({"a": {"gpus": 2, "disk": 900}, "b": {"datasets": min(pool.sizes), "duration": "9h"}}):
        request = ClaimRequest("t", gpus=task.gpus, duration=task.duration, wanted=task.wanted, datasets=task.datasets)
        (best, *_), against = place(request, statuses, NOW, pool.sizes, {})
        (view,) = describe_tasks(plan([task], statuses, NOW, pool.sizes))
        assert (best.slots[: best.count], best.reason, against) == (view.gpus, view.reason, view.rejections)


def test_small_tasks_leave_room_for_big_ones_and_for_those_whose_data_is_there(pool):
    pool.add("cheap", ["A100"] * 4)
    pool.add("data", ["A100"], datasets=["imagenet"])
    pool.add("dear", ["A100"] * 2, hourly_price=9)
    found = planned(pool, {"small": {}, "reader": {"datasets": "imagenet"}, "big": {"gpus": 4}})
    assert [view.server for view in found.values()] == ["dear", "data", "cheap"]
    assert "data is left to 'reader'" in found["small"].reason
    assert found["big"].rejections["dear"] == "1 free of the 4 needed; this plan gives GPU 0 to 'small'"


def test_a_task_with_another_server_moves_for_one_that_has_none(pool):
    pool.add("a", ["A100"], tags=["x", "y"])
    pool.add("b", ["A100"], tags=["y"], hourly_price=1)
    pool.add("c", ["A100"], tags=["x", "z"], hourly_price=1)
    found = servers_of(pool, first={"tags": "y"}, second={"tags": "x"}, third={"tags": "z"})
    assert found == {"first": "b", "second": "a", "third": "c"}


def test_the_holder_beats_every_other_merit_and_a_fetch_takes_disk_once(pool):
    pool.add("holder", ["H100"], datasets=["d"], minutes=50, hourly_price=30, disk=30)
    pool.add("tight", ["T4"] * 4, disk=110)
    pool.add("roomy", ["A10"] * 4, disk=150)
    found = planned(pool, [{"name": "t", "count": 4, "datasets": "d", "disk": 20}])
    assert [view.server for view in found.values()] == ["holder", "roomy", "roomy", None]
    assert found["t-2"].fetch == ["d"]
    assert "needs 120.0 GB (100.0 GB to fetch d)" in found["t-4"].rejections["tight"]
    assert found["t-4"].causes == {"gpus": 1, "disk": 2}


def test_timers_and_old_observations(pool):
    gpus = pool.add("overdue", ["A100"] * 2)
    pool.claim("overdue", gpus, -30)
    gpus[0].busy = True
    pool.claim("just overdue", pool.add("just overdue", ["A100"] * 2, age=5), -2)
    pool.add("old", ["A100"] * 2, age=45)
    pool.add("brief", ["A100"] * 2, minutes=119.5)
    pool.claim("ends first", pool.add("ends first", ["A100"] * 2, minutes=130), 20)
    gpus = pool.add("later", ["A100"] * 2)
    pool.claim("later", gpus[:1], 10)
    last = pool.claim("later", gpus[1:], 40)
    view = planned(pool, [{"name": "t", "gpus": 2, "duration": "2h"}])["t"]
    assert (view.server, view.fits_at) == (None, last.expires_at)
    assert view.reason.endswith(f"it would fit on later in 40m, when ben's claim {last.id} for 'theirs' ends")
    assert "overdue" in view.rejections["overdue"] and "ben holds" in view.rejections["just overdue"]
    assert "last seen 45m ago" in view.rejections["old"]
    assert "before the task would end" in view.rejections["brief"]
    assert servers_of(pool, named={"server": "brief", "duration": "2h"}) == {"named": None}


@pytest.mark.parametrize("is_running", [False, True])
def test_the_ram_of_a_task_that_is_already_held_counts_once(pool, is_running):
    gpus = pool.add("one", ["A100"] * 4, ram=100)
    held = {"t-1": pool.claim("one", gpus[:1], 30, "ada", "t-1")}
    if is_running:
        gpus[0].busy = True
        pool.seen["one"].hardware.ram_available_mib = int(60e9 / 2**20)
    found = planned(pool, [{"name": "t", "count": 3, "ram": 40, "duration": "1h"}], held)
    assert [view.state for view in found.values()] == ["held", "placed", "unplaced"]
    assert found["t-3"].fits_at == NOW + timedelta(minutes=30)
