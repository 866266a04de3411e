"""What a soak runs on: lab hosts, two memories, the agents' homes, and the disks and clocks that can go wrong."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import gpupool
from tests.lab import Lab, scratch_folder
from tests.user import User

from .clocks import Clock
from .history import record

# The team's memory is also behind ssh://, on a host of its own. The strangers share only the GPU hosts with the team.
TEAM, STRANGERS = "team", "strangers"
MEMORY_HOST = "keeper"
# Where copies on the controller go.
BACKUP_DISK = "backups"
_DISK_SIZE = "256m"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Seat:
    """All that an agent's process needs to know."""

    name: str
    memory: str
    env: dict
    clock: Clock
    history: Path
    # Server -> its data root, as this machine sees it.
    homes: dict

    def pool(self):
        """For a process whose environment is `env`."""
        pool = gpupool.Pool(timeout=_TIMEOUT_SECONDS)
        pool._context.now = self.clock.now
        return pool

    @contextmanager
    def taken(self):
        """Act as this agent in a process that is not its own."""
        with mock.patch.dict(os.environ, self.env, clear=True), mock.patch("time.time", self.clock.time):
            yield self.pool()


class World:
    def __init__(self, lab, cleanup, agents, hosts, small_disks):
        self.folder = lab.folder
        self.history = self.folder / "history.jsonl"
        self.history.touch()
        self.clocks = {}
        # Name -> mount point.
        self.disks = {}
        self._cleanup, self._small_disks = cleanup, small_disks

        self.memories = {name: self._disk(name) / "memory" for name in (TEAM, STRANGERS)}
        self._backups = self._disk(BACKUP_DISK)
        self.servers = {f"gpu{number}": None for number in range(1, hosts + 1)}
        for name in self.servers:
            self.servers[name] = self._host(lab, name, gpus=max(2, round(1.2 * agents / hosts)))
        self.hosts = {**self.servers, MEMORY_HOST: self._host(lab, MEMORY_HOST, gpus=0)}

        self._founder = User(self.folder / "users" / "founder", memory=self.memories[TEAM])
        kinds = [(TEAM, False), (TEAM, True), (STRANGERS, False), (TEAM, True), (TEAM, False)]
        self.seats = [self._seat(f"agent{number}", *kinds[number % len(kinds)]) for number in range(agents)]
        # Those who enrol the servers, and tick at the end.
        self.keepers = {memory: self._seat(f"{memory}-keeper", memory) for memory in self.memories}
        for keeper in self.keepers.values():
            with keeper.taken() as pool:
                for name, host in self.servers.items():
                    python = str(host.bin / "python3")
                    pool.add_server(name, host.connect_string, lease_dir=str(host.lease_dir), python=python)

    def step(self, clock, offset):
        # On record first, so that the checker never counts on time that a host had already taken away.
        record(self.history, "step", clock=clock, offset=offset)
        self.clocks[clock].set(offset)

    def _clock(self, name):
        clock = self.clocks[name] = Clock(self.folder / f"{name}.offset")
        clock.set(0)
        return clock

    def _disk(self, name):
        folder = self.folder / "disks" / name
        folder.mkdir(parents=True)
        if self._small_disks:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK_SIZE},mode=755", "tmpfs", folder], check=True)
            self._cleanup.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
            self.disks[name] = folder
        return folder

    def _host(self, lab, name, gpus):
        """Its home and its leases are on one disk. What sshd and the simulated GPUs need is not."""
        if gpus and self._small_disks:
            disk = self._disk(name)
            for part in ("home", "tmp"):
                point = lab.folder / "hosts" / name / part
                point.mkdir(parents=True)
                (disk / part).mkdir()
                subprocess.run(["mount", "--bind", disk / part, point], check=True)
                self._cleanup.callback(subprocess.run, ["umount", "--lazy", point], check=True)
        host = lab.host(name, gpus=gpus)
        self._clock(name).write_python(host.bin / "python3")
        return host

    def _seat(self, name, memory, over_ssh=False):
        if over_ssh:
            user = self._founder.colleague(name, self.hosts[MEMORY_HOST])
        else:
            user = User(self._founder.home.with_name(name), name, self.memories[memory])
        env = user.env | {"GPUPOOL_BACKUPS": str(self._backups / memory)}
        homes = {server: host.home for server, host in self.servers.items()}
        return Seat(name, memory, env, self._clock(name), self.history, homes)


@contextmanager
def new_world(agents, hosts, small_disks=False):
    """Small disks are mounts, so only a process with a mount namespace of its own may ask for them."""
    with scratch_folder() as folder, ExitStack() as cleanup, Lab(folder) as lab:
        yield World(lab, cleanup, agents, hosts, small_disks)
