"""The folder that a team commits and its server checks out."""

from __future__ import annotations

import gzip
import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import COLLECTION

from .playbooks import playbook_of
from .templates import TEMPLATES

Files = dict[str, bytes]

MARK = "Written by gpupool; export again rather than edit."
INVENTORY = "pool.gpupool.yml"
TARBALL = "collections/gpupool-core.tar.gz"


class Export(BaseModel):
    folder: Path
    changed: bool
    written: list[str]
    unchanged: list[str]
    warnings: list[str]


class Text(str):
    """The user's own, which Ansible must not template."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _represent_string(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    tag = "!unsafe" if isinstance(text, Text) and "{" in text else "tag:yaml.org,2002:str"
    return dumper.represent_scalar(tag, str(text), style='"' if "{" in text or "\n" in text else None)


_Dumper.add_multi_representer(str, _represent_string)
_Dumper.add_representer(str, _represent_string)


def as_yaml(document: object, comment: str = "") -> bytes:
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return "".join([*(f"# {line}\n" for line in (MARK, *comment.splitlines())), "---\n", text]).encode()


def requirement_of_ansible() -> str:
    runtime = yaml.safe_load((COLLECTION / "meta" / "runtime.yml").read_bytes())
    return f"ansible-core{runtime['requires_ansible']}"


def shared_files() -> Files:
    """The same for both servers, so one repository can serve both."""
    tarball = build_collection()
    wanted = {"collections": [{"name": TARBALL, "type": "file"}]}
    # A probe is left to the jobs: AWX gives an inventory update no machine credential.
    source = {"plugin": "gpupool.core.pool", "service": True, "probe": False}
    return {
        **{template.playbook: as_yaml(playbook_of(template)) for template in TEMPLATES},
        INVENTORY: as_yaml(source, "The memory is the one in GPUPOOL_MEMORY."),
        TARBALL: tarball,
        # Semaphore installs again only when this file changes.
        "collections/requirements.yml": as_yaml(wanted, f"sha256 {hashlib.sha256(tarball).hexdigest()}"),
    }


def build_collection() -> bytes:
    """The installed collection, so that the roles are those that the surveys were made from."""
    with tempfile.TemporaryDirectory(prefix="gpupool-") as folder:
        # A copy, since ansible-galaxy leaves out the linked folders of a checkout.
        stage = shutil.copytree(COLLECTION, Path(folder, "core"), ignore=shutil.ignore_patterns("__pycache__"))
        done = subprocess.run(
            [sys.executable, "-m", "ansible", "galaxy", "collection", "build", "--output-path", folder, str(stage)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            check=False,
        )
        if done.returncode:
            raise PoolError(f"ansible-galaxy could not pack the collection: {done.stderr.strip()[-500:]}")
        return _without_times(next(Path(folder).glob("*.tar.gz")))


def _without_times(tarball: Path) -> bytes:
    """So that exporting again changes nothing in the team's repository."""
    plain = io.BytesIO()
    with tarfile.open(tarball) as source, tarfile.open(fileobj=plain, mode="w") as copy:
        for member in source:
            member.mtime, member.pax_headers = 0, {}
            copy.addfile(member, source.extractfile(member))
    return gzip.compress(plain.getvalue(), mtime=0)


def write(folder: Path, files: Files, warnings: list[str], force: bool, dry_run: bool) -> Export:
    """The folder may be a repository with the team's own files, which are left alone."""
    try:
        before = {name: (folder / name).read_bytes() for name in files if (folder / name).exists()}
        stale = [name for name, content in files.items() if before.get(name) != content]
        foreign = [name for name in stale if name != TARBALL and MARK.encode() not in before.get(name, MARK.encode())]
        if foreign and not force:
            raise BadInput(f"{folder} has its own {', '.join(foreign)}; move that away, or replace it with --force")
        for name in [] if dry_run else stale:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files[name])
    except OSError as error:
        raise BadInput(f"cannot write the project to {folder}: {error.filename}: {error.strerror}") from error
    unchanged = [name for name in files if name not in stale]
    return Export(folder=folder.absolute(), changed=bool(stale), written=stale, unchanged=unchanged, warnings=warnings)
