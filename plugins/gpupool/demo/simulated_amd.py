"""Simulated AMD cards: a `rocm-smi` or `amd-smi` that reports cards which do not exist, in those tools' formats."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .simulated_gpus import SimulatedProcess

_DRIVER = "6.8.5"
_MIB = 1 << 20
# The pattern of the arguments that each answer is for.
_ASKED_BY = {
    "cards": "*--json",
    "pids": "--showpidgpus",
    "static": "static*",
    "metric": "metric*",
    "process": "process*",
}


@dataclass
class AmdCard:
    bus: str
    unique_id: int | None = None
    name: str = "Arcturus GL-XL [Instinct MI100] (simulated)"
    memory_mib: int = 32752
    idle_mib: int = 6
    utilization_percent: int = 0
    processes: list[SimulatedProcess] = field(default_factory=list)

    @property
    def used_mib(self) -> int:
        return self.idle_mib + sum(process.memory_mib for process in self.processes)

    @property
    def listed(self) -> list[SimulatedProcess]:
        return [process for process in self.processes if process.pid is not None]


class SimulatedAmd:
    """Writes `tool` into `folder`; put that first on a PATH. After changing `cards` directly, call `save`."""

    def __init__(
        self, folder: Path | str, cards: Sequence[AmdCard], tool: Literal["rocm-smi", "amd-smi"] = "rocm-smi"
    ) -> None:
        self.cards = list(cards)
        self.executable = Path(folder).resolve() / tool
        self.executable.parent.mkdir(parents=True, exist_ok=True)
        self.save()

    def occupy(self, index: int, memory_mib: int, pid: int | None = None, name: str = "python3") -> None:
        self.cards[index].processes.append(SimulatedProcess(pid, name, memory_mib, graphics=False))
        self.cards[index].utilization_percent = 97
        self.save()

    def vacate(self, index: int) -> None:
        self.cards[index].processes.clear()
        self.cards[index].utilization_percent = 0
        self.save()

    def save(self) -> None:
        answers = self._rocm_smi() if self.executable.name == "rocm-smi" else self._amd_smi()
        cases = [f"{_ASKED_BY[query]}) printf '%s\\n' {shlex.quote(text)};;" for query, text in answers.items()]
        # Renamed into place, so that a probe under way never runs half a file.
        staged = self.executable.with_suffix(".new")
        staged.write_text("\n".join(["#!/bin/sh", 'case "$*" in', *cases, "*) exit 2;;", "esac", ""]))
        staged.chmod(0o755)
        staged.replace(self.executable)

    def _rocm_smi(self) -> dict[str, str]:
        document = {
            f"card{index}": {
                "Unique ID": hex(card.unique_id) if card.unique_id else "N/A",
                "Temperature (Sensor edge) (C)": "31.0",
                "GPU use (%)": str(card.utilization_percent),
                "PCI Bus": card.bus.upper(),
                "VRAM Total Memory (B)": str(card.memory_mib * _MIB),
                "VRAM Total Used Memory (B)": str(card.used_mib * _MIB),
                "Card Series": card.name,
            }
            for index, card in enumerate(self.cards)
        }
        system, lines = {"Driver version": _DRIVER}, ["===== GPUs Indexed by PID ====="]
        uses = [(index, process) for index, card in enumerate(self.cards) for process in card.listed]
        for pid, name in {process.pid: process.name for _, process in uses}.items():
            held = {index: process.memory_mib for index, process in uses if process.pid == pid}
            system[f"PID{pid}"] = f"{name}, {len(held)}, {sum(held.values()) * _MIB}, 0, 0"
            lines += [f"PID {pid} is using {len(held)} DRM device(s):", "".join(f"{index} " for index in held)]
        return {"cards": json.dumps({**document, "system": system}), "pids": "\n".join([*lines, "=" * 31])}

    def _amd_smi(self) -> dict[str, str]:
        rows = [_amd_smi_rows(card) for card in self.cards]
        return {
            query: json.dumps([{"gpu": index, **row[query]} for index, row in enumerate(rows)], indent=4)
            for query in ("static", "metric", "process")
        }


def _amd_smi_rows(card: AmdCard) -> dict[str, dict[str, Any]]:
    def unit(value: int, name: str) -> dict[str, object]:
        return {"value": value, "unit": name}

    processes: list[object] = [
        {"name": each.name, "pid": each.pid, "memory_usage": {"vram_mem": unit(each.memory_mib * _MIB, "B")}}
        for each in card.listed
    ]
    return {
        "static": {
            "asic": {"market_name": card.name, "asic_serial": f"0x{card.unique_id:016X}" if card.unique_id else "N/A"},
            "bus": {"bdf": card.bus},
            "driver": {"name": "amdgpu", "version": _DRIVER},
        },
        "metric": {
            "usage": {"gfx_activity": unit(card.utilization_percent, "%")},
            "temperature": {"edge": "N/A", "hotspot": unit(31, "C")},
            "mem_usage": {"total_vram": unit(card.memory_mib, "MB"), "used_vram": unit(card.used_mib, "MB")},
        },
        "process": {"process_list": [{"process_info": each} for each in processes or ["N/A"]]},
    }
