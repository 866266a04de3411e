"""What a host says of its power draw, caps and fans, as raw text; and setting a GPU's cap."""

from __future__ import annotations

import glob
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from . import power_fans, probe_nvidia, probe_runner
from .errors import PoolError

NVIDIA_FIELDS = (
    "index", "uuid", "power.draw", "power.limit", "power.default_limit", "power.min_limit", "power.max_limit",
    "fan.speed", "persistence_mode", "name",
)  # fmt: skip

_QUESTIONS = {
    "nvidia-smi": [["--query-gpu=" + ",".join(NVIDIA_FIELDS), "--format=csv,noheader,nounits"]],
    "rocm-smi": [
        ["--showuniqueid", "--showbus", "--showproductname", "--showpower", "--showmaxpower", "--showfan", "--json"]
    ],
    "ipmitool": [["sdr", "type", "Fan"], ["dcmi", "power", "reading"]],
}
_WANTED = re.compile(r"name|fan\d+_input|pwm\d+(_enable)?|temp\d+_input|power1_(average|input|cap\w*)")


def read(seconds: float, with_bmc: bool = True) -> dict[str, Any]:
    """`tools` has the runs of each program that the host has, and `chips` the files of each hwmon folder."""
    deadline = time.monotonic() + seconds
    chips = {os.path.basename(folder): _read_chip(folder) for folder in glob.glob(power_fans.HWMON + "/hwmon*")}
    # rocm-smi reads the same files, where they can be seen.
    sees_amd = any(chip.get("name") == "amdgpu" for chip in chips.values())
    found = {
        "nvidia-smi": probe_nvidia.find_program(),
        "rocm-smi": None if sees_amd else probe_runner.find("rocm-smi", "/opt/rocm/bin"),
        "ipmitool": probe_runner.find("ipmitool", "/usr/sbin") if with_bmc else None,
    }
    with ThreadPoolExecutor() as workers:
        runs = {name: workers.submit(_ask, path, _QUESTIONS[name], deadline) for name, path in found.items() if path}
    return {
        "tools": {name: run.result() for name, run in runs.items()},
        "chips": chips,
        "controls": power_fans.controls(),
        "profile": power_fans.read_value(power_fans.PROFILE),
        "profiles": power_fans.read_value(power_fans.PROFILE + "_choices"),
        "changed": power_fans.saved(),
    }


def cap_nvidia(uuid: str, watts: float, seconds: float) -> None:
    program = probe_nvidia.find_program()
    if program is None:
        raise PoolError("nvidia-smi is gone")
    (run,) = _ask(program, [["-i", uuid, "-pl", f"{watts:g}"]], time.monotonic() + seconds)
    if run["status"] != 0:
        said = " ".join((run["stdout"] + run["stderr"]).split())[:300]
        raise PoolError(f"nvidia-smi did not set the cap of {uuid}: {said or 'it did not answer in time'}")


def cap_amd(chip: str, watts: float) -> None:
    power_fans.write_value(f"{power_fans.HWMON}/{chip}/power1_cap", str(round(watts * 1e6)))


def _ask(program: str, questions: list[list[str]], deadline: float) -> list[dict[str, Any]]:
    if probe_runner.is_stuck(program):
        return [{"status": None, "stdout": "", "stderr": ""} for __ in questions]
    return probe_runner.run_together(program, questions, deadline)


def _read_chip(folder: str) -> dict[str, str | None]:
    names = ["device/unique_id", "device/product_name"]
    with suppress(OSError):
        names += filter(_WANTED.fullmatch, os.listdir(folder))
    files = {name: power_fans.read_value(f"{folder}/{name}") for name in names}
    return {**files, "address": os.path.basename(os.path.realpath(folder + "/device"))}
