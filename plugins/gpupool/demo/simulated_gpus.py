"""Simulated GPUs: an `nvidia-smi` that reports cards which do not exist. Nothing can compute on them."""

from __future__ import annotations

import shlex
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_MODEL = "NVIDIA A100-SXM4-80GB (simulated)"
DEFAULT_MEMORY_MIB = 81920

_IDLE_SLICE_MIB = 12
_PROGRAM = Path(__file__).with_name("nvidia_smi.awk")


@dataclass(frozen=True)
class SimulatedProcess:
    pid: int | None
    name: str
    memory_mib: int
    graphics: bool
    slice_index: int | None = None


@dataclass(frozen=True)
class SimulatedSlice:
    profile: str
    uuid: str
    memory_mib: int


@dataclass
class SimulatedCard:
    name: str = DEFAULT_MODEL
    memory_mib: int | None = DEFAULT_MEMORY_MIB  # None is unified memory, which nvidia-smi shows as N/A
    temperature_c: int = 34
    utilization_percent: int = 0
    compute_mode: str = "Default"
    mig_mode: str = "Disabled"
    processes: list[SimulatedProcess] = field(default_factory=list)
    slices: list[SimulatedSlice] = field(default_factory=list)


class SimulatedGpus:
    """Writes `nvidia-smi` into `folder`; put that first on a PATH.

    The cards are `count` of one `model`, or one for each of `names`, where a `SimulatedCard` also sets the size.
    After changing `cards` or a version directly, call `save`.
    """

    def __init__(
        self,
        folder: Path | str,
        names: Sequence[str | SimulatedCard] | None = None,
        *,
        count: int = 2,
        model: str = DEFAULT_MODEL,
        memory_mib: int | None = DEFAULT_MEMORY_MIB,
        driver_version: str = "570.86.15",
        cuda_version: str = "12.8",
    ) -> None:
        self.folder = Path(folder).resolve()
        self.executable = self.folder / "nvidia-smi"
        self.driver_version = driver_version
        self.cuda_version = cuda_version
        self.cards = [
            SimulatedCard(card, memory_mib) if isinstance(card, str) else card
            for card in ([model] * count if names is None else names)
        ]
        self._state = self.folder / "nvidia-smi.state"
        self.folder.mkdir(parents=True, exist_ok=True)
        # A copy, since other accounts may not be able to read the installed package.
        program = shutil.copyfile(_PROGRAM, self.folder / "nvidia-smi.awk")
        self.command = shlex.join([shutil.which("awk") or "awk", "-f", str(program), str(self._state)])
        self.save()
        self.executable.write_text(f'#!/bin/sh\nexec {self.command} "$@"\n')
        self.executable.chmod(0o755)

    @property
    def uuids(self) -> list[str]:
        """Derived from the folder: distinct between hosts, and the same when a host is set up again."""
        return [f"GPU-{uuid.uuid5(uuid.NAMESPACE_URL, f'{self.folder}#{index}')}" for index in range(len(self.cards))]

    def occupy(
        self,
        index: int,
        memory_mib: int,
        pid: int | None = None,
        name: str | None = None,
        *,
        graphics: bool = False,
        slice_index: int | None = None,
    ) -> None:
        """Use memory on a card until `vacate`. Without a pid the process is hidden, as it is from a container."""
        self.cards[index].processes.append(
            SimulatedProcess(pid, name or _program_of(pid), memory_mib, graphics, slice_index)
        )
        if not graphics:
            self.cards[index].utilization_percent = 97
        self.save()

    def vacate(self, index: int) -> None:
        self.cards[index].processes.clear()
        self.cards[index].utilization_percent = 0
        self.save()

    def cut(self, index: int, profiles: Sequence[str], *, old_names: bool = False) -> list[str]:
        """Enable MIG with slices such as "1g.10gb", and return their UUIDs. `old_names` are those before driver 470."""
        card = self.cards[index]
        card.mig_mode, card.slices = "Enabled", []
        for position, profile in enumerate(profiles):
            name = f"{self.uuids[index]}/{position + 3}/0" if old_names else uuid.uuid4()
            card.slices.append(SimulatedSlice(profile, f"MIG-{name}", int(profile.rpartition(".")[2][:-2]) * 1000))
        self.save()
        return [each.uuid for each in card.slices]

    def set_driver(self, driver_version: str, cuda_version: str) -> None:
        self.driver_version, self.cuda_version = driver_version, cuda_version
        self.save()

    def save(self) -> None:
        rows: list[tuple[object, ...]] = [("driver", self.driver_version, self.cuda_version)]
        for card, card_uuid in zip(self.cards, self.uuids, strict=True):
            used = sum(process.memory_mib for process in card.processes)
            memory = ("N/A",) * 3 if card.memory_mib is None else (card.memory_mib, used, card.memory_mib - used)
            sensors = ("N/A" if card.slices else card.utilization_percent, card.temperature_c)
            rows.append(("card", card_uuid, card.name, *memory, *sensors, card.compute_mode, card.mig_mode))
            for position, each in enumerate(card.slices):
                held = sum(process.memory_mib for process in card.processes if process.slice_index == position)
                rows.append(("slice", each.profile, each.uuid, each.memory_mib, _IDLE_SLICE_MIB + held))
            rows += [
                (
                    "process",
                    process.pid,
                    process.name,
                    process.memory_mib,
                    "G" if process.graphics else "C",
                    "" if process.slice_index is None else process.slice_index,
                )
                for process in card.processes
                if process.pid is not None
            ]
        # Renamed into place, so that a probe under way never reads half a file.
        staged = self._state.with_suffix(".new")
        staged.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
        staged.replace(self._state)


def _program_of(pid: int | None) -> str:
    """The name that the real tool would look up."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_text(errors="replace").partition("\0")[0]
    except OSError:
        return "[Not Found]"
