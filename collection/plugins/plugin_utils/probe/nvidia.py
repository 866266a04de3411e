"""From nvidia-smi's answers to cards, and the rules for when one is busy or faulty."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ...module_utils.probe_nvidia import IDLE_MEMORY_MIB, LOST_CARD
from .mig import slices_of
from .nvidia_formats import CardReading, Cells, read_gpu_csv, read_process_csv, read_xml
from .observation import Gpu, GpuProcess, Hardware
from .untrusted import label, mapping, mappings, number, printable, text

# Screens take memory that the driver charges to no process.
DESKTOP_MEMORY_MIB = 1024

# A UUID ends up in file names and in CUDA_VISIBLE_DEVICES.
_UUID = re.compile(r"GPU-[0-9A-Za-z-]{1,64}")
_LOST_INDEX = re.compile(r"for GPU ?([0-9]{1,2}): ")
_BROKEN = ("GPU is lost", "GPU requires reset")


@dataclass(frozen=True)
class _Answer:
    query: str
    card: int | None
    status: int | None
    stdout: str
    stderr: str

    @property
    def lost_cards(self) -> list[str]:
        return [printable(line) for line in f"{self.stdout}\n{self.stderr}".split("\n") if line.startswith(LOST_CARD)]


def parse_nvidia(raw: object, local_processes: object) -> Hardware:
    """The GPU fields of `Hardware`."""
    if raw is None:
        return Hardware()
    report = mapping(raw)
    answers = [
        _Answer(
            text(each.get("query")),
            number(each.get("card")),
            number(each.get("status")),
            text(each.get("stdout")),
            text(each.get("stderr")),
        )
        for each in mappings(report.get("answers"))
    ]
    readings = _readings(answers)
    listing = "\n".join(answer.stdout for answer in answers if answer.query == "list" and answer.status is not None)
    gpus = [gpu for each in readings for gpu in _claimable(each, listing, mapping(local_processes))]
    gpus += _lost_cards(answers)
    return Hardware(
        gpus=sorted(gpus, key=lambda gpu: (gpu.index is None, gpu.index or 0)),
        gpu_error=_error(report, answers, bool(readings)),
        driver_version=label(readings[0].cells.get("driver_version")) if readings else None,
    )


def _readings(answers: list[_Answer]) -> list[CardReading]:
    # Output that was cut off could lack the very process that makes a card busy.
    finished = [answer for answer in answers if answer.status is not None]
    listings = {answer.card: read_process_csv(answer.stdout) for answer in finished if _is_process_listing(answer)}
    readings = []
    for answer in finished:
        if answer.query == "gpus":
            listing = listings.get(answer.card)
            for reading in read_gpu_csv(answer.stdout):
                if listing is not None:
                    reading.processes = [row for row in listing if row["gpu_uuid"] == reading.cells["uuid"]]
                readings.append(reading)
    # The XML is the later and fuller account of a card.
    positions = {reading.cells["uuid"]: position for position, reading in enumerate(readings)}
    for answer in finished:
        if answer.query == "xml":
            for reading in read_xml(answer.stdout, answer.card or 0):
                position = positions.get(reading.cells["uuid"])
                if position is None:
                    readings.append(reading)
                else:
                    reading.cells["index"] = readings[position].cells.get("index", "")
                    readings[position] = reading
    return readings


def _is_process_listing(answer: _Answer) -> bool:
    return answer.query == "apps" and (answer.status == 0 or bool(answer.lost_cards))


def _claimable(reading: CardReading, listing: str, local_processes: dict[str, Any]) -> list[Gpu]:
    """The card, or in its place its MIG slices."""
    card = _judge(reading, local_processes)
    if reading.cells.get("mig.mode.current", "").lower() != "enabled":
        return [card]
    uncut = card.model_copy(update={"fault": card.fault or "MIG is enabled, and it lists no slices"})
    return slices_of(card, reading, listing) or [uncut]


def _judge(reading: CardReading, local_processes: dict[str, Any]) -> Gpu:
    cells = reading.cells
    uuid = cells["uuid"] if _UUID.fullmatch(cells["uuid"]) else None
    return Gpu(
        index=number(cells.get("index")),
        uuid=uuid,
        name=label(cells.get("name")),
        memory_total_mib=number(cells.get("memory.total")),
        memory_used_mib=number(cells.get("memory.used")),
        utilization_percent=number(cells.get("utilization.gpu")),
        temperature_c=number(cells.get("temperature.gpu")),
        processes=[_process(row, local_processes) for row in reading.processes or []],
        fault=_fault(cells) or (None if uuid else "the driver gives it no UUID"),
        busy=_is_busy(reading),
    )


def _is_busy(reading: CardReading) -> bool:
    processes = reading.processes or []
    if any(process.get("type") != "G" for process in processes):
        return True
    used = number(reading.cells.get("memory.used"))
    if used is None:
        unified = reading.cells.get("memory.total", "").strip("[]") in ("N/A", "Not Supported")
        return not unified or reading.processes is None
    graphics = sum(number(process.get("used_memory")) or 0 for process in processes)
    return used - graphics > (DESKTOP_MEMORY_MIB if processes else IDLE_MEMORY_MIB)


def _fault(cells: Cells) -> str | None:
    for cell in cells.values():
        if cell.strip("[]") in _BROKEN:
            return f"the driver says: {cell.strip('[]')}"
    if cells.get("compute_mode", "").lower() == "prohibited":
        return "its compute mode is Prohibited"
    return None


def _process(row: Cells, local_processes: dict[str, Any]) -> GpuProcess:
    pid, name = number(row.get("pid")), label(row.get("process_name"))
    local = mapping(local_processes.get(str(pid)))
    # Another program under that PID means that it was reused, or was never a local one.
    same_program = name is not None and name.partition(" ")[0].rpartition("/")[2] in text(local.get("program"))
    return GpuProcess(
        pid=pid,
        name=name or "unknown",
        memory_mib=number(row.get("used_memory")),
        owner=label(local.get("owner")) if same_program else None,
    )


def _lost_cards(answers: list[_Answer]) -> list[Gpu]:
    """One for each distinct message, which names the card's bus address."""
    indexes: dict[str, int | None] = {}
    for answer in answers:
        for message in answer.lost_cards:
            if indexes.get(message) is None:
                named = _LOST_INDEX.search(message)
                indexes[message] = int(named[1]) if named else answer.card
    return [Gpu(index=index, fault=f"off the bus: {message}") for message, index in indexes.items()]


def _error(report: dict[str, Any], answers: list[_Answer], any_card_read: bool) -> str | None:
    if report.get("stuck"):
        return "nvidia-smi hangs: an earlier one is still there and cannot be killed, so the host may need a reboot"
    # XML that only adds to the CSV may fail: the card then stays busy.
    needed = [answer for answer in answers if answer.query != "xml" or answers[0].query == "xml"]
    if any(answer.status is None for answer in needed):
        seconds = report.get("timeout")
        return "nvidia-smi gave no answer " + (f"within {seconds} s" if type(seconds) in (int, float) else "in time")
    if any_card_read:
        return None
    if not answers:
        return "the host sent no readable report on its GPUs"
    said = printable(f"{answers[0].stdout} {answers[0].stderr}") or "no output"
    return f"nvidia-smi listed no GPU (status {answers[0].status}): {said}"
