"""The variables that keep a program to its GPUs."""

from __future__ import annotations

from typing import Sequence


def gpu_variables(uuids: Sequence[str]) -> dict[str, str]:
    # UUIDs, because CUDA's order of mixed cards differs from nvidia-smi's.
    return {"CUDA_VISIBLE_DEVICES": ",".join(uuids)}
