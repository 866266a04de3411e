"""From a host's raw report to an observation."""

from __future__ import annotations

from typing import Any

from . import resources
from .amd import parse_amd
from .mac import parse_mac
from .nvidia import parse_nvidia
from .observation import Hardware
from .untrusted import mapping

_TOOLS = {"NVIDIA": "nvidia-smi", "AMD": "rocm-smi or amd-smi"}


def parse_probe(raw: object) -> Hardware:
    """Reads what `probe.collect` returned. Never raises: what cannot be read is unknown."""
    report = mapping(raw)
    if report.get("mac") is not None:
        hardware = parse_mac(report["mac"])
        if report.get("cpu_only"):
            hardware.gpus = []
    else:
        hardware = _gpus(report)
        hardware.cpu_cores = resources.cpu_cores(report)
        hardware.load_1m = resources.load_1m(report)
        hardware.ram_total_mib, hardware.ram_available_mib = resources.ram_mib(report)
    hardware.disk_total_gib, hardware.disk_free_gib = resources.disk_gib(report)
    return hardware


def _gpus(report: dict[str, Any]) -> Hardware:
    # Only an explicit None says that the host has no nvidia-smi.
    nvidia = parse_nvidia(report.get("nvidia", {}), report.get("processes"))
    if report.get("amd") is not None and not nvidia.gpus:
        amd = parse_amd(report["amd"], report.get("processes"))
        if amd.gpus or not nvidia.gpu_error:
            return amd
    makers = report.get("makers")
    unread = [maker for maker in _TOOLS if isinstance(makers, list) and maker in makers]
    if unread and not (nvidia.gpus or nvidia.gpu_error):
        nvidia.gpu_error = (
            f"it has an {unread[0]} GPU but no {_TOOLS[unread[0]]}; install the driver, "
            "or set GPUPOOL_CPU_ONLY=1 in its SSH environment to use only its CPUs"
        )
    return nvidia
