"""A real Slurm cluster of one node, on a lab host. Only its GPUs are stand-ins. Needs scripts/run-engine-tests."""

import os
import shlex
import socket
import stat
from contextlib import contextmanager

import psutil

from tests.lab.processes import HOST_MARKER, end_lab_processes, is_alive
from tests.user import eventually

# Slurm lets root do anything, so jobs are submitted by an ordinary account.
ACCOUNT = "ada"
GPU_TYPE = "a100"
# By default a batch job may wait three seconds for the scheduler.
EAGER = ("SchedulerParameters=batch_sched_delay=0,sched_interval=1",)


class SlurmCluster:
    def __init__(self, lab, name="login", settings=EAGER):
        self.folder = lab.folder / f"slurm-{name}"
        self.folder.mkdir()
        self.variables = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        self.host = lab.host(name, gpus=0, env=self.variables, accounts={ACCOUNT: None})
        self._configure(settings)

    def __enter__(self):
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        (self.folder / "munge.key").chmod(0o600)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "log-file": "log", "seed-file": "seed"}
        self.administer("/usr/sbin/munged", "--force", *(f"--{o}={self.folder}/munge.{n}" for o, n in files.items()))
        self.start("slurmctld")
        self.start("slurmd")
        eventually(lambda: self.host.run("sinfo --noheader -p main -o %t", check=False).stdout.strip() == "idle")
        return self

    def __exit__(self, *_):
        end_lab_processes(self.host.folder, HOST_MARKER)

    def enrol(self, user):
        login = ["--ssh", self.host.connect_string_for(ACCOUNT), "--lease-dir", self.host.lease_dir]
        return user.json("server", "add", self.host.name, *login, "--engine", "slurm")

    def administer(self, *argv):
        return self.host.run(shlex.join(map(str, argv))).stdout

    def start(self, daemon, *flags):
        self.administer(f"/usr/sbin/{daemon}", *flags)

    def stop(self, daemon):
        process = psutil.Process(int((self.folder / f"{daemon}.pid").read_text()))
        process.terminate()
        eventually(lambda: not is_alive(process))

    def _configure(self, settings):
        node, folder = socket.gethostname(), self.folder
        for number in range(2):
            os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
        (folder / "gres.conf").write_text(f"Name=gpu Type={GPU_TYPE} File={folder}/gpu[0-1]\n")
        for spool in ("state", "spool"):
            (folder / spool).mkdir()
        lines = [
            "ClusterName=lab",
            f"SlurmctldHost={node}",
            "SlurmUser=root",
            f"AuthInfo=socket={folder}/munge.socket",
            f"StateSaveLocation={folder}/state",
            f"SlurmdSpoolDir={folder}/spool",
            *(f"{daemon}PidFile={folder}/{daemon.lower()}.pid" for daemon in ("Slurmctld", "Slurmd")),
            *(f"{daemon}LogFile={folder}/{daemon.lower()}.log" for daemon in ("Slurmctld", "Slurmd")),
            "ProctrackType=proctrack/linuxproc",
            "TaskPlugin=task/none",
            "MpiDefault=none",
            "MailProg=/bin/true",
            "SelectType=select/cons_tres",
            "SelectTypeParameters=CR_Core_Memory",
            "DefMemPerCPU=100",
            # Newer versions default to priority/multifactor, which without weights ignores nice values.
            "PriorityType=priority/basic",
            "GresTypes=gpu",
            "ReturnToService=1",
            "SlurmdParameters=config_overrides",
            f"NodeName={node} CPUs=8 RealMemory=4000 Gres=gpu:{GPU_TYPE}:2",
            f"PartitionName=main Nodes={node} Default=YES",
            f"PartitionName=closed Nodes={node} State=DOWN",
            *settings,
        ]
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")


@contextmanager
def slurm_login(lab, user):
    """Yields the name of an enrolled login node."""
    with SlurmCluster(lab) as cluster:
        cluster.enrol(user)
        yield cluster.host.name
