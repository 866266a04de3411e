import json
import os
import subprocess
from datetime import timedelta

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils import benchmark_program
from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.published import published_for
from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import BenchmarkRequest, benchmark
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.bundle import as_program
from gpupool.demo.simulated_amd import AmdCard, SimulatedAmd
from tests.benchmark.hosts import A100, SOUND, host_with_cards, site_with_torch
from tests.power.machines import with_power_limits
from tests.user import snapshot


@pytest.fixture
def site(lab):
    return site_with_torch(lab)


@pytest.fixture
def box(lab, user, site):
    return host_with_cards(lab, user, site)


def test_cards_are_measured_alone_and_judged_by_the_published_figure_and_their_own_past(user, box):
    pool = gpupool.Pool(user.memory, "ada")
    known, unknown = pool.benchmark("box", whole=True).cards
    assert [known.tflops, known.bandwidth_gbs, unknown.tflops] == pytest.approx([*SOUND, 40], rel=0.001)
    assert (known.tflops_percent_of_published, known.bandwidth_percent_of_published, known.slow) == (83, 86, False)
    assert (unknown.published, unknown.slow) == (None, None)
    assert not pool.status().servers[0].claims

    box.cards([150, 1740], [39, 400])
    box.gpus.cards[0].temperature_c = 88
    box.gpus.set_driver("580.65.06", "13.0")
    said = user.gpupool("benchmark", "box", "--gpus", "2").stdout
    assert said.count("SLOW") == 2
    assert "matrix throughput is 48% of the published figure" in said and "88 °C" in said
    assert "bandwidth is 80% of its own usual figure" in said and "is now 580.65.06" in said

    # Slow results never become the usual ones, unless the owner says so; the published figure still counts.
    assert pool.benchmark("box", gpus=2).slow == box.gpus.uuids
    assert pool.benchmark("box", gpus=2, new_baseline=True).slow == box.gpus.uuids[:1]
    earlier = user.json("benchmark", "box", "--history")
    assert [each["slow"] for each in earlier if each["uuid"] == unknown.uuid] == [None, True, True, None]
    assert len(pool.audit(action="gpu.benchmark", id=known.uuid)) == 4


def test_only_own_idle_cards_are_measured_and_a_failing_one_spares_the_rest(user, box):
    pool = gpupool.Pool(user.memory, "ada")
    claim = pool.claim("box", task="mine", gpus=2)
    bob = gpupool.Pool(user.memory, "bob")
    for attempt in ({"claim": claim}, {"server": "box"}):
        with pytest.raises(gpupool.Held):
            bob.benchmark(**attempt)
    box.gpus.occupy(0, 9000, name="train.py")
    with pytest.raises(gpupool.Held, match="GPU 0 is in use"):
        pool.benchmark(claim=claim)
    box.cards([100, 700], [40, 500])
    forced = pool.benchmark(claim=claim, force=True).cards[0]
    assert (forced.disturbed, forced.slow) == (True, None)

    box.gpus.vacate(0)
    box.cards("CUDA error: uncorrectable ECC error encountered\nFor debugging consider a flag", [40, 500])
    result = user.json("benchmark", "--claim", "mine", code=1)
    assert "uncorrectable ECC" in result["failures"][box.gpus.uuids[0]]
    assert [(each["uuid"], each["slow"]) for each in result["cards"]] == [(box.gpus.uuids[1], False)]
    box.cards(SOUND, None)
    result = pool.benchmark(claim="mine")
    assert result.cards[0].tflops_percent_of_usual is None
    assert "cannot use this card" in result.failures[box.gpus.uuids[1]]
    assert [each.id for each in pool.status().servers[0].claims] == [claim.id]
    for bad in ({"seconds": float("nan")}, {"claim": claim, "gpus": 1}, {"claim": claim, "server": "other"}):
        with pytest.raises(gpupool.BadInput):
            pool.benchmark(**bad)


def test_cards_in_the_same_slot_of_two_servers_keep_apart_and_a_new_baseline_converges(lab, user, site):
    def measure(server, speeds, max_age=timedelta(hours=1), **more):
        (site / "cards.json").write_text(json.dumps({"0": speeds}))
        result = benchmark(user.context(), BenchmarkRequest(server=server, max_age=max_age, **more))
        return result.changed, result.cards[0].slow

    for name in ("fast", "modest"):
        host = lab.host(name, gpus=0, env={"PYTHONPATH": site})
        SimulatedAmd(host.bin, [AmdCard("0000:1e:00.0", None)])
        user.enrol(host)
    assert measure("fast", [100, 900]) == measure("modest", [30, 400]) == (True, None)
    assert measure("fast", [60, 900], None) == (True, True)
    assert [measure("fast", [60, 900], new_baseline=True) for _ in range(2)] == [(True, None), (False, None)]


def test_a_lowered_power_cap_is_named_as_a_cause(user, box):
    with_power_limits(box).write_text(json.dumps(dict(zip(box.gpus.uuids, [150, 350], strict=True))))
    box.cards([120, 1700], [40, 500])
    (card,) = gpupool.Pool(user.memory, "ada").benchmark("box").cards
    assert card.slow and card.causes[0] == "its power is capped at 150 W of 350 W"


def test_without_pytorch_nothing_is_installed_or_left_claimed(user, host):
    before = snapshot(host.home)
    assert "has no PyTorch, and a benchmark installs nothing" in user.refusal(1, "benchmark")
    assert snapshot(host.home) == before
    assert user.server("one")["claims"] == []


def test_the_playbook_honours_check_mode_converges_and_fails_for_a_slow_card(user, box):
    def play(*flags, code=0):
        words = ["-i", user.inventory(probe=False), "gpupool.core.benchmark", "-ebenchmark_hosts=box", *flags]
        return user.execute("ansible-playbook", *words, code=code).stdout

    before = snapshot(user.memory)
    assert f"+{box.gpus.uuids[0]}: to measure" in play("--check", "--diff")
    assert snapshot(user.memory) == before
    box.cards([100, 1750], [40, 500])
    assert "changed=1" in play("-ebenchmark_fail_if_slow=false")
    again = play(code=2)
    assert "changed=0" in again and "32% of the published figure" in again


def test_variants_are_told_apart_and_unlisted_ones_are_not_guessed():
    expected = {
        "NVIDIA H100 80GB HBM3": (989, 3350),
        "NVIDIA H100 PCIe": (756, 2000),
        "NVIDIA A100 80GB PCIe": (312, 1935),
        "NVIDIA A100-PCIE-40GB": (312, 1555),
        "Tesla V100-SXM2-32GB": (125, 900),
        "NVIDIA GeForce RTX 4090": (165.2, 1008),
        "AMD Instinct MI300X OAM": (1307.4, 5300),
    }
    assert {name: (published_for(name).tflops, published_for(name).bandwidth_gbs) for name in expected} == expected
    unlisted = ["H100 NVL", "H200 NVL", "A10G", "L40", "RTX 4090 D", "RTX 4090 Laptop GPU", "RTX 3090 Ti", "GRID T4-4Q"]
    assert not any(map(published_for, [*unlisted, f"{A100} MIG 1g.10gb", "Tesla V100S-PCIE-32GB", "", None]))


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="TORCH_PYTHON names no Python that has PyTorch")
def test_the_program_runs_on_real_pytorch():
    def run(device):
        command = [os.environ["TORCH_PYTHON"], "-", device, "1"]
        program, hidden = as_program(benchmark_program.main), os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        said = subprocess.run(command, input=program, env=hidden, capture_output=True, text=True, check=True).stdout
        return json.loads(said.rpartition(benchmark_program.MARK)[2].splitlines()[0])

    figures = run("cpu")
    assert figures["method"] == "float32 512x512, 64 MiB"
    assert 0 < figures["tflops"] < 100 and 0 < figures["bandwidth_gbs"] < 10_000
    assert run("cuda")["lacking"] == "device"
