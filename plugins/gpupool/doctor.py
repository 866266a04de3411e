"""Checks on the controller, the memory and the servers. A finding says what to do about it."""

from __future__ import annotations

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ansible_collections.gpupool.core.plugins.module_utils.errors import PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.local import run_process
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.ssh_files import runtime_folder
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.expiry import expiry_warnings
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Server
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.status.views import ServerStatus

from .playbook import ansible_path, collections_root

_LOW_DISK_GIB = 5


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "error"]
    detail: str


@dataclass(frozen=True)
class Checkup:
    ok: bool
    checks: list[Finding]


def check_up(context: Context) -> Checkup:
    findings = list(examine(context))
    return Checkup(all(finding.status != "error" for finding in findings), findings)


def examine(context: Context) -> Iterator[Finding]:
    yield from _tools()
    yield from _ansible()
    try:
        yield Finding("ssh files", "ok", str(runtime_folder()))
        with context.memory.one_look():
            yield from _memory(context)
            for server in pool_status(context).servers:
                yield from _server(context, server)
    except PoolError as error:
        yield Finding("pool", "error", str(error))


def _tools() -> Iterator[Finding]:
    if not (shutil.which("ssh") and shutil.which("ssh-keygen")):
        yield Finding("ssh", "error", "ssh or ssh-keygen is not on the PATH; install the OpenSSH client")
    else:
        version = run_process(["ssh", "-V"]).stderr.strip()
        number = re.search(r"OpenSSH\D*(\d+)\.(\d+)", version)
        if number and (int(number[1]), int(number[2])) < (8, 4):
            yield Finding("ssh", "warning", f"{version}; password logins need OpenSSH 8.4 or later")
        else:
            yield Finding("ssh", "ok", version)
    if rsync := shutil.which("rsync"):
        yield Finding("rsync", "ok", rsync)
    else:
        yield Finding("rsync", "warning", "not installed; backups work without it, and are faster with it")
    if rclone := shutil.which("rclone"):
        yield Finding("rclone", "ok", rclone)


def _ansible() -> Iterator[Finding]:
    program = shutil.which("ansible-playbook", path=ansible_path())
    if program is None:
        yield Finding("ansible", "error", "ansible-playbook is not installed beside gpupool; reinstall gpupool")
        return
    try:
        output = run_process([program, "--version"], timeout=60)
    except subprocess.TimeoutExpired:
        yield Finding("ansible", "error", f"{program} --version did not finish within a minute")
        return
    if output.status:
        yield Finding("ansible", "error", f"{program} does not start: {output.stderr.strip()[-400:]}")
        return
    yield Finding("ansible", "ok", output.stdout.splitlines()[0])
    on_path = shutil.which("ansible-playbook")
    if on_path and not os.path.samefile(on_path, program):
        yield Finding(
            "ansible", "warning", f"{on_path} comes first on the PATH and may not see the collection; use {program}"
        )
    ours = collections_root() / "ansible_collections/gpupool/core"
    searched = re.search(r"collection location = (.*)", output.stdout)
    for folder in searched[1].split(os.pathsep) if searched else []:
        other = Path(folder, "ansible_collections/gpupool/core")
        if other.is_dir() and not other.samefile(ours):
            yield Finding("collection", "warning", f"in your own playbooks, {other} shadows {ours}; remove one of them")
            return
    yield Finding("collection", "ok", str(ours))


def _memory(context: Context) -> Iterator[Finding]:
    memory = context.memory
    if not memory.exists():
        yield Finding("memory", "warning", f"there is none at {memory.location} yet; `gpupool server add` starts one")
        return
    context.knowledge()
    state = context.state()
    for warning in expiry_warnings(context, state.all(Server)):
        yield Finding("memory", "warning", warning)
    if state.stale:
        yield Finding("memory", "error", " ".join(memory.warnings))
        return
    found = memory.storage.describe()
    folder, mode = found["folder"] + (" (on its host)" if memory.is_remote else ""), found["mode"]
    if not found["writable"]:
        yield Finding("memory", "error", f"this account cannot write {folder}; its owner can share it with a group")
    elif mode & stat.S_ISVTX and mode & stat.S_IWGRP:
        yield Finding("memory", "error", f"members cannot replace each other's files; run: chmod -t {folder}")
    elif mode & stat.S_IWOTH:
        yield Finding("memory", "warning", f"every account can change it; run: chmod -R o-rwx {folder}")
    else:
        access = "shared with its group" if mode & stat.S_IWGRP else "private"
        yield Finding("memory", "ok", f"{memory.location} ({access}, servers: {len(state.all(Server))})")


def _server(context: Context, server: ServerStatus) -> Iterator[Finding]:
    name = f"server {server.name}"
    login = context.find_login(context.server(server.id))
    if login and login.route.key and not os.path.exists(login.route.key):
        yield Finding(
            name, "error", f"its key {login.route.key} is gone; run: gpupool server set {server.name} --ssh ..."
        )
    elif server.error:
        yield Finding(name, "error", server.error)
    else:
        yield Finding(name, "ok", f"GPUs: {len(server.gpus)}, Python {server.python}")
    for gpu in server.gpus:
        if gpu.fault:
            yield Finding(name, "warning", f"GPU {gpu.index}: {gpu.fault}")
    if server.disk_free_gib is not None and server.disk_free_gib < _LOW_DISK_GIB:
        yield Finding(
            name, "warning", f"{server.data_root} has {server.disk_free_gib:.1f} GiB free; consider --data-root"
        )
    if server.server_remaining_minutes == 0:
        yield Finding(
            name, "warning", f"it has expired; run: gpupool server set {server.name} --expires ..., or remove it"
        )
