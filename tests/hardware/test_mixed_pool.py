"""Most pools here are records and observations, with no host behind them."""

from copy import copy

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import Held
from ansible_collections.gpupool.core.plugins.plugin_utils.claims import take
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import JobSpec, Run
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.survey import lay_out
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task import Task
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.schedule import schedule
from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
from gpupool.demo.simulated_amd import AmdCard, SimulatedAmd
from tests.planning.pools import SimulatedPool


@pytest.fixture
def pool(user):
    pool = SimulatedPool(user.context())
    pool.add("cuda", ["A100"], hourly_price=2)
    pool.add("mac", ["T4"], tags=["desk"])[0].__dict__.update(uuid="APPLE-0", name="Apple M2")
    # rocm-smi leaves some cards unnamed.
    pool.add("rocm", ["T4"])[0].__dict__.update(uuid="AMD-00000000000000ab", name=None)
    return pool


def claimed(pool, **request):
    pool.save()
    context = copy(pool.context)
    context.dry_run = True
    return take.claim(context, ClaimRequest("t", **request), seen=pool.seen)


def test_another_maker_has_to_be_asked_for(pool):
    assert claimed(pool).server == "cuda"
    pool.claim("cuda", pool.seen["cuda"].hardware.gpus, 60)
    with pytest.raises(Held, match=r"mac: .*--gpu-model apple"):
        claimed(pool, wanted=Filter(min_gpu_memory_mib=1000))
    with pytest.raises(Held):
        claimed(pool, wanted=Filter(gpu_model="nvidia"))
    assert claimed(pool, wanted=Filter(gpu_model="amd")).server == "rocm"
    assert claimed(pool, wanted=Filter(tags=("desk",))).server == "mac"
    assert claimed(pool, server="mac").server == "mac"
    assert claimed(pool, among=("mac", "rocm")).server == "rocm"


def test_batches_and_queues_do_not_spill_onto_another_maker(pool):
    pool.save()
    tasks = [Task("first"), Task("second"), Task("tagged", wanted=Filter(tags=("desk",)))]
    layout, _ = lay_out(pool.context, tasks, cached=True, max_age=None)
    assert {need.task.name: seat.room.name for need, seat in layout.seats.items()} == {"first": "cuda", "tagged": "mac"}

    specs = [JobSpec(), JobSpec(), JobSpec(tags=["desk"])]
    jobs = [Run.model_construct(id=f"job{n}", name="j", agent="ada", spec=spec) for n, spec in enumerate(specs)]
    decisions = schedule(jobs, pool.statuses(), pool.context.state(), pool.now, lambda job, server: True)
    assert [(each.server, each.is_hopeless) for each in decisions.values()] == [
        ("cuda", False),
        (None, False),
        ("mac", False),
    ]


def test_a_server_that_is_down_keeps_its_maker(lab, user, host):
    amd = lab.host("amd", gpus=0)
    SimulatedAmd(amd.bin, [AmdCard("0000:0c:00.0", 0xAB)])
    user.enrol(amd)
    assert user.server("one")["gpu_maker"] == "nvidia"
    host.stop()
    for _ in range(2):
        assert "--gpu-model amd" in user.refusal(3, "claim", "--task", "t")


def test_a_slice_is_the_last_resort_and_is_announced(user):
    pool = SimulatedPool(user.context())
    cards = pool.add("both", ["A100", "T4"], hourly_price=2)
    for number, gpu in enumerate([cards[1], *pool.add("cut", ["T4"])]):
        gpu.uuid, gpu.parent_uuid, gpu.name = f"MIG-{number}", f"GPU-{number}", "NVIDIA A100 MIG 2g.20gb"
    first = claimed(pool)
    assert (first.gpus, first.warnings) == ([cards[0].uuid], [])
    pool.claim("both", cards[:1], 60)
    assert "MIG slice" in claimed(pool).warnings[0]
    assert claimed(pool, wanted=Filter(gpu_model="mig")).warnings == []


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        ("AMD-00000000000000ab", "AMD-pci-0000-0c-00-1", False),
        ("AMD-pci-0000-0c-00-0", "AMD-00000000000000ab", False),
        ("MIG-1", "GPU-1", True),
    ],
)
def test_a_claim_holds_a_gpu_whose_id_has_changed(user, before, after, whole):
    pool = SimulatedPool(user.context())
    (gpu,) = pool.add("box", ["A100"])
    gpu.uuid = before
    claim = pool.claim("box", [gpu], 60)
    claim.whole = pool.seen["box"].ledger.leases[0].whole = whole
    gpu.uuid = after
    (server,) = pool.statuses()
    assert (server.free_gpus, server.gpus[0].claim_id, server.claims[0].missing_gpus) == (0, claim.id, [before])
