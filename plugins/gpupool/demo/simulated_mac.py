"""A simulated Mac: a `sysctl`, `vm_stat` and `ioreg` that print what they would on one."""

from __future__ import annotations

import shlex
from pathlib import Path

_PAGE_BYTES = 16384


class SimulatedMac:
    """Writes the programs into `folder`; put that first on a PATH. A quarter of its memory is available."""

    def __init__(
        self, folder: Path | str, chip: str = "Apple M3 Max", memory_mib: int = 65536, cores: int = 16
    ) -> None:
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.chip = chip
        self._write(
            "sysctl",
            f"hw.memsize: {memory_mib << 20}",
            f"hw.logicalcpu: {cores}",
            "vm.loadavg: { 1.52 1.71 1.80 }",
            f"machdep.cpu.brand_string: {chip}",
        )
        sixteenth = (memory_mib << 20) // _PAGE_BYTES // 16
        shares = {"free": 1, "active": 8, "inactive": 2, "speculative": 1, "wired down": 4}
        self._write(
            "vm_stat",
            f"Mach Virtual Memory Statistics: (page size of {_PAGE_BYTES} bytes)",
            *(f"{f'Pages {kind}:':<30}{share * sixteenth:>22}." for kind, share in shares.items()),
        )
        self.use_gpu(400, 3)

    def use_gpu(self, memory_mib: int, utilization_percent: int) -> None:
        statistics = (
            f'"In use system memory (driver)"=0,"Device Utilization %"={utilization_percent},'
            f'"In use system memory"={memory_mib << 20}'
        )
        self._write(
            "ioreg",
            "+-o AGXAcceleratorG15X  <class AGXAcceleratorG15X, id 0x100000400, registered, matched, active>",
            "    {",
            f'      "model" = "{self.chip}"',
            f'      "PerformanceStatistics" = {{{statistics}}}',
            "    }",
        )

    def _write(self, program: str, *lines: str) -> None:
        staged = self.folder / f"{program}.new"
        staged.write_text(f"#!/bin/sh\nprintf '%s\\n' {shlex.join(lines)}\n")
        staged.chmod(0o755)
        staged.replace(self.folder / program)
