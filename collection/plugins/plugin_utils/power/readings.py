"""From a host's raw answers to its power draw, caps and fans. None is unknown, never zero."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils.amd_formats import bus_id, read_cards
from ...module_utils.gpu_variables import AMD
from ...module_utils.power_fans import FULL_DUTY, MANUAL, PROFILE_CONTROL
from ...module_utils.power_sensors import NVIDIA_FIELDS
from ..probe.untrusted import label, mapping, mappings, number, printable, text

_DECIMAL = re.compile(r"[0-9]{1,12}(\.[0-9]{1,9})?")
_IPMI_FAN = re.compile(r"(?m)^([^|\n]+)\|[^|\n]*\|[^|\n]*\|[^|\n]*\| *([0-9.]{1,12}) (RPM|percent)")
_IPMI_WATTS = re.compile(r"Instantaneous power reading: *([0-9]{1,6}) Watts")


class GpuPower(BaseModel):
    index: int | None = None
    uuid: str | None = None
    name: str | None = None
    draw_watts: float | None = None
    cap_watts: float | None = None
    default_cap_watts: float | None = None
    min_cap_watts: float | None = None
    max_cap_watts: float | None = None
    fan_percent: int | None = None
    persistent: bool | None = Field(default=None, description="NVIDIA's persistence mode")
    chip: str | None = Field(default=None, description="An AMD card's hwmon folder")


class Fan(BaseModel):
    name: str
    chip: str | None = None
    rpm: int | None = None
    percent: int | None = None
    mode: str | None = Field(default=None, description="full, manual or automatic")
    settable: bool = False
    is_set: bool = Field(default=False, description="By gpupool, and not yet reset")
    reset_percent: int | None = Field(default=None, description="The fixed speed that a reset would put back")
    temperature_c: int | None = Field(default=None, description="The hottest of its chip's sensors")


class ServerPower(BaseModel):
    server: str
    online: bool = True
    error: str | None = None
    system_watts: float | None = Field(default=None, description="The whole machine, by its BMC")
    gpus: list[GpuPower] = Field(default_factory=list)
    fans: list[Fan] = Field(default_factory=list)
    profile: str | None = None
    profiles: list[str] = Field(default_factory=list)
    is_profile_set: bool = False


def parse_readings(server: str, raw: object) -> ServerPower:
    found = mapping(raw)
    tools = {name: mappings(runs) for name, runs in mapping(found.get("tools")).items()}
    said = {name: "\n".join(text(run.get("stdout")) for run in runs) for name, runs in tools.items()}
    chips = {name: mapping(files) for name, files in sorted(mapping(found.get("chips")).items())}
    chips = {name: files for name, files in chips.items() if re.fullmatch(r"hwmon[0-9]{1,4}", name)}
    controls = each if isinstance(each := found.get("controls"), list) else []
    changed = mapping(found.get("changed"))
    watts = _IPMI_WATTS.search(said.get("ipmitool", ""))
    result = ServerPower(
        server=server,
        error="; ".join(_complaints(tools)) or None,
        # A BMC without the sensor says 0.
        system_watts=(float(watts[1]) or None) if watts else None,
        gpus=[*_nvidia(said.get("nvidia-smi", "")), *_rocm(said.get("rocm-smi", ""))],
        profile=label(found.get("profile")),
        profiles=printable(found.get("profiles")).split(),
        is_profile_set=PROFILE_CONTROL in changed,
    )
    for name, files in chips.items():
        result.gpus += [_amdgpu(name, files)] if files.get("name") == "amdgpu" else []
        result.fans += _fans(name, files, controls, changed)
    for name, value, unit in _IPMI_FAN.findall(said.get("ipmitool", "")):
        speed = {"rpm" if unit == "RPM" else "percent": number(value)}
        result.fans.append(Fan.model_validate({"name": printable(name), "chip": "BMC", **speed}))
    return result


def _complaints(tools: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    """ipmitool fails wherever there is no BMC, or no root."""
    for name in ("nvidia-smi", "rocm-smi"):
        for run in (run for run in tools.get(name, []) if run.get("status") != 0):
            yield f"{name}: {printable(text(run.get('stderr')) or run.get('stdout')) or 'no answer in time'}"


def _decimal(value: object, scale: float = 1) -> float | None:
    return round(float(text(value)) / scale, 2) if _DECIMAL.fullmatch(text(value).strip()) else None


def _percent(duty: object) -> int | None:
    return None if (value := number(duty)) is None else round(100 * value / FULL_DUTY)


def _nvidia(output: str) -> Iterator[GpuPower]:
    for line in output.splitlines():
        cells = dict(zip(NVIDIA_FIELDS, map(str.strip, line.split(",", len(NVIDIA_FIELDS) - 1)), strict=False))
        if "name" in cells and re.fullmatch(r"GPU-[0-9a-fA-F-]{1,60}", cells["uuid"]):
            yield GpuPower(
                index=number(cells["index"]),
                uuid=cells["uuid"],
                name=label(cells["name"]),
                draw_watts=_decimal(cells["power.draw"]),
                cap_watts=_decimal(cells["power.limit"]),
                default_cap_watts=_decimal(cells["power.default_limit"]),
                min_cap_watts=_decimal(cells["power.min_limit"]),
                max_cap_watts=_decimal(cells["power.max_limit"]),
                fan_percent=number(cells["fan.speed"]),
                persistent={"Enabled": True, "Disabled": False}.get(cells["persistence_mode"]),
            )


def _rocm(output: str) -> Iterator[GpuPower]:
    document = {}
    with suppress(ValueError, RecursionError):  # Warnings come before and after it.
        document = mapping(json.JSONDecoder().raw_decode(output, output.index("{"))[0])
    for card in read_cards({"cards": output}):
        cells = {name.lower(): value for name, value in mapping(document.get(f"card{card['index']}")).items()}
        draws = (_decimal(cells.get(f"{kind} graphics package power (w)")) for kind in ("average", "current socket"))
        yield GpuPower(
            index=card["index"],
            uuid=card["uuid"],
            name=label(card["name"]),
            draw_watts=next((draw for draw in draws if draw is not None), None),
            cap_watts=_decimal(cells.get("max graphics package power (w)")),
            fan_percent=number(cells.get("fan speed (%)")),
        )


def _amdgpu(chip: str, files: dict[str, Any]) -> GpuPower:
    def watts(name: str) -> float | None:
        return _decimal(files.get(f"power1_{name}"), 1e6)

    serial = text(files.get("device/unique_id"))
    has_serial = re.fullmatch(r"[0-9a-f]{1,16}", serial) and int(serial, 16)
    return GpuPower(
        uuid=AMD + serial.zfill(16) if has_serial else bus_id(printable(files.get("address"))),
        name=label(files.get("device/product_name")),
        draw_watts=watts("input") if watts("average") is None else watts("average"),
        cap_watts=watts("cap"),
        default_cap_watts=watts("cap_default"),
        min_cap_watts=watts("cap_min"),
        max_cap_watts=watts("cap_max"),
        fan_percent=_percent(files.get("pwm1")),
        chip=chip,
    )


def _fans(chip: str, files: dict[str, Any], controls: list[Any], changed: dict[str, Any]) -> Iterator[Fan]:
    """A fan and a pwm of the same number are shown as one, which is how boards are usually wired."""
    matches = (re.fullmatch(r"fan([0-9]{1,3})_input|pwm([0-9]{1,3})", name) for name in files)
    # An unconnected sensor reads about 127 degrees.
    degrees = (_decimal(value, 1000) for name, value in files.items() if name.startswith("temp"))
    hottest = max((round(each) for each in degrees if each is not None and each < 120), default=None)
    for place in sorted({int(match[1] or match[2]) for match in matches if match}):
        name, mode = (
            f"{chip}/{'pwm' if f'pwm{place}' in files else 'fan'}{place}",
            text(files.get(f"pwm{place}_enable")),
        )
        earlier = mapping(changed.get(name))
        yield Fan(
            name=name,
            chip=label(files.get("name")),
            rpm=number(files.get(f"fan{place}_input")),
            percent=_percent(files.get(f"pwm{place}")),
            mode={"0": "full", MANUAL: "manual"}.get(mode, "automatic") if mode else None,
            settable=name in controls,
            is_set=name in changed,
            reset_percent=_percent(earlier.get("value")) if earlier.get("mode") == MANUAL else None,
            temperature_c=hottest,
        )
