"""Fan controls in sysfs. What was there is written down before the first change, so that a reset restores it."""

from __future__ import annotations

import glob
import json
import os
import stat
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from .errors import Busy, PoolError
from .files import replace_file
from .locks import wait_for_lock
from .power_closing import RUN_FOLDER
from .power_switch import kernel_boot

HWMON = "/sys/class/hwmon"
PROFILE = "/sys/firmware/acpi/platform_profile"
PROFILE_CONTROL = "platform_profile"
FULL_DUTY = 255
MANUAL = "1"

_SAVED = RUN_FOLDER + "/fans.json"
_FORMAT = 1
# Drivers round a duty to their own steps, and amdgpu reports what the fan has reached so far.
_DUTY_TOLERANCE = 16
_SECONDS_TO_SPIN_UP = 5


def read_value(path: str) -> str | None:
    with suppress(OSError), open(path, errors="replace") as file:
        return file.read(500).strip()
    return None


def write_value(path: str, value: str) -> None:
    try:
        with open(os.open(path, os.O_WRONLY | os.O_TRUNC), "w") as file:
            file.write(value + "\n")
    except OSError as error:
        raise PoolError(f"{path} did not take {value}: {error.strerror}") from error


def controls() -> list[str]:
    """Such as `hwmon2/pwm1`. One without a mode could not be handed back to its chip, and is left out."""
    duties = (path[: -len("_enable")] for path in sorted(glob.glob(HWMON + "/hwmon*/pwm*_enable")))
    return [os.path.relpath(path, HWMON) for path in duties if _is_settable(path) and _is_settable(path + "_enable")]


def saved() -> dict[str, dict[str, str]]:
    """By control, what it had before it was first set in this boot."""
    try:
        with open(_SAVED) as file:
            content = json.load(file)
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise PoolError(f"{_SAVED} is damaged; a reboot clears it and resets the fans") from error
    if content["format"] > _FORMAT:
        raise PoolError(f"{_SAVED} was written by a newer gpupool; upgrade this one")
    return dict(content["controls"]) if content["boot"] == kernel_boot() else {}


def set_controls(values: dict[str, str]) -> None:
    """A duty for a pwm, a name for the profile. If one does not take its value, all are as before this call."""
    with _locked():
        kept, before = saved(), {name: _state(name) for name in values}
        _save({**before, **kept})
        try:
            for name, value in values.items():
                _set(name, value)
        except PoolError:
            stuck = _restore(before)
            _save({**{name: before[name] for name in stuck}, **kept})
            raise


def reset(names: list[str]) -> None:
    with _locked():
        kept = saved()
        stuck = _restore({name: kept[name] for name in names if name in kept})
        _save({name: state for name, state in kept.items() if name in stuck or name not in names})
    if stuck:
        raise PoolError("; ".join(stuck.values()))


def reaches(duty: int, wanted: int) -> bool:
    return duty >= wanted - _DUTY_TOLERANCE


def _set(name: str, value: str) -> None:
    if name == PROFILE_CONTROL:
        write_value(PROFILE, value)
        if read_value(PROFILE) != value:
            raise PoolError(f"the firmware did not keep the profile {value}")
        return
    write_value(f"{HWMON}/{name}_enable", MANUAL)
    write_value(f"{HWMON}/{name}", value)
    deadline = time.monotonic() + _SECONDS_TO_SPIN_UP
    while (now := _state(name))["mode"] != MANUAL or not reaches(int(now["value"]), int(value)):
        if time.monotonic() > deadline:
            raise PoolError(f"{name} did not keep the speed; its firmware may be in charge")
        time.sleep(0.2)


def _state(name: str) -> dict[str, str]:
    paths = {"value": f"{HWMON}/{name}", "mode": f"{HWMON}/{name}_enable"}
    state = {key: read_value(path) for key, path in ({"value": PROFILE} if name == PROFILE_CONTROL else paths).items()}
    if not all(state.values()):
        raise PoolError(f"{name} cannot be read, so it could not be put back")
    return {key: str(value) for key, value in state.items()}


def _restore(states: dict[str, dict[str, str]]) -> dict[str, str]:
    """Returns why, for each that could not be put back. Such a fan is left at full speed, if it takes that."""
    stuck = {}
    for name, state in states.items():
        try:
            if name == PROFILE_CONTROL:
                write_value(PROFILE, state["value"])
                continue
            write_value(f"{HWMON}/{name}_enable", state["mode"])
            if state["mode"] == MANUAL:  # In the other modes the duty is the chip's, and a write may take it over.
                write_value(f"{HWMON}/{name}", state["value"])
        except PoolError as error:
            stuck[name] = str(error)
            if name != PROFILE_CONTROL:
                with suppress(PoolError):  # Nothing may be regulating it now.
                    write_value(f"{HWMON}/{name}", str(FULL_DUTY))
    return stuck


def _save(states: dict[str, dict[str, str]]) -> None:
    replace_file(_SAVED, json.dumps({"format": _FORMAT, "boot": kernel_boot(), "controls": states}).encode())
    os.chmod(_SAVED, 0o644)


def _is_settable(path: str) -> bool:
    """By root, whoever asks."""
    return os.path.exists(path) and bool(os.stat(path).st_mode & stat.S_IWUSR)


@contextmanager
def _locked() -> Iterator[None]:
    os.umask(0o022)
    os.makedirs(RUN_FOLDER, exist_ok=True)
    with open(os.open(RUN_FOLDER + "/fans.lock", os.O_WRONLY | os.O_CREAT, 0o600), "w") as lock:
        if not wait_for_lock(lock.fileno(), 20):
            raise Busy("someone else is setting its fans")
        yield
