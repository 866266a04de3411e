"""What counts as work on a GPU, for the live view, the history and the alerts alike."""

from __future__ import annotations

from .views import ClaimView, GpuView, ServerStatus

# A notebook that only holds memory stays below this.
WORKING_PERCENT = 5


def is_working(gpu: GpuView) -> bool | None:
    """None where it is unknown. A card that reports no utilisation, as under MIG, works while it has a process."""
    if gpu.fault:
        return None
    if gpu.utilization_percent is None:
        return True if gpu.processes else None if gpu.busy else False
    return gpu.utilization_percent >= WORKING_PERCENT


def is_unclaimed_use(gpu: GpuView) -> bool:
    is_seen_in_use = gpu.busy and bool(gpu.processes or gpu.memory_used_mib)
    return is_seen_in_use and not (gpu.claim_id or gpu.fault or gpu.excluded)


def unclaimed_on(server: ServerStatus) -> list[GpuView]:
    """Slurm hands out its GPUs itself, so no use of them lacks a claim."""
    return list(filter(is_unclaimed_use, server.gpus)) if server.engine == "plain" else []


def is_idle(claim: ClaimView, server: ServerStatus) -> bool:
    """At this look, every GPU of the claim is known not to work."""
    cards = [gpu for gpu in server.gpus if gpu.uuid in claim.gpus]
    return server.online and bool(cards) and all(is_working(gpu) is False for gpu in cards)
