"""Resolves and installs conda packages. Both return None when the environment has changed since its survey."""

from __future__ import annotations

import json
import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypedDict

from .env_journal import already_done, install_lock, jobs_kept_out, journaled, revision
from .env_layout import READY, Layout, Place
from .env_route import InstallRoute, follow
from .env_tools import Bench, open_bench, tail
from .errors import PoolError
from .programs import find_program

_USUAL_NAMES = ("miniconda3", "miniforge3", "anaconda3", "mambaforge", "miniconda", "conda", "micromamba")


class Solution(TypedDict):
    error: str | None
    link: list[dict[str, str]]  # each with name, version and build
    unlink: list[dict[str, str]]


def find_conda(layout: Layout) -> str:
    """The main Python's own conda comes first: it reads the channels that its packages came from."""
    prefix, home = Path(layout.main["prefix"]), Path.home()
    bases = [prefix, prefix.parent.parent] if prefix.parent.name == "envs" else [prefix]
    names = ("mamba", "conda", "micromamba")
    candidates = [str(base / "bin" / name) for base in bases if (base / "conda-meta").is_dir() for name in names]
    candidates += [os.environ.get(variable, "") for variable in ("MAMBA_EXE", "CONDA_EXE")]
    # `conda init` and `micromamba shell init` leave the path in a part of these files that only a terminal reaches.
    for start_up in filter(Path.is_file, (home / ".bashrc", home / ".zshrc", home / ".bash_profile")):
        text = start_up.read_text(encoding="utf-8", errors="replace")
        candidates += re.findall(r"""['"](/[^'"\n]*/(?:conda|mamba|micromamba))['"]""", text)
    for candidate in candidates:
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return candidate
    parents = (home, Path(layout.data_root), Path("/opt"), Path("/usr/local"))
    folders = [parent / name / "bin" for parent in parents for name in _USUAL_NAMES]
    found = find_program(names, [*folders, home / ".local/bin", home / "bin", "/usr/local/bin", "/opt/homebrew/bin"])
    if found is None:
        raise PoolError(
            "conda packages were asked for, but no conda, mamba or micromamba was found. "
            "Copy the micromamba program to ~/.local/bin, which needs no root"
        )
    return found


def solve(
    place: Place, seen: str, specs: list[str], frozen: bool, check: bool, route: InstallRoute | None
) -> Solution | None:
    layout = Layout(place)
    with open_bench(layout, check=check) as bench:
        prefix = layout.conda if layout.has_conda() else bench.folder / "conda"
        error, answer = _run(bench, layout, prefix, specs, frozen, ["--dry-run"], route)
    if revision(layout, layout.interpreter()) != seen:
        return None
    link, unlink = (
        [
            {"name": record["name"], "version": record["version"], "build": record.get("build_string", "")}
            for record in answer.get("actions", {}).get(action, [])
        ]
        for action in ("LINK", "UNLINK")
    )
    return {"error": error, "link": link, "unlink": unlink}


def install(
    place: Place,
    seen: str,
    operation: str,
    specs: list[str],
    frozen: bool,
    names: list[str],
    replaced: list[str],
    route: InstallRoute | None,
) -> bool | None:
    layout = Layout(place)
    with ExitStack() as stack:
        locks = [stack.enter_context(install_lock(layout))]
        if already_done(layout, operation):
            return True
        if revision(layout, layout.interpreter()) != seen:
            return None
        locks += stack.enter_context(jobs_kept_out(layout, replaced))
        bench = stack.enter_context(open_bench(layout, locks=locks))
        stack.enter_context(journaled(layout, operation, [], names))
        if not layout.has_conda() and layout.conda.exists():
            shutil.rmtree(layout.conda)
        error, __ = _run(bench, layout, layout.conda, specs, frozen, [], route)
        if error:
            raise PoolError(f"installing conda packages failed:\n{error}")
        if not layout.has_conda():
            (layout.conda / READY).touch()
    return True


def _run(
    bench: Bench,
    layout: Layout,
    prefix: Path,
    specs: list[str],
    frozen: bool,
    flags: list[str],
    route: InstallRoute | None,
) -> tuple[str | None, dict[str, Any]]:
    # Left alone, conda updates itself and its certificates with every install.
    bench.variables.update(
        CONDA_AUTO_UPDATE_CONDA="false",
        CONDA_AGGRESSIVE_UPDATE_PACKAGES="",
        CONDA_NOTIFY_OUTDATED_CONDA="false",
        CONDA_NUMBER_CHANNEL_NOTICES="0",
        CONDA_REGISTER_ENVS="false",
        MAMBA_REGISTER_ENVS="false",
    )
    if "--dry-run" in flags:
        bench.variables["XDG_CACHE_HOME"] = str(bench.folder / "cache")
    follow(bench, route)
    if route and route["channels"]:
        flags = [*flags, "--override-channels", *(f"--channel={channel}" for channel in route["channels"])]
    verb = ["install", *(["--freeze-installed"] if frozen else [])] if layout.has_conda() else ["create"]
    command = [find_conda(layout), *verb, "--prefix", str(prefix), "--yes", "--json", *flags, *specs]
    succeeded, output = bench.run(command)
    start = re.search(r"^\{", output, re.MULTILINE)
    try:
        answer = json.JSONDecoder().raw_decode(output, start.start())[0] if start else None
    except ValueError:
        answer = None
    if succeeded and (answer is not None or "--dry-run" not in flags):
        return None, answer or {}
    answer = answer or {}
    errors = [entry["message"] for entry in answer.get("log_history", []) if entry["level"] in ("error", "critical")]
    return tail(answer.get("message") or "\n".join(errors or answer.get("solver_problems", [])) or output), {}
