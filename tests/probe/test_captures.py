"""Output of real cards. The captures are other projects' files, so they are kept beside the checkout."""

import json
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.probe.parse import parse_probe
from tests.probe.reports import answer, parse_amd_answers, parse_answers

CAPTURES = Path(__file__).parents[3] / "shared" / "gpu-captures"
if not CAPTURES.exists():
    pytest.skip("no GPU captures beside the checkout", allow_module_level=True)

EXPECTED = json.loads((CAPTURES / "expected.json").read_text())


def parse_capture(name):
    output = (CAPTURES / name).read_text()
    if name.endswith(".xml"):
        return parse_answers(answer("xml", output))
    apps = (CAPTURES / name.replace("query-gpu", "compute-apps")).read_text()
    return parse_answers(answer("gpus", output), answer("apps", apps))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("nvidia-smi/")])
def test_expected_values(name):
    hardware = parse_capture(name)
    expected = EXPECTED[name]["gpus"]
    seen = [gpu.model_dump(include=set(expected[0])) | {"processes": len(gpu.processes)} for gpu in hardware.gpus]
    assert seen == expected
    assert [gpu.index for gpu in hardware.gpus] == list(range(EXPECTED[name]["gpu_count"]))
    assert hardware.gpu_error is None
    assert hardware.driver_version.partition(".")[0] in name
    assert [gpu.fault is not None for gpu in hardware.gpus] == ["-mig-" in name] * len(expected)


@pytest.mark.parametrize(
    ("name", "busy"),
    [
        ("8x-h100-570-v12.xml", False),
        ("rtx-3080-536-v12.xml", False),  # a desktop, with graphics processes only
        ("tesla-t4-515-v11.xml", True),
        ("2x-a5000-590-v13.xml", True),  # a loaded model at 0% utilisation
        ("h200-590.query-gpu.csv", True),
    ],
)
def test_busy(name, busy):
    assert {gpu.busy for gpu in parse_capture(f"nvidia-smi/{name}").gpus} == {busy}


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("amd/")])
def test_amd(name):
    hardware = parse_amd_answers(answer("cards", (CAPTURES / name).read_text()))
    expected = EXPECTED[name]["gpus"]
    assert [gpu.model_dump(include=set(expected[0])) | {"processes": None} for gpu in hardware.gpus] == expected
    assert len({gpu.uuid for gpu in hardware.gpus} - {None}) == len(expected)
    assert {(gpu.fault, gpu.busy) for gpu in hardware.gpus} == {(None, "7800xt" in name)}


def test_slices_in_the_xml():
    """No list was captured with it, so that is written here."""
    xml = answer("xml", (CAPTURES / "nvidia-smi/a100-mig-535-v12.xml").read_text())
    (card,) = parse_answers(xml).gpus
    lines = [f"GPU 0: A100 (UUID: {card.uuid})", *(f"  MIG 1g.20gb Device {n}: (UUID: MIG-{n})" for n in range(4))]
    slices = parse_answers(xml, answer("list", "\n".join(lines))).gpus
    assert [(gpu.memory_total_mib, gpu.memory_used_mib, gpu.busy) for gpu in slices] == [(19968, 12, False)] * 4


def test_slices_in_the_list():
    files = {"gpus": "query-gpu.csv", "apps": "compute-apps.csv", "list": "list.txt"}
    answers = [answer(query, (CAPTURES / f"nvidia-smi/h100-mig-590.{end}").read_text()) for query, end in files.items()]
    slices = parse_answers(*answers).gpus
    assert [gpu.name.rpartition(" ")[2] for gpu in slices] == ["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"]
    # Without the XML, nothing says which slices its processes are in.
    assert len({gpu.uuid for gpu in slices}) == 4 and all(gpu.busy for gpu in slices)


def test_vm_stat_with_16k_pages():
    hardware = parse_probe({"mac": {"vm_stat": (CAPTURES / "apple/vm_stat-16k-pages.txt").read_text()}})
    assert hardware.ram_available_mib == (4212 + 258115 + 1380) // 64
