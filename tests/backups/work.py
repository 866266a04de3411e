"""Workspaces to save, and drives to save them to."""

import hashlib
import os
import random
import subprocess
from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.prepare import prepare_workspace
from tests.lab.ports import free_port, listens
from tests.user import eventually

ODD_NAMES = ("empty", "-rf", "a b\n'$(x)'*", "模型：１／２", os.fsdecode(b"\xff"), "n" * 255, "#x;{{ y }}")
PASSWORD = "drive-secret-4711"


def content_of(folder):
    """Everything that a restore must bring back, read without the product's code."""
    found = {}
    for path in Path(folder).rglob("*"):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file() and not name.startswith(".gpupool/"):
            found[name] = hashlib.sha256(path.read_bytes()).hexdigest(), os.access(path, os.X_OK)
        elif path.is_dir() and not any(path.iterdir()):
            found[name] = "an empty folder"
    return found


def settle(folder):
    """As if written a while ago, which spares the wait for a file to prove quiet."""
    for path in Path(folder).rglob("*"):
        time = path.lstat().st_mtime - 60
        os.utime(path, (time, time), follow_symlinks=False)


def workspace_on(user, server="one", name="w", megabytes=9, odd=True):
    workspace = Path(prepare_workspace(user.context(), server, name).path)
    output = workspace / "output"
    (output / "deep/er").mkdir(parents=True)
    (output / "deep/er/model.bin").write_bytes(random.Random(name).randbytes(megabytes << 20))
    (output / "metadata.json").write_text("{}")
    (workspace / "logs" / "train.log").write_text("line\n")
    (workspace / "src" / "config.yaml").write_text("lr: 0.1\n")
    if odd:
        for each in ODD_NAMES:
            (output / each).write_text("" if each == "empty" else "content")
        (output / "-rf").chmod(0o755)
        (output / "latest").symlink_to("deep/er")
        (output / "outside").symlink_to("/etc/passwd")
        (output / "nothing yet").mkdir()
        os.mkfifo(output / "pipe")
        (workspace / "manifest.json").write_text("the user's own")
    settle(workspace)
    return workspace


def dataset_on(user, host, name, *flags):
    """Laid out as the Hugging Face cache does it: links to files elsewhere. Returns what it holds."""
    blobs, snapshot = host.home / f"{name}-blobs", host.home / name
    blobs.mkdir()
    snapshot.mkdir()
    for file in ("manifest.json", "train.bin"):
        (blobs / file).write_bytes(random.Random(name + file).randbytes(50_000))
        (snapshot / file).symlink_to(f"../{blobs.name}/{file}")
    settle(blobs)
    user.json("dataset", "add", host.name, name, snapshot, *flags)
    return content_of(blobs)


class Drive:
    """A real rclone server on loopback. WebDAV offers no hashes, and SFTP offers MD5."""

    def __init__(self, folder, protocol="webdav", launcher=(), options=()):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.port = free_port()
        serve = ["rclone", "serve", protocol, folder, f"--addr=127.0.0.1:{self.port}", "--dir-cache-time=0", *options]
        variables = {
            "HOME": str(folder.parent),
            "PATH": os.environ["PATH"],
            "RCLONE_USER": "u",
            "RCLONE_PASS": PASSWORD,
        }
        self.process = subprocess.Popen([*launcher, *serve], env=variables, stderr=subprocess.DEVNULL)
        eventually(lambda: listens(self.port))
        self.obscured = subprocess.check_output(["rclone", "obscure", PASSWORD], text=True).strip()
        where = (
            f"url = http://127.0.0.1:{self.port}" if protocol == "webdav" else f"host = 127.0.0.1\nport = {self.port}"
        )
        self._config = f"[my-drive]\ntype = {protocol}\n{where}\nuser = u\npass = {self.obscured}\n"

    def set_up_for(self, *homes):
        for home in homes:
            (home / ".config/rclone").mkdir(parents=True, exist_ok=True)
            (home / ".config/rclone/rclone.conf").write_text(self._config)

    def stop(self):
        self.process.kill()
        self.process.wait()
