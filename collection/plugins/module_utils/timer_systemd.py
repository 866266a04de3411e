"""A service and a timer of the account's own systemd."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from .errors import PoolError

NAME = "systemd"

# A timer never starts a service that is still running, so the service ends at once and leaves the tick behind.
_SERVICE = """[Unit]
Description=One pass over gpupool's timers

[Service]
Type=oneshot
KillMode=process
ExecStart=/bin/sh -c '/bin/sh "$$0" &' "{launcher}"
"""
_TIMER = """[Unit]
Description=Run gpupool tick every {minutes} min

[Timer]
OnCalendar=*:0/{minutes}
AccuracySec=5s

[Install]
WantedBy=timers.target
"""


def obstacle() -> str | None:
    if not shutil.which("systemctl"):
        return "there is no systemctl program"
    done = _systemctl("show-environment")
    return f"the account's systemd does not answer ({done.stderr.strip()})" if done.returncode else None


def doubt() -> str | None:
    with suppress(OSError):
        asked = subprocess.run(
            ["loginctl", "show-user", str(os.geteuid()), "-p", "Linger"], capture_output=True, check=False
        )
        if b"Linger=yes" in asked.stdout:
            return None
    return "a user timer stops when the account logs out; keep it running with: loginctl enable-linger"


def wanted(name: str, launcher: str, minutes: int) -> dict[str, str]:
    service, timer = _units(name)
    escaped = launcher.replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return {str(service): _SERVICE.format(launcher=escaped), str(timer): _TIMER.format(minutes=minutes)}


def present(name: str) -> dict[str, str]:
    return {str(unit): os.fsdecode(unit.read_bytes()) for unit in _units(name) if unit.exists()}


def is_active(name: str) -> bool:
    return all(_systemctl(question, f"{name}.timer").returncode == 0 for question in ("is-enabled", "is-active"))


def apply(name: str, entries: dict[str, str]) -> None:
    timer = _units(name)[1]
    if entries:
        timer.parent.mkdir(parents=True, exist_ok=True)
        for path, text in entries.items():
            Path(path).write_bytes(os.fsencode(text))
        _require(["daemon-reload"], ["enable", timer.name], ["restart", timer.name])
        return
    answers = obstacle() is None
    if answers and timer.exists():
        _require(["disable", "--now", timer.name])
    for unit in (*_units(name), timer.parent / "timers.target.wants" / timer.name):
        unit.unlink(missing_ok=True)
    if answers:
        _require(["daemon-reload"])


def _units(name: str) -> list[Path]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    return [folder / f"{name}.service", folder / f"{name}.timer"]


def _require(*commands: list[str]) -> None:
    for words in commands:
        done = _systemctl(*words)
        if done.returncode:
            raise PoolError(f"systemctl --user {' '.join(words)} failed: {done.stderr.strip()}")


def _systemctl(*words: str) -> subprocess.CompletedProcess[str]:
    # sudo and some ssh logins leave this unset although the account's systemd runs.
    variables = {"XDG_RUNTIME_DIR": f"/run/user/{os.geteuid()}", **os.environ}
    return subprocess.run(
        ["systemctl", "--user", *words], capture_output=True, errors="replace", env=variables, check=False
    )
