"""Applying a lockdown again at boot and each minute, by systemd or cron."""

from __future__ import annotations

import os
import subprocess

from . import timer_cron
from .kernel import has_systemd
from .lockdown_hold import FOLDER
from .lockdown_journal import Entry

APPLY = f"{FOLDER}/apply"
UNLOCK = f"{FOLDER}/unlock"
# A link, so that it shows when the Python of those two is gone.
PYTHON = f"{FOLDER}/python"
_NAME = "gpupool-lockdown"
_UNITS = "/etc/systemd/system"
_TIMER = f"{_UNITS}/{_NAME}.timer"
_CRON = f"/etc/cron.d/{_NAME}"
HEADING = f"# Part of a gpupool lockdown; see {FOLDER}/notice. Root lifts it with: sh {UNLOCK}\n"

_SERVICE_TEXT = f"""{HEADING}[Unit]
Description=Keep the GPUs locked down, while the operator consents
Wants=systemd-udev-settle.service
After=systemd-udev-settle.service
RequiresMountsFor={FOLDER}

[Service]
Type=oneshot
ExecStart=/bin/sh {APPLY}
TimeoutStartSec=60

[Install]
WantedBy=multi-user.target
"""
_TIMER_TEXT = f"""{HEADING}[Unit]
Description=Look for new GPU devices, and for a withdrawn consent to the lockdown

[Timer]
OnCalendar=minutely
AccuracySec=5s

[Install]
WantedBy=timers.target
"""
_CRON_TEXT = f"{HEADING}@reboot root /bin/sh {APPLY}\n* * * * * root /bin/sh {APPLY}\n"


def files() -> dict[str, Entry]:
    wanted = {}
    if os.path.isdir(_UNITS):
        for kind, text, target in (("service", _SERVICE_TEXT, "multi-user"), ("timer", _TIMER_TEXT, "timers")):
            unit = f"{_NAME}.{kind}"
            wanted[f"{_UNITS}/{unit}"] = Entry(text)
            wanted[f"{_UNITS}/{target}.target.wants/{unit}"] = Entry(f"{_UNITS}/{unit}", is_link=True)
    if os.path.isdir(os.path.dirname(_CRON)) and not has_systemd():
        wanted[_CRON] = Entry(_CRON_TEXT)
    return wanted


def scheduler(paths: list[str]) -> str | None:
    """What is seen running that reads one of these files."""
    if _TIMER in paths and has_systemd():
        return "systemd"
    return "cron" if _CRON in paths and timer_cron.doubt() is None else None


def start() -> str | None:
    """Returns what went wrong."""
    return _systemctl("daemon-reload") or _systemctl("start", f"{_NAME}.timer") if os.path.exists(_TIMER) else None


def stop() -> None:
    """Once the files are gone. A systemd that does not answer must not keep a host locked."""
    _systemctl("stop", f"{_NAME}.timer")
    _systemctl("daemon-reload")


def _systemctl(*words: str) -> str | None:
    if not has_systemd():
        return None
    try:
        done = subprocess.run(["systemctl", *words], input=b"", capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return done.stderr.decode(errors="replace").strip() or "systemctl failed" if done.returncode else None
