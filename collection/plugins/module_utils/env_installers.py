"""Chooses between pip and uv, and gives the command that runs one on a Python."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from .env_layout import MAIN, Layout
from .env_python import Interpreter, describe, metadata_paths, name_of, read_distributions
from .env_tools import Bench, tail
from .errors import PoolError
from .programs import find_program

# The first with all of --dry-run, --report and --python.
_USABLE_PIP = (22, 3)


def choose(layout: Layout, wanted: str) -> str:
    """pip comes first, because a provider's mirror is set in pip's configuration, which uv does not read."""
    own_pip = _pip_release(layout.interpreter()["path"]) or _pip_release(layout.main["path"])
    has_pip = bool(own_pip or _bundled_pip(layout.main))
    if wanted != "uv" and has_pip:
        return "pip"
    if wanted != "pip" and find_uv(layout):
        return "uv"
    absent = {"auto": "neither pip nor uv is", "pip": "pip is not", "uv": "uv is not"}[wanted]
    get_pip = "Leave out --installer uv" if has_pip else "Install pip (python3-pip on Debian and Ubuntu)"
    raise PoolError(
        f"{absent} installed for {layout.main_python}. {get_pip}, "
        "or copy the uv program to ~/.local/bin, which needs no root; --installer auto takes either"
    )


def uv_command(bench: Bench, layout: Layout, python: str, options: list[str]) -> list[str]:
    command = [str(find_uv(layout)), "pip", "install", "--python", python, "--no-progress"]
    # In a requirements file, uv ignores these or ranks them below the host's variables.
    for option, __, value in (line.partition(" ") for line in options):
        if option == "--pre":
            command += ["--prerelease", "allow"]
        elif option == "--trusted-host":
            command += ["--allow-insecure-host", value]
        elif option == "--require-hashes":
            command.append(option)
        elif option == "--index-url":
            for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
                bench.variables.pop(variable, None)
    if _externally_managed(layout):
        bench.variables["UV_BREAK_SYSTEM_PACKAGES"] = "1"
    return command


def pip_command(bench: Bench, layout: Layout, python: str, options: list[str], check: bool) -> list[str]:
    bench.variables.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_INPUT="1", PIP_PROGRESS_BAR="off")
    if layout.name != MAIN:
        bench.variables["PIP_USER"] = "0"  # `user = true` in the user's configuration would leave the venv
    if _externally_managed(layout):
        # --break-system-packages, in the form that a pip too old to know it ignores.
        bench.variables["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
    if _pip_release(describe(python)["path"]) >= _USABLE_PIP:
        return [python, "-m", "pip", "install"]
    if _pip_release(layout.main["path"]) >= _USABLE_PIP:
        return [layout.main_python, "-m", "pip", "--python", python, "install"]
    wheel = _bundled_pip(layout.main)
    if wheel and _release(wheel.name) >= _USABLE_PIP:
        return [python, str(wheel / "pip"), "install"]
    return [python, str(_private_pip(bench, layout, options, check) / "pip"), "install"]


def any_pip(layout: Layout) -> list[str]:
    """The main Python's own, however old."""
    own = ["-m", "pip"] if _pip_release(layout.main["path"]) else [f"{_bundled_pip(layout.main)}/pip"]
    return [layout.main_python, *own]


def _private_pip(bench: Bench, layout: Layout, options: list[str], check: bool) -> Path:
    """An old pip cannot resolve without installing, but it can fetch a new one for gpupool's own use."""
    kept, fetched = layout.root / ".pip", bench.folder / "new-pip"
    if kept.exists():
        return kept
    wanted = "pip>={}.{}".format(*_USABLE_PIP)
    sources = [line for line in options if re.match(r"--(\S*index|find-links|trusted-host)", line)]
    command = [*any_pip(layout), "install", "--target", str(fetched), "-r"]
    succeeded, output = bench.run([*command, bench.write("new-pip.txt", [*sources, wanted])])
    if not succeeded and sources:  # The request's index need not carry pip.
        succeeded, output = bench.run([*command, bench.write("new-pip.txt", [wanted])])
    if not succeeded:
        raise PoolError(
            f"its pip is too old to resolve before it installs, and fetching {wanted} failed. Upgrade it with "
            f"`{layout.main_python} -m pip install --upgrade pip`, or use --installer uv.\n{tail(output)}"
        )
    if check:
        return fetched
    layout.root.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # Another install may have been quicker.
        fetched.rename(kept)
    return kept if kept.exists() else fetched


def _externally_managed(layout: Layout) -> bool:
    main = layout.main
    return layout.name == MAIN and not main["venv"] and Path(main["stdlib"], "EXTERNALLY-MANAGED").exists()


def find_uv(layout: Layout) -> str | None:
    home = Path.home()
    folders = [os.path.dirname(layout.main_python), *layout.main["scripts"], home / ".local/bin", home / ".cargo/bin"]
    return find_program(["uv"], [*folders, "/usr/local/bin", "/opt/homebrew/bin"])


def _release(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", text)[:2])


def _pip_release(path: list[str]) -> tuple[int, ...]:
    found = read_distributions(metadata for metadata in metadata_paths(path) if name_of(metadata) == "pip")
    return _release(found[0]["version"]) if found else ()


def _bundled_pip(interpreter: Interpreter) -> Path | None:
    """pip runs straight from the wheel that ensurepip would install."""
    folders = [Path(interpreter["stdlib"], "ensurepip", "_bundled")]
    if interpreter["stdlib"].startswith("/usr/lib"):
        folders.append(Path("/usr/share/python-wheels"))
    wheels = [wheel for folder in folders for wheel in folder.glob("pip-*.whl")]
    return max(wheels, key=lambda wheel: _release(wheel.name), default=None)
