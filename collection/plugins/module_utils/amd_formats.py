"""rocm-smi's and amd-smi's answers, read into one shape. A job's supervisor needs that too, so it is host code."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any, Dict, Mapping

from .gpu_variables import AMD, AMD_BY_BUS

# index, uuid, bus, name, driver, total_mib, used_mib, utilization, temperature and processes (None if unknown).
Card = Dict[str, Any]

_BUS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-9a-f]")
_FIGURE = re.compile(r"([0-9]{1,20})(?:\.[0-9]+)?(?: ?(?:MB|%|°?C))?")
_DEVICES_OF_PID = re.compile(r"PID ([0-9]{1,9}) is using [0-9]+ DRM device\(s\):\n([0-9 \n]*)")


def read_cards(outputs: Mapping[str, str]) -> list[Card]:
    """`outputs` are those of the queries that finished, by their names in `probe_amd.QUERIES`."""
    cards = _from_rocm_smi(outputs) if "cards" in outputs else _from_amd_smi(outputs)
    serials = [_serial(card.pop("serial")) for card in cards]
    for card in cards:
        bus = str(card["bus"]).lower()
        card["bus"] = bus if _BUS.fullmatch(bus) else None
    buses = [card["bus"] for card in cards]
    for card, serial in zip(cards, serials):
        # The partitions of one card repeat its serial.
        if serial and serials.count(serial) == 1:
            card["uuid"] = f"{AMD}{serial:016x}"
        else:
            card["uuid"] = bus_id(card["bus"]) if card["bus"] and buses.count(card["bus"]) == 1 else None
    return cards


def bus_id(bus: str) -> str:
    return AMD_BY_BUS + re.sub("[:.]", "-", bus)


def _from_rocm_smi(outputs: Mapping[str, str]) -> list[Card]:
    document = _table(_json(outputs["cards"]))
    system = _table(document.get("system"))
    cards: list[Card] = []
    for key, listed in document.items():
        if re.fullmatch(r"card[0-9]{1,3}", key):
            cells = {name.lower(): value for name, value in _table(listed).items()}
            sensors = (cells.get(f"temperature (sensor {place}) (c)") for place in ("edge", "junction"))
            cards.append(
                {
                    "index": int(key[4:]),
                    "serial": cells.get("unique id"),
                    "bus": cells.get("pci bus"),
                    "name": cells.get("card series"),
                    "driver": system.get("Driver version"),
                    "total_mib": _mib(cells.get("vram total memory (b)")),
                    "used_mib": _mib(cells.get("vram total used memory (b)")),
                    "utilization": _figure(cells.get("gpu use (%)")),
                    "temperature": _first_figure(*sensors),
                    "processes": [],
                }
            )
    _add_kfd_processes(cards, system, outputs.get("pids", ""))
    return cards


def _add_kfd_processes(cards: list[Card], system: dict[str, Any], listing: str) -> None:
    """The JSON has each process's name, number of cards and bytes. Only the text says which cards."""
    devices = {pid: indexes.split() for pid, indexes in _DEVICES_OF_PID.findall(listing)}
    rows = {key[3:]: str(row).split(", ") for key, row in system.items() if re.fullmatch(r"PID[0-9]{1,9}", key)}
    unplaced = [pid for pid, row in rows.items() if row[-4:-3] != ["0"] and pid not in devices]
    if len(cards) == 1:
        devices.update((pid, [str(cards[0]["index"])]) for pid in unplaced)
    elif unplaced and "GPUs Indexed by PID" not in listing:
        for card in cards:
            card["processes"] = None
        return
    for pid, indexes in devices.items():
        row = rows.get(pid, [])
        # Its bytes are the sum over its cards.
        memory = _mib(row[-3]) if len(row) >= 5 and len(indexes) == 1 else None
        for card in cards:
            if str(card["index"]) in indexes:
                card["processes"].append({"pid": int(pid), "name": " ".join(row[:-4]), "memory_mib": memory})


def _from_amd_smi(outputs: Mapping[str, str]) -> list[Card]:
    static, metric, process = (_by_gpu(outputs.get(query, "")) for query in ("static", "metric", "process"))
    cards = []
    for index, fixed in static.items():
        now = metric.get(index)
        cards.append(
            {
                "index": index,
                "serial": _at(fixed, "asic", "asic_serial"),
                "bus": _at(fixed, "bus", "bdf"),
                "name": _at(fixed, "asic", "market_name"),
                "driver": _at(fixed, "driver", "version"),
                # Its MB are MiB.
                "total_mib": _figure(_at(now, "mem_usage", "total_vram")),
                "used_mib": _figure(_at(now, "mem_usage", "used_vram")),
                "utilization": _figure(_at(now, "usage", "gfx_activity")),
                "temperature": _first_figure(*(_at(now, "temperature", place) for place in ("edge", "hotspot"))),
                "processes": _listed_processes(_at(process.get(index), "process_list")),
            }
        )
    return cards


def _listed_processes(listing: object) -> list[dict[str, Any]] | None:
    if not isinstance(listing, list):
        return None
    found = []
    for entry in (_table(_at(each, "process_info")) for each in listing):
        memory = _mib(_at(entry, "memory_usage", "vram_mem"))
        # A program that has only opened the driver is listed on every card, with no memory.
        if entry and memory != 0:
            found.append({"pid": _figure(entry.get("pid")), "name": entry.get("name"), "memory_mib": memory})
    return found


def _by_gpu(output: str) -> dict[int, dict[str, Any]]:
    document = _json(output)
    rows = document.get("gpu_data", [document]) if isinstance(document, dict) else document
    indexed = ((_figure(_at(row, "gpu")), row) for row in (rows if isinstance(rows, list) else []))
    return {index: row for index, row in indexed if index is not None}


def _json(output: str) -> object:
    """Both tools print warnings before and after the document."""
    start = re.search(r"(?m)^(\{|\[\s*\{)", output)
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(output, start.start())[0] if start else None
    return None


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _at(value: object, *path: str) -> object:
    for key in path:
        value = _table(value).get(key)
    return value


def _figure(value: object) -> int | None:
    """Bare, or as {"value": 7, "unit": "%"}."""
    match = _FIGURE.fullmatch(str(value.get("value") if isinstance(value, dict) else value))
    return int(match.group(1)) if match else None


def _first_figure(*values: object) -> int | None:
    return next((figure for figure in map(_figure, values) if figure is not None), None)


def _mib(value: object) -> int | None:
    size = _figure(value)
    return None if size is None else size >> 20


def _serial(value: object) -> int:
    return int(str(value), 16) if re.fullmatch(r"0x[0-9A-Fa-f]{1,16}", str(value)) else 0
