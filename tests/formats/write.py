"""Stores a small pool's memory, snapshot and backups in a new folder, with what this version answers about them.

    scripts/run-engine-tests --exec python -m tests.formats.write tests/formats/NAME

Those namespaces keep this machine's name and paths out of the files. A folder is never written twice.
"""

import json
import shutil
import sys
from pathlib import Path

from tests.lab import Lab
from tests.user import User, eventually

from .answers import QUESTIONS, answer, files_in

PLACE = Path("/run/pool")
TRAIN = """cd "$GPUPOOL_OUTPUT"
mkdir checkpoints
printf 'weights\\0\\377' > checkpoints/last.pt
ln -s checkpoints/last.pt best.pt
echo '准确率 0.97' > '结果 1.txt'
echo '{}' > ../manifest.json
echo trained
"""
STORY = [
    ["server", "set", "lab1", "--tag", "campus"],
    ["dataset", "add", "box", "labels", "labels"],
    ["note", "set", "lab1", "disks", "/scratch is wiped on Sundays"],
    ["pitfall", "add", "--title", "Workers die in containers", "--severity", "critical",
     "--description", "DataLoader worker is killed by signal: Bus error", "--workaround", "Use num_workers=0."],
    ["pitfall", "add", "--title", "显存不足", "--server", "box",
     "--description", "CUDA out of memory at step 1", "--workaround", "减小 batch size"],
    ["pitfall", "worked", "Workers die in containers"],
    ["backup", "target", "add", "shelf", "--folder", PLACE / "backups", "--default"],
    ["mirror", "add", "campus", "https://mirror.example.edu/simple", "--kind", "pypi", "--tag", "elsewhere"],
    ["path", "add", "lab1", PLACE / "home", PLACE / "lab"],
    ["queue", "set", "urgent", "--priority", "10"],
    ["quota", "set", "--for-agent", "bot", "--max-gpus", "1", "--max-duration", "12h"],
    ["run", "--name", "digits", "--request-id", "digits-1", "--server", "box", "--src", "src", "--", "./train.sh"],
    ["job", "submit", "lab1", "--request-id", "sweep-1", "--", "sh", "-c", "echo diverged >&2; exit 3"],
    ["claim", "lab1", "--task", "debugging"],
    ["release", "debugging"],
    ["claim", "lab1", "--task", "fine-tune"],
    ["tick"],
    ["backup", "create", "--server", "box", "--scope", "evacuation", "--to", "shelf"],
    ["claim", "lab1", "--task", "final", "--start", "2035-01-31T18:00Z", "--for", "12h"],
    ["queue", "set", "urgent", "--hold"],
    ["job", "submit", "--queue", "urgent", "--request-id", "sweep-2", "--", "true"],
    ["alert", "add", "hot", "--when", "gpu_temperature", "--above", "85", "--notify", "json://127.0.0.1:9/hook"],
    ["proxy", "add", "local", "socks5://127.0.0.1:9"],
]  # fmt: skip


def use_a_pool(lab, user):
    user.enrol(lab.host("lab1", gpus=3))
    box = lab.host("box", gpus=1)
    user.enrol(box, "--profile", "rented", "--expires", "2099-01-01T00:00Z", "--hourly-price", "1.5")
    box.run("mkdir labels && printf 'id,label\\n1,cat\\n' > labels/train.csv")
    script = user.home / "src" / "train.sh"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\n{TRAIN}")
    script.chmod(0o755)
    for words in STORY:
        if words == ["tick"]:
            eventually(lambda: user.json("job", "show", "sweep-1")["state"] == "failed")
        user.gpupool(*words)


def main(folder):
    folder.mkdir()
    user = User(PLACE / "home", memory=PLACE / "memory")
    with Lab(PLACE / "lab") as lab:
        use_a_pool(lab, user)
    user.gpupool("memory", "snapshot", folder / "snapshot.json.gz")
    for part in ("memory", "backups"):
        shutil.copytree(PLACE / part, folder / part, symlinks=True)
    restored = {}
    for backup in user.json("backup", "list"):
        user.gpupool("backup", "restore", backup["id"], "--to", PLACE / backup["id"])
        restored[backup["id"]] = files_in(PLACE / backup["id"])
    expected = {"answers": {question: answer(user, question) for question in QUESTIONS}, "restored": restored}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
