"""Holding one job to its limits: in a systemd scope, or in a cgroup of its own. Its supervisor stays outside."""

from __future__ import annotations

import glob
import os
import shutil
import subprocess
import time
from contextlib import suppress
from typing import Any

from .job_setup import Begun
from .kernel import has_systemd, kernel_text, oom_kills, stat_fields
from .limit_cgroups import Tree, advisory, make, put, read_back, refusal, set_amount, spelled, trees
from .limit_job_place import hindrance, parent_for

_PREFIX = "gpupool-job-"
_SYSTEMD_SECONDS = 10
# torchrun gives its other workers 30 s after one has died.
_SECONDS_TO_FAIL = 60
_KILLED = 137


class Confinement:
    """Made before the job starts. What cannot be enforced becomes advisory, and the job runs all the same."""

    def __init__(self, begun: Begun) -> None:
        job = begun.job
        self._amounts: dict[str, Any] = job["limits"]
        self._name = f"{_PREFIX}{job['id']}-{os.getpid()}"
        self._trees = trees()
        self._devices: dict[str, Any] = {}
        self._folders: dict[str, str] = {}
        self._kills = self._kills_around = 0
        self._killed_at: float | None = None
        self._was_at_limit = False
        # A short job has left /proc before anyone can look, so it says which cgroups the kernel let it into.
        self._entries, self._report_entry = os.pipe()
        self.verdicts: dict[str, dict[str, Any]] = {}
        # What goes before the job's command.
        self.prefix: list[str] = []
        for resource in self._amounts:
            try:
                found = self._hindrance(resource)
            except OSError as error:
                found = advisory(refusal(error))
            if found:
                self.verdicts[resource] = found
        wanted = {resource: amount for resource, amount in self._amounts.items() if resource not in self.verdicts}
        if wanted and has_systemd():
            self._ask_systemd(begun, wanted)
        else:
            for resource, amount in wanted.items():
                try:
                    self._make(resource, self._trees[resource], amount)
                except OSError as error:
                    self.verdicts[resource] = advisory(refusal(error))

    def enter(self) -> None:
        """In the job's first process, before its program."""
        for resource, folder in self._folders.items():
            with suppress(OSError):
                put(folder, "cgroup.procs", 0)
                os.write(self._report_entry, f"{resource} ".encode())

    def confirm(self, pid: int) -> dict[str, dict[str, Any]]:
        """By resource, what the kernel says now that the job has started."""
        os.close(self._report_entry)
        with open(self._entries, encoding="ascii") as entries:
            entered = entries.read().split()
        for resource in self._amounts.keys() - self.verdicts.keys():
            tree, amount = self._trees[resource], self._amounts[resource]
            by = "systemd" if self.prefix else f"cgroup v{tree.version}"
            folder = self._scope_of(tree, pid) if self.prefix else resource in entered and self._folders[resource]
            if not folder:
                why = f"systemd gave it no {tree.controller} cgroup" if self.prefix else "it could not enter its cgroup"
                is_late = self.prefix and _has_ended(pid)
                self.verdicts[resource] = advisory("it ended before this was read back" if is_late else why)
                continue
            self._folders[resource] = folder
            if resource == "cards":
                from .limit_devices import try_devices

                self.verdicts[resource] = try_devices(folder, self._devices, amount, by)
            else:
                self.verdicts[resource] = read_back(tree, folder, amount, by)
            if resource == "ram" and self.prefix:
                self._kills_around = oom_kills(f"{os.path.dirname(folder)}/memory.events")
        return self.verdicts

    def check(self) -> None:
        if folder := self._folders.get("ram"):
            is_v1 = self._trees["ram"].version == 1
            kills = oom_kills(f"{folder}/{'memory.oom_control' if is_v1 else 'memory.events'}")
            if kills > self._kills:
                self._kills, self._killed_at = kills, time.monotonic()
                peak = int(kernel_text(f"{folder}/memory.max_usage_in_bytes") or 0)
                is_full = peak >= self._amounts["ram"] * 0.98
                self._was_at_limit = is_full if is_v1 else "\noom 0\n" not in kernel_text(f"{folder}/memory.events")

    def verdict(self, exit_code: int) -> dict[str, str]:
        """The `cause` and `reason` of a job that failed for lack of memory. This counter is the job's alone."""
        self.check()
        if not (folder := self._folders.get("ram")):
            return {}
        limit = f"its limit of {spelled(self._trees['ram'], self._amounts['ram'])} of RAM"
        if self._killed_at is not None and time.monotonic() - self._killed_at <= _SECONDS_TO_FAIL:
            reason = f"it was stopped by {limit}"
            if not self._was_at_limit:
                reason = f"it was killed below {limit}, when its user's limit or the host's RAM ran out"
            return {"cause": "out_of_memory", "reason": reason}
        # systemd removes a scope, with its counter, as soon as it is empty.
        is_gone = self.prefix and exit_code == _KILLED and not os.path.isdir(folder)
        if is_gone and oom_kills(f"{os.path.dirname(folder)}/memory.events") > self._kills_around:
            return {"cause": "out_of_memory", "reason": f"it was probably stopped by {limit}"}
        return {}

    def close(self) -> None:
        """What the job left running stays limited, and a later job removes that cgroup."""
        deadline = time.monotonic() + 0.5
        for folder in set() if self.prefix else set(self._folders.values()):
            while os.path.isdir(folder):
                try:
                    os.rmdir(folder)
                except OSError:  # A process that was killed takes a moment to leave.
                    if time.monotonic() > deadline:
                        break
                    time.sleep(0.02)

    def _hindrance(self, resource: str) -> dict[str, Any] | None:
        if (found := hindrance(self._trees, resource)) or resource != "cards":
            return found
        from .limit_devices import find_devices, unknown_devices

        self._devices = find_devices()
        return unknown_devices(self._devices, self._amounts[resource])

    def _make(self, resource: str, tree: Tree, amount: Any) -> None:
        parent = parent_for(tree)
        for left in glob.glob(f"{glob.escape(parent)}/{_PREFIX}*"):
            if not os.path.exists(f"/proc/{left.rpartition('-')[2]}"):
                with suppress(OSError):
                    os.rmdir(left)
        folder = f"{parent}/{self._name}"
        make(tree, folder)
        self._folders[resource] = folder
        if resource == "cards":
            from .limit_devices import allow_only

            allow_only(folder, self._devices, amount)
        else:
            with suppress(OSError):  # Version 1 refuses more CPU than the cgroup above has. Reading back tells.
                set_amount(tree, folder, amount)

    def _ask_systemd(self, begun: Begun, wanted: dict[str, Any]) -> None:
        from .limit_slices import properties

        program = begun.job["command"][0]
        found = shutil.which(
            os.path.join(begun.cwd, program) if "/" in program else program, path=begun.variables["PATH"]
        )
        if not found:  # It fails to start, and says why, as any job does.
            return
        words = [shutil.which("systemd-run") or "systemd-run", *(["--user"] if os.geteuid() else [])]
        words += [
            "--scope",
            "--quiet",
            "--collect",
            *(f"--property={each}" for each in properties(wanted, self._devices)),
        ]
        # Before 254 there is no such option, and nothing is expanded.
        for option in (["--expand-environment=no"], []):
            try:
                trial = [*words, *option, "--", "/bin/sh", "-c", ":"]
                done = subprocess.run(
                    trial, input=b"", capture_output=True, env=begun.variables, timeout=_SYSTEMD_SECONDS, check=False
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                complaint = type(error).__name__
                break
            if not done.returncode:
                self.prefix = [*words, *option, f"--unit={self._name}.scope", "--"]
                return
            complaint = done.stderr.decode(errors="replace").strip()[:200]
        self.verdicts.update(dict.fromkeys(wanted, advisory(f"systemd-run could not make a scope ({complaint})")))

    def _scope_of(self, tree: Tree, pid: int) -> str | None:
        """systemd-run becomes the job once the scope is ready."""
        deadline = time.monotonic() + _SYSTEMD_SECONDS
        while self._name in kernel_text(f"/proc/{pid}/cmdline") and time.monotonic() < deadline:
            time.sleep(0.005)
        folder = tree.folder_of(pid)
        return folder if folder and folder.endswith(f"{self._name}.scope") else None


def _has_ended(pid: int) -> bool:
    """Or is ending, by when the kernel no longer shows its cgroup."""
    fields = stat_fields(pid)
    return not fields or bool(int(fields[6]) & 4)
