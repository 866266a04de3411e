"""For each kind of GPU, the program that measures it and how its answers become a job's figures."""

from __future__ import annotations

import os
import re
from typing import Any, Callable, Dict, List, NamedTuple

from . import probe_nvidia
from .gpu_variables import AMD, APPLE, SLICE, slice_id
from .probe_system import identify_processes

Figures = List[Dict[str, Any]]

_NUMBER = re.compile(r"[0-9]{1,18}")
_CSV = "--format=csv,noheader,nounits"
_NVIDIA = {
    "gpus": ["--query-gpu=index,uuid,utilization.gpu,memory.used,memory.total", _CSV],
    "apps": ["--query-compute-apps=gpu_uuid,pid,used_memory", _CSV],
}


class Source(NamedTuple):
    name: str
    program: str | None
    queries: dict[str, list[str]]
    # From the output of each query, the job's GPUs and its PIDs.
    read: Callable[[dict[str, str], list[str], list[int]], Figures]


def source_for(cards: list[str]) -> Source:
    if cards[0].startswith(AMD):
        from . import probe_amd

        program = probe_amd.find_tool()
        name = os.path.basename(program or "rocm-smi")
        return Source(name, program, {query: words.split() for query, words in probe_amd.QUERIES[name].items()}, _amd)
    if cards[0].startswith(APPLE):
        from . import probe_mac

        return Source("ioreg", probe_mac.find_program("ioreg"), {"gpu": probe_mac.GPU_QUERY}, _apple)
    listing = {"list": probe_nvidia.QUERIES["list"]} if any(card.startswith(SLICE) for card in cards) else {}
    return Source("nvidia-smi", probe_nvidia.find_program(), {**_NVIDIA, **listing}, _nvidia)


def _nvidia(answers: dict[str, str], wanted: list[str], pids: list[int]) -> Figures:
    cards, apps = ([line.split(", ") for line in answers.get(query, "").splitlines()] for query in _NVIDIA)
    apps = [row for row in apps if len(row) == 3 and _NUMBER.fullmatch(row[1])]
    local = _own([int(row[1]) for row in apps], pids)
    found = []
    for index, uuid, utilization, used, total in (row for row in cards if len(row) == 5):
        own = [int(mib) for card, pid, mib in apps if card == uuid and int(pid) in local and _NUMBER.fullmatch(mib)]
        if index in wanted or uuid in wanted:
            found.append(_figures(uuid, _number(index), _number(utilization), _number(used), _number(total), own))
        below = answers.get("list", "").partition(f"(UUID: {uuid})")[2].partition("\nGPU ")[0]
        for name in map(slice_id, re.findall(r"\(UUID: (MIG-\S+)\)", below)):
            if name in wanted:
                # The quick queries place a process only on its card, so the first slice stands for the job's all.
                found.append(_figures(name, _number(index), None, None, None, own))
                own = []
    return found


def _amd(answers: dict[str, str], wanted: list[str], pids: list[int]) -> Figures:
    from .amd_formats import read_cards

    found = []
    for card in (card for card in read_cards(answers) if card["uuid"] in wanted):
        rows = [row for row in card["processes"] or [] if row["memory_mib"] is not None]
        local = _own([row["pid"] for row in rows], pids)
        own = [row["memory_mib"] for row in rows if row["pid"] in local]
        found.append(
            _figures(card["uuid"], card["index"], card["utilization"], card["used_mib"], card["total_mib"], own)
        )
    return found


def _apple(answers: dict[str, str], wanted: list[str], __: list[int]) -> Figures:
    from .probe_mac import gpu_use

    utilization, used = gpu_use(answers.get("gpu", ""))
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    return [] if used is None else [_figures(wanted[0], 0, utilization, used, total, [])]


def _own(reported: list[int], pids: list[int]) -> set[int]:
    """In a container the driver's numbers are the machine's, and may equal a local one by chance."""
    return set(map(int, identify_processes(set(reported) & set(pids))))


def _figures(
    uuid: str, index: int | None, utilization: int | None, used: int | None, total: int | None, own: list[int]
) -> dict[str, Any]:
    return {
        "uuid": uuid,
        "index": index,
        "utilization_percent": utilization,
        "memory_used_mib": sum(own) if own else used,
        "memory_total_mib": total,
        "memory_scope": "job" if own else "card",
    }


def _number(cell: str) -> int | None:
    return int(cell) if _NUMBER.fullmatch(cell) else None
