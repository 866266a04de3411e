"""Parsing and rules for AMD cards, MIG slices and Macs, on simulated tools."""

import json
import shutil

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.gpu_variables import gpu_variables
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.models import model_matches, model_slug
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.parse import parse_probe
from gpupool.demo.simulated_amd import AmdCard, SimulatedAmd
from gpupool.demo.simulated_mac import SimulatedMac
from tests.probe.reports import answer, parse_amd_answers

MI100, SLICE = "Arcturus GL-XL [Instinct MI100]", "NVIDIA A100-SXM4-80GB MIG 1g.10gb"
no_nvidia = pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine's own cards come first")


@no_nvidia
@pytest.mark.parametrize("tool", ["rocm-smi", "amd-smi"])
def test_both_amd_tools_give_the_same_cards(tmp_path, observe, tool):
    desktop = AmdCard("0000:07:00.0", None, "Radeon RX 6700", 12272, idle_mib=1499)
    twins = [AmdCard(f"0000:0c:00.{function}", 7) for function in (0, 1)]
    gpus = SimulatedAmd(tmp_path / "bin", [desktop, *twins, AmdCard("0000:1e:00.0", 0xAB)], tool)
    gpus.occupy(1, 900)
    gpus.occupy(3, 10, pid=4194999)
    hardware = observe()
    assert (hardware.gpu_error, hardware.driver_version) == (None, "6.8.5")
    assert [(gpu.uuid, gpu.memory_used_mib, gpu.temperature_c, gpu.busy) for gpu in hardware.gpus] == [
        ("AMD-pci-0000-07-00-0", 1499, 31, False),
        ("AMD-pci-0000-0c-00-0", 906, 31, True),
        ("AMD-pci-0000-0c-00-1", 6, 31, False),
        ("AMD-00000000000000ab", 16, 31, True),
    ]


@no_nvidia
@pytest.mark.parametrize(
    ("script", "patience", "error"),
    [("echo 'Driver not initialized' >&2", 40, "listed no GPU: Driver not"), ("sleep 600", 0.3, "gave no answer")],
)
def test_a_failing_amd_tool_is_an_error(tmp_path, observe, script, patience, error):
    SimulatedAmd(tmp_path / "bin", []).executable.write_text(f"#!/bin/sh\n{script}\n")
    assert error in observe(patience).gpu_error


def test_amd_processes_on_unknown_cards_keep_all_busy():
    cards = {f"card{n}": {"Unique ID": f"0x{n + 1}", "VRAM Total Used Memory (B)": "0"} for n in range(2)}
    output = "WARNING: a card sleeps\n" + json.dumps({**cards, "system": {"PID7": "python, 1, 0, 0, 0"}})
    assert [gpu.busy for gpu in parse_amd_answers(answer("cards", output)).gpus] == [True, True]
    listing = answer("pids", "== GPUs Indexed by PID ==\nPID 7 is using 1 DRM device(s):\n1 \n==")
    assert [gpu.busy for gpu in parse_amd_answers(answer("cards", output), listing).gpus] == [False, True]


@pytest.mark.parametrize(
    "junk", [3, [], "[{" * 9999, '{"card0": 3, "system": {"PID1": []}}', '[{"gpu": 0, "bus": []}]']
)
def test_junk_from_a_host_frees_nothing(junk):
    reports = [{"amd": junk}, {"mac": junk}, {"mac": dict.fromkeys(("sysctl", "vm_stat", "ioreg"), junk)}]
    reports += [{"amd": {"answers": [answer(query, junk)], "order": junk}} for query in ("cards", "static")]
    for report in reports:
        hardware = parse_probe({"nvidia": None, **report})
        assert hardware.gpu_error or (hardware.gpus and all(gpu.busy and gpu.fault for gpu in hardware.gpus))


def test_hidden_use_makes_only_its_slice_busy(gpus, observe):
    gpus.cut(7, ["1g.10gb", "3g.40gb"])
    gpus.occupy(7, 5000, slice_index=1)
    assert [(gpu.label, gpu.busy) for gpu in observe().gpus[6:]] == [("6", False), ("7.0", False), ("7.1", True)]


@no_nvidia
def test_an_intel_mac_has_no_gpu_to_claim(tmp_path, observe):
    SimulatedMac(tmp_path / "bin", "Intel(R) Core(TM) i9-9880H", 16384)
    hardware = observe()
    assert (hardware.gpus, hardware.gpu_error, hardware.ram_total_mib) == ([], None, 16384)


@pytest.mark.parametrize(
    ("name", "slug", "matching", "others"),
    [
        (MI100, "mi100", ["amd", "mi100", "AMD Instinct MI100"], ["nvidia", "mi10"]),
        ("AMD Radeon RX 7900 XTX", "rx_7900_xtx", ["amd", "7900xtx"], ["nvidia", "apple"]),
        ("Apple M3 Max", "apple_m3_max", ["apple", "m3 max"], ["nvidia", "m3 pro"]),
        (SLICE, "a100_mig_1g_10gb", ["nvidia", "mig", "1g.10gb", "a100 mig"], ["a100", "a100-80gb", "10gb", "3g.40gb"]),
    ],
)
def test_model_names(name, slug, matching, others):
    assert model_slug(name) == slug
    assert [wanted for wanted in matching + others if model_matches(wanted, name, matching[0])] == matching


def test_a_slice_does_not_hide_whole_cards_and_an_unplaced_amd_card_stays_hidden():
    assert gpu_variables(["MIG-a", "GPU-b"]) == {"CUDA_VISIBLE_DEVICES": "GPU-b", "GPUPOOL_SLICES": "MIG-a"}
    assert gpu_variables(["AMD-pci-0000-07-00-0"])["ROCR_VISIBLE_DEVICES"] == "-1"
