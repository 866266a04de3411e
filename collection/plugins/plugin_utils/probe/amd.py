"""From the answers of rocm-smi or amd-smi to cards, and the rules for when one is busy or faulty."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils.amd_formats import Card, read_cards
from .observation import Gpu, GpuProcess, Hardware
from .untrusted import label, mapping, mappings, number, printable, text

# An idle MI100 shows 6 MiB and an MI300X under 300. A desktop holds about 1.5 GiB, and is listed as no process.
IDLE_MEMORY_MIB = 512
DESKTOP_MEMORY_MIB = 2048
_DESKTOP_PERCENT = 20
_HAS_NO_SCREEN = re.compile(r"Instinct|\bMI[0-9]{2}")


def parse_amd(raw: object, local_processes: object) -> Hardware:
    """The GPU fields of `Hardware`."""
    report = mapping(raw)
    answers = mappings(report.get("answers"))
    finished = [each for each in answers if number(each.get("status")) is not None]
    cards = read_cards({text(each.get("query")): text(each.get("stdout")) for each in finished})
    gpus = [_judge(card, report.get("order"), mapping(local_processes)) for card in cards]
    tool = label(report.get("tool")) or "rocm-smi"
    error = None
    if report.get("stuck"):
        error = f"{tool} hangs: an earlier one is still there and cannot be killed, so the host may need a reboot"
    elif len(finished) < len(answers):
        error = f"{tool} gave no answer in time"
    elif not cards:
        said = printable(" ".join(text(each.get(stream)) for each in answers[:1] for stream in ("stdout", "stderr")))
        error = f"{tool} listed no GPU: {said or 'no output'}"
    return Hardware(
        gpus=sorted(gpus, key=lambda gpu: gpu.index or 0),
        gpu_error=error,
        driver_version=label(cards[0]["driver"]) if cards else None,
    )


def _judge(card: Card, order: object, local_processes: dict[str, Any]) -> Gpu:
    place, fault = card["index"], None
    if isinstance(order, list) and card["bus"]:
        place = order.index(card["bus"]) if card["bus"] in order else None
    if card["uuid"] is None:
        fault = "it has neither a unique id nor a bus address of its own"
    elif place is None:
        fault = "ROCm does not offer it to this account, which may have to join the group render"
    return Gpu(
        index=card["index"],
        uuid=card["uuid"],
        runtime_index=place,
        name=label(card["name"]),
        memory_total_mib=card["total_mib"],
        memory_used_mib=card["used_mib"],
        utilization_percent=card["utilization"],
        temperature_c=card["temperature"],
        processes=[_process(row, local_processes) for row in card["processes"] or []],
        fault=fault,
        busy=_is_busy(card),
    )


def _is_busy(card: Card) -> bool:
    if card["processes"] != [] or card["used_mib"] is None:
        return True
    may_be_a_desktop = not _HAS_NO_SCREEN.search(text(card["name"])) and (card["utilization"] or 0) < _DESKTOP_PERCENT
    return bool(card["used_mib"] > (DESKTOP_MEMORY_MIB if may_be_a_desktop else IDLE_MEMORY_MIB))


def _process(row: dict[str, Any], local_processes: dict[str, Any]) -> GpuProcess:
    local = mapping(local_processes.get(str(row["pid"])))
    return GpuProcess(
        pid=row["pid"],
        name=label(local.get("program")) or label(row["name"]) or "unknown",
        memory_mib=row["memory_mib"],
        owner=label(local.get("owner")),
    )
