"""What a Python says about itself, and which packages it can see. No package is imported."""

from __future__ import annotations

import csv
import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterable, TypedDict
from urllib.parse import unquote, urlsplit

from .errors import PoolError

_DESCRIBE = """
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import json, os, platform, site, sysconfig
version = sys.implementation.version
release = "" if version.releaselevel == "final" else version.releaselevel[0] + str(version.serial)
venv = sys.prefix != sys.base_prefix
user = bool(site.ENABLE_USER_SITE)
print("\\n" + json.dumps({
    "prefix": sys.prefix,
    "venv": venv,
    "path": sys.path,
    "sites": [site.getusersitepackages()] * user + site.getsitepackages(),
    "scripts": [sysconfig.get_path("scripts")]
        + [site.getuserbase() + "/bin"] * (user and os.path.isdir(site.getusersitepackages())),
    "stdlib": sysconfig.get_path("stdlib"),
    "abi": "%s %s" % (sysconfig.get_config_var("SOABI"), platform.libc_ver()),
    "markers": {
        "implementation_name": sys.implementation.name,
        "implementation_version": "%d.%d.%d" % version[:3] + release,
        "os_name": os.name,
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": platform.release(),
        "platform_system": platform.system(),
        "platform_version": platform.version(),
        "python_full_version": platform.python_version(),
        "python_version": "%d.%d" % sys.version_info[:2],
        "sys_platform": sys.platform,
    },
}), flush=True)
os._exit(0)
"""


class Interpreter(TypedDict):
    prefix: str
    venv: bool
    path: list[str]
    sites: list[str]
    scripts: list[str]
    stdlib: str
    abi: str
    markers: dict[str, str]


class Distribution(TypedDict):
    name: str
    version: str
    requires: list[str]
    extras: list[str]
    direct_url: dict[str, Any] | None


def describe(python: str) -> Interpreter:
    """Starts it as a job would, so that .pth files, the user's site folder and PYTHONPATH all count."""
    if not os.access(python, os.X_OK):
        raise PoolError(f"there is no Python at {python}; find one with: gpupool server set SERVER --python auto")
    done = subprocess.run(
        [python, "-B", "-c", _DESCRIBE],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise PoolError(f"{python} does not start: {done.stderr.strip()[-1000:]}")
    interpreter: Interpreter = json.loads(done.stdout.splitlines()[-1])
    return interpreter


def normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def metadata_paths(folders: Iterable[str]) -> list[Path]:
    """In import order, so the first of a name is the one that counts."""
    found = []
    for folder in folders:
        with suppress(OSError):
            for entry in sorted(os.listdir(folder)):
                # pip renames what it is about to remove to "~...".
                if entry.endswith((".dist-info", ".egg-info", "EGG-INFO")) and not entry.startswith(("~", ".")):
                    found.append(Path(folder, entry))
    return found


def name_of(metadata: Path) -> str:
    named = metadata.parent if metadata.name == "EGG-INFO" else metadata
    return normalize(re.split(r"-\d", named.stem)[0])


def signature(metadata: Path) -> str:
    """Changes whenever the package is installed again."""
    try:
        return f"{metadata}@{metadata.stat().st_mtime_ns}"
    except OSError:
        return str(metadata)


def read_distributions(paths: Iterable[Path]) -> list[Distribution]:
    found: dict[str, Distribution] = {}
    for path in paths:
        # Metadata that cannot be read belongs to no usable package.
        with suppress(OSError, KeyError, ValueError):
            distribution = _read_distribution(path)
            found.setdefault(distribution["name"], distribution)
    return list(found.values())


def _read_distribution(path: Path) -> Distribution:
    modern = path.suffix == ".dist-info"
    fields: dict[str, list[str]] = {}
    file = path / ("METADATA" if modern else "PKG-INFO") if path.is_dir() else path
    with open(file, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line == "\n":  # The rest is the README.
                break
            key, __, value = line.partition(":")
            fields.setdefault(key.lower(), []).append(value.strip())
    requires = fields.get("requires-dist", [])
    if not modern and not requires and path.is_dir():
        from importlib.metadata import PathDistribution  # Slow to import, and only old packages need it.

        requires = PathDistribution(path).requires or []
    origin = path / "direct_url.json"
    return {
        "name": normalize(fields["name"][0]),
        "version": fields["version"][0],
        "requires": requires,
        "extras": fields.get("provides-extra", []),
        "direct_url": _read_origin(origin) if origin.exists() else None,
    }


def _read_origin(file: Path) -> dict[str, Any]:
    """Of `-e git+...` pip records only the checkout's folder, so the checkout's HEAD is added."""
    origin: dict[str, Any] = json.loads(file.read_bytes())
    if origin.get("dir_info", {}).get("editable"):
        folder = Path(unquote(urlsplit(origin["url"]).path))
        for parent in (folder, *folder.parents):
            with suppress(OSError):
                return {**origin, "head": (parent / ".git/HEAD").read_text().strip()}
    return origin


def recorded_files(metadata: Path) -> set[Path]:
    try:
        with open(metadata / "RECORD", encoding="utf-8", errors="replace", newline="") as record:
            return {Path(os.path.normpath(metadata.parent / row[0])) for row in csv.reader(record) if row}
    except OSError:
        return set()
