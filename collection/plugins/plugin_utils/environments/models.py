"""What callers ask of an environment, and what they get back."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel


@dataclass(frozen=True)
class Site:
    """Where a login keeps its Python things on a host. Both paths are absolute."""

    python: str
    data_root: str
    profile: Literal["rented", "shared"]
    # Name -> URL.
    pypi_mirrors: dict[str, str] = field(default_factory=dict)
    conda_mirrors: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class EnvironmentRequest:
    """Checked by `read_request`, which raises `BadInput`."""

    packages: list[str] = field(default_factory=list)
    requirements: list[Path] = field(default_factory=list)  # on the controller: requirements.txt or pyproject.toml
    extras: list[str] = field(default_factory=list)  # of the pyproject
    conda_packages: list[str] = field(default_factory=list)
    name: str | None = None
    installer: Literal["auto", "pip", "uv"] = "auto"
    on_conflict: Literal["fail", "replace", "isolate"] = "fail"
    source_dir: str | None = None  # the synced source on the host, against which local paths resolve
    source_root: Path | None = None  # the controller folder that `source_dir` mirrors
    copied_from: Path | None = None  # where `source_root` is a copy: the folder that absolute paths name


class Versions(BaseModel):
    python: str
    torch: str | None = None
    cuda: str | None = None  # that torch was built for
    driver: str | None = None
    driver_cuda: str | None = None  # the newest that the driver fully supports


class Environment(BaseModel):
    changed: bool
    name: str  # "main" for the login's main Python, "default" for the user-level environment, or a named one
    python: str
    prefix: str
    bin: list[str]  # to put first on a job's PATH
    variables: dict[str, str]
    use_lock: str | None  # a job holds a shared flock on this file, which keeps packages from being replaced
    missing: list[str] = []
    installed: list[str] = []
    replaced: list[str] = []
    routes: dict[str, str] = {}  # by which route "pypi" and "conda" packages came
    versions: Versions
    warnings: list[str] = []
