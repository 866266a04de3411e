"""`gpu_variables` on the host itself, for GPUs whose names can have changed since they were claimed."""

from __future__ import annotations

import os
import time
from typing import Sequence

from . import probe_amd, probe_bus, probe_nvidia
from .errors import BadInput
from .gpu_variables import AMD_BY_BUS, SLICE, cuda_name, gpu_variables
from .probe_runner import is_stuck, run_together

_PATIENCE_SECONDS = 20


def variables_here(uuids: Sequence[str]) -> dict[str, str]:
    """Refuses a GPU that is known to be gone: a program would quietly run without it."""
    if not uuids:
        # The graphics of an AMD processor give many a host with NVIDIA cards a /dev/kfd.
        has_amd = probe_amd.find_tool() or os.path.exists("/dev/kfd")
        return gpu_variables(uuids, {} if has_amd and "NVIDIA" not in probe_bus.makers_present() else None)
    indexes = _runtime_indexes() if any(uuid.startswith(AMD_BY_BUS) for uuid in uuids) else {}
    for uuid in uuids:
        if uuid.startswith(AMD_BY_BUS) and uuid not in indexes:
            raise BadInput(f"ROCm does not offer {uuid} to this account; release the claim and claim again")
    slices = [uuid for uuid in uuids if uuid.startswith(SLICE)]
    listing = _device_listing() if slices else None
    for uuid in slices:
        if listing is not None and f"{cuda_name(uuid)})" not in listing:
            raise BadInput(f"the slice {uuid} is gone, as when its card is recut; release the claim and claim again")
    return gpu_variables(uuids, indexes)


def _runtime_indexes() -> dict[str, int]:
    from .amd_formats import bus_id, read_cards

    order = probe_amd.runtime_order()
    if order is not None:
        return {bus_id(bus): index for index, bus in enumerate(order)}
    report = probe_amd.ask_driver(_PATIENCE_SECONDS)
    return (
        {card["uuid"]: card["index"] for card in read_cards(probe_amd.outputs_of(report["answers"]))} if report else {}
    )


def _device_listing() -> str | None:
    program = probe_nvidia.find_program()
    if program is None or is_stuck(program):
        return None
    (answer,) = run_together(program, [probe_nvidia.QUERIES["list"]], time.monotonic() + _PATIENCE_SECONDS)
    return answer["stdout"] if answer["status"] == 0 else None
