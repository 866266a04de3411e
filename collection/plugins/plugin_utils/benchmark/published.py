"""The makers' figures: dense FP16 with FP32 accumulation, as PyTorch multiplies, and peak memory bandwidth.

Headlines often count sparsity, and for GeForce cards FP16 accumulation; each doubles the figure.
docs/gpu-benchmark.md names the sources.
"""

from __future__ import annotations

import re

from pydantic import BaseModel, Field

_FILLERS = {"nvidia", "geforce", "tesla", "amd", "instinct", "oam", "generation", "simulated"}


class Published(BaseModel):
    model: str
    tflops: float
    bandwidth_gbs: float
    slow_below_percent: int = Field(description="Of `tflops`. It is low where the power limit holds a sound card back")


# The model, its names from the driver without the fillers, TFLOPS, GB/s, and the percent below which it is slow.
_CARDS: list[tuple[str, str, float, float, int]] = [
    ("B200", "b200", 2250, 8000, 35),
    ("H200 SXM", "h200", 989, 4800, 45),
    ("H100 SXM", "h100 (80gb hbm3|sxm5( 80gb)?)", 989, 3350, 45),
    ("H100 PCIe", "h100 pcie", 756, 2000, 35),
    ("A100 SXM 80GB", "a100 sxm4 80gb", 312, 2039, 55),
    ("A100 SXM 40GB", "a100 sxm4 40gb", 312, 1555, 55),
    ("A100 PCIe 80GB", "a100 80gb pcie", 312, 1935, 50),
    ("A100 PCIe 40GB", "a100 pcie 40gb", 312, 1555, 50),
    ("L40S", "l40s", 362, 864, 35),
    ("L4", "l4", 121, 300, 30),
    ("A40", "a40", 149.7, 696, 45),
    ("A10", "a10", 125, 600, 35),
    ("V100 SXM2", "v100 sxm2 (16|32)gb", 125, 900, 50),
    ("V100 PCIe", "v100 pcie (16|32)gb", 112, 900, 50),
    ("T4", "t4", 65, 320, 22),
    ("RTX 5090", "rtx 5090", 209.5, 1792, 60),
    ("RTX 4090", "rtx 4090", 165.2, 1008, 60),
    ("RTX 3090", "rtx 3090", 71.2, 936, 60),
    ("MI325X", "mi325x", 1307.4, 6000, 30),
    ("MI300X", "mi300x", 1307.4, 5300, 30),
    ("MI210", "mi210", 181, 1600, 35),
]


def published_for(name: str | None) -> Published | None:
    """The whole name must fit: a variant that is not listed has other figures, and is compared with none."""
    words = " ".join(word for word in re.findall(r"[a-z0-9]+", (name or "").lower()) if word not in _FILLERS)
    for model, names, tflops, bandwidth, floor in _CARDS:
        if re.fullmatch(names, words):
            return Published(model=model, tflops=tflops, bandwidth_gbs=bandwidth, slow_below_percent=floor)
    return None
