"""The faults. Each is a context manager: the fault lasts for as long as its block."""

import os
import random
import shutil
import time
from contextlib import ExitStack, contextmanager, suppress

from .history import record

KILL, CUT, HANG, RESTART = "controller killed", "link cut", "link hung", "sshd restarted"
HOST_DISK, MEMORY_DISK, BACKUP_DISK = "host's disk full", "memory's disk full", "backup disk full"
CONTROLLER_CLOCK, HOST_CLOCK = "controller's clock skewed", "host's clock skewed"
DISK_FAULTS = (HOST_DISK, MEMORY_DISK, BACKUP_DISK)

# On both sides of the 3 minutes in which a job must start, and the 5 and 10 in which a claim must arrive.
_SKEW_SECONDS = (20, 100, 400, 700, 3600)
# What a full disk has left: nothing, or enough for a write to fail half-way.
_SPARE_BYTES = (0, 0, 4096, 16384, 65536)
# Kind -> how many operations of the whole crew it lasts, and how many seconds at most.
_LASTS = {
    KILL: (0, 0), CUT: (0, 0), HANG: (20, 3), RESTART: (10, 2),
    HOST_DISK: (50, 30), MEMORY_DISK: (20, 10), BACKUP_DISK: (80, 30),
    CONTROLLER_CLOCK: (150, 60), HOST_CLOCK: (60, 30),
}  # fmt: skip
# These come more often than the others.
_AGAIN = (KILL, KILL, KILL, CUT, CONTROLLER_CLOCK)


def kinds_in(world):
    return [kind for kind in _LASTS if world.disks or kind not in DISK_FAULTS]


class Faults:
    """Deals faults from a shuffled deck, one every so many operations, so a slow machine gets as many as a fast one."""

    def __init__(self, world, crew, seed, every):
        self._world, self._crew, self._every = world, crew, every
        self._chance = random.Random(f"{seed} faults")
        self._deck, self._dealt = [], 0
        # (what it holds, its target) -> (the operation and the moment at which it ends, what ends it)
        self._under_way = {}

    def advance(self, operations):
        for key, (last_operation, deadline, ending) in list(self._under_way.items()):
            if operations >= last_operation or time.monotonic() >= deadline:
                del self._under_way[key]
                ending.close()
        if operations >= (self._dealt + 1) * self._every:
            self._dealt += 1
            self._deal(operations)

    def heal(self):
        while self._under_way:
            self._under_way.popitem()[1][-1].close()

    def _deal(self, operations):
        world, chance = self._world, self._chance
        if not self._deck:
            self._deck = [*kinds_in(world), *_AGAIN]
            chance.shuffle(self._deck)
        kind = self._deck.pop()
        agents = [seat.name for seat in world.seats]
        skew, spare = chance.choice(_SKEW_SECONDS) * chance.choice([-1, 1]), chance.choice(_SPARE_BYTES)
        holds, targets, fault = {
            KILL: ("process", agents, self._killed),
            CUT: ("sshd", world.hosts, self._cut),
            HANG: ("sshd", world.hosts, self._hung),
            RESTART: ("sshd", world.hosts, self._stopped),
            HOST_DISK: ("disk", world.servers, lambda name: self._full(name, spare)),
            MEMORY_DISK: ("disk", world.memories, lambda name: self._full(name, spare)),
            BACKUP_DISK: ("disk", ["backups"], lambda name: self._full(name, spare)),
            CONTROLLER_CLOCK: ("clock", agents, lambda name: self._skewed(name, skew)),
            HOST_CLOCK: ("clock", world.hosts, lambda name: self._skewed(name, skew)),
        }[kind]
        target = chance.choice(list(targets))
        if earlier := self._under_way.pop((holds, target), None):
            earlier[-1].close()
        ending = ExitStack()
        record(world.history, "fault", id=self._dealt, kind=kind, target=target)
        ending.callback(record, world.history, "healed", id=self._dealt)
        ending.enter_context(fault(target))
        length, seconds = _LASTS[kind]
        self._under_way[holds, target] = operations + length, time.monotonic() + seconds, ending

    @contextmanager
    def _killed(self, agent):
        self._crew.kill(agent)
        record(self._world.history, "killed", agent=agent)
        yield
        self._crew.start(agent)

    @contextmanager
    def _cut(self, host):
        self._world.hosts[host].drop_connections()
        yield

    @contextmanager
    def _hung(self, host):
        self._world.hosts[host].freeze()
        yield
        self._world.hosts[host].thaw()

    @contextmanager
    def _stopped(self, host):
        self._world.hosts[host].stop()
        yield
        self._world.hosts[host].start()

    @contextmanager
    def _full(self, disk, spare):
        folder = self._world.disks[disk]
        with open(folder / "filler", "wb", buffering=0) as filler:
            with suppress(OSError):  # Others write meanwhile.
                os.posix_fallocate(filler.fileno(), 0, max(1, shutil.disk_usage(folder).free - 2**20))
            filler.seek(0, os.SEEK_END)
            with suppress(OSError):
                while True:
                    filler.write(bytes(2**20))
            filler.truncate(max(0, filler.tell() - spare))
        yield
        (folder / "filler").unlink()

    @contextmanager
    def _skewed(self, clock, seconds):
        self._world.step(clock, seconds)
        yield
        self._world.step(clock, 0)
