"""What a version says of a stored memory through its public commands, with no host to ask."""

import hashlib
import json
import os

QUESTIONS = [
    "server list",
    "dataset list",
    "note list",
    "pitfall list",
    "job list",
    "queue list",
    "quota list",
    "backup list",
    "backup target list",
    "mirror list",
    "proxy list",
    "alert list",
    "audit list",
    "audit verify",
]
# Wording may improve, and the rest depends on the machine that asks.
NOT_STORED = {"reason", "warnings", "usable", "usable_here"}


def answer(user, question):
    """`ssh` is a stand-in that fails, so nothing is sent to the ports that the stored servers once had."""
    ssh = user.home / "no-hosts" / "ssh"
    ssh.parent.mkdir(exist_ok=True)
    ssh.write_text("#!/bin/sh\nexit 255\n")
    ssh.chmod(0o755)
    printed = user.gpupool(*question.split(), "--json", env={"PATH": f"{ssh.parent}:{user.env['PATH']}"}).stdout
    return json.loads(printed, object_hook=lambda row: {key: row[key] for key in row if key not in NOT_STORED})


def files_in(folder):
    def describe(path):
        if path.is_symlink():
            return {"link": os.readlink(path)}
        return {
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "executable": bool(path.stat().st_mode & 0o100),
        }

    paths = sorted(path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(folder)): describe(path) for path in paths}
