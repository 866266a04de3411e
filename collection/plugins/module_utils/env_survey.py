"""Observes an environment in one call, and writes nothing."""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypedDict

from . import probe_nvidia
from .env_journal import damaged, read_journal, revision
from .env_layout import Activation, Layout, Place
from .env_python import Distribution, metadata_paths, name_of, read_distributions
from .locks import try_lock


class CondaPackage(TypedDict):
    name: str
    version: str
    build: str
    depends: list[str]


class Survey(TypedDict):
    activation: Activation
    exists: bool
    isolated: bool
    named: list[str]  # the named environments of this Python
    markers: dict[str, str]
    packages: list[Distribution]
    projects: list[Distribution]  # installed for this source folder alone
    conda: list[CondaPackage]  # in the prefix that conda packages would go to
    conda_inherited: list[CondaPackage]  # in a base that is only read
    conda_holds_python: bool  # whether that prefix is also the Python's
    source_present: bool
    busy: bool  # an install is under way; what it touches is left out of the lists
    interrupted: bool
    damaged: list[str]
    revision: str
    torch: str | None  # the text of torch/version.py
    nvidia_smi: str | None


def survey(place: Place, packages: bool, conda: bool, driver_seconds: float | None) -> Survey:
    """Reads Python and conda packages, and asks the driver, only where told to. Never waits for an install."""
    banner = _start_nvidia_smi() if driver_seconds else None
    layout = Layout(place)
    with ExitStack() as stack:
        had_lock = layout.install_lock.exists()
        busy = had_lock and not try_lock(stack.enter_context(open(layout.install_lock, "rb")).fileno(), shared=True)
        journal = read_journal(layout)
        interpreter = layout.interpreter()
        state = revision(layout, interpreter) if packages or conda else ""
        paths = metadata_paths(interpreter["path"]) if packages or journal else []
        broken = damaged(layout, paths, journal) if journal and not busy else []
        distributions = read_distributions(path for path in paths if path not in broken)
        records = _conda_packages(layout.conda) if conda and layout.has_conda() else []
        busy = busy or (not had_lock and layout.install_lock.exists())
        for active in filter(None, [journal, read_journal(layout)] if busy else []):
            distributions = [found for found in distributions if found["name"] not in active["packages"]]
            records = [record for record in records if record["name"] not in active["conda"]]
    base = layout.base_conda if layout.base_conda != layout.conda else None
    projects = read_distributions(metadata_paths([str(layout.projects)])) if layout.projects else []
    return {
        "activation": layout.activation(interpreter, with_projects=bool(projects)),
        "exists": layout.own_python() is not None,
        "isolated": layout.isolated,
        "named": layout.named_environments(),
        "markers": interpreter["markers"],
        "packages": distributions,
        "projects": projects,
        "conda": records,
        "conda_inherited": _conda_packages(base) if conda and base else [],
        "conda_holds_python": layout.conda == layout.base_conda or layout.conda == Path(interpreter["prefix"]),
        "source_present": os.path.isdir(place["source_dir"] or ""),
        "busy": busy,
        "interrupted": journal is not None and not busy,
        "damaged": [name_of(path) for path in broken],
        "revision": state,
        "torch": _torch_version_file(interpreter["path"]),
        "nvidia_smi": _finish_nvidia_smi(banner, driver_seconds) if banner else None,
    }


def _conda_packages(prefix: Path) -> list[CondaPackage]:
    packages = []
    for file in prefix.glob("conda-meta/*.json"):
        with suppress(OSError, KeyError, ValueError):
            record = json.loads(file.read_bytes())
            packages.append(
                CondaPackage(
                    name=record["name"],
                    version=record["version"],
                    build=record["build"],
                    depends=record.get("depends", []),
                )
            )
    return packages


def _torch_version_file(path: list[str]) -> str | None:
    for folder in path:
        with suppress(OSError):
            return Path(folder, "torch", "version.py").read_text(encoding="utf-8", errors="replace")
    return None


def _start_nvidia_smi() -> subprocess.Popen[bytes] | None:
    program = probe_nvidia.find_program()
    if program is None:
        return None
    # It gets none of the connection's streams, which it would hold open if it hung.
    return subprocess.Popen([program], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def _finish_nvidia_smi(process: subprocess.Popen[bytes], seconds: float | None) -> str:
    try:
        return process.communicate(timeout=seconds)[0].decode(errors="replace")[:2000]
    except subprocess.TimeoutExpired:
        process.kill()  # Not waited for: stuck in the driver, it cannot die.
        return f"no answer within {seconds:g} s"
