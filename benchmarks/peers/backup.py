"""A whole `gpupool backup create` to the controller, beside rsync and a check of SHA-256 at both ends."""

import os
import random
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.lab import Lab, scratch_folder
from tests.user import User

from .rows import Contender, Row, in_turns

MOST_ROUNDS = 3
WORKSPACE = "work_20260101_000000"


def write_checkpoints(output, count=4, megabytes=500):
    output.mkdir(parents=True)
    for number in range(count):
        with open(output / f"step-{number}.ckpt", "wb") as file:
            file.writelines(os.urandom(1_000_000) for _ in range(megabytes))


def write_samples(output, count=50_000):
    chance = random.Random(0)
    for number in range(count):
        folder = output / f"shard-{number // 500:03}"
        if number % 500 == 0:
            folder.mkdir(parents=True)
        (folder / f"sample-{number:05}.bin").write_bytes(chance.randbytes(chance.randrange(1000, 8000)))


def same_files(original, copy):
    subprocess.run(["diff", "--recursive", "--brief", original, copy], check=True)


def contenders(user, host, data_root, copies):
    output = data_root / "projects" / WORKSPACE / "output"
    context = user.context()
    ssh = context.host(context.server(host.name)).carrier.batch_command()

    def start_afresh():
        """Without a copy to build on, hashes kept from the last round, or another's data waiting to be written."""
        for folder in (copies, data_root / ".gpupool"):
            shutil.rmtree(folder, ignore_errors=True)
        copies.mkdir()
        os.sync()

    def back_up():
        return user.json("backup", "create", "--server", host.name, "--workspace", WORKSPACE, "--to", copies)

    def check_backup(backup):
        assert (backup["status"], backup["sent_bytes"]) == ("complete", backup["size_bytes"]), backup
        same_files(output, Path(backup["location"], "output"))

    def copy_and_check():
        """Both ends hash at once, with OpenSSL, which is quicker than `sha256sum`."""
        address = f"{host.user}@127.0.0.1"
        user.execute("rsync", "-a", "-e", shlex.join(ssh), f"{address}:{output}/", copies)
        sums = "find . -type f -exec openssl sha256 {} + | sort"
        there = shlex.join([*ssh, address, f"cd {output} && {sums}"])
        user.execute("bash", "-c", f"cd {copies} && cmp <({there}) <({sums})")

    return [
        Contender(back_up, check_backup, start_afresh),
        Contender(copy_and_check, lambda _: same_files(output, copies), start_afresh),
    ]


def row(work, write, rounds):
    # /tmp may be in RAM.
    with scratch_folder() as folder, Lab(folder) as lab, tempfile.TemporaryDirectory(dir="/var/tmp") as disk:
        data_root, copies = Path(disk, "host"), Path(disk, "copies")
        write(data_root / "projects" / WORKSPACE / "output")
        host, user = lab.host("one", gpus=0), User(folder / "ada")
        user.enrol(host, "--data-root", data_root)
        time.sleep(1)  # A backup waits this long for a file that has just been written.
        ours, theirs = in_turns(contenders(user, host, data_root, copies), rounds)
    return Row(f"{work} ({rounds} rounds)", ours, "`rsync -a` and a hash check", theirs, 1.5)


def rows(rounds):
    works = {"Backup of 2 GB": write_checkpoints, "Backup of 50,000 small files": write_samples}
    return [row(work, write, min(rounds, MOST_ROUNDS)) for work, write in works.items()]
