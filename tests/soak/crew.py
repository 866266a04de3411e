"""The agents' processes."""

import multiprocessing
import sys
import time

from . import agents
from .history import record

# Longer than any time limit of the pool's own.
_HUNG_SECONDS = 300


class Crew:
    def __init__(self, world, history, seed):
        self._world, self._history, self._seed = world, history, seed
        self._stop_file = world.folder / "stop"
        self._seats = {seat.name: seat for seat in world.seats}
        self._lives = dict.fromkeys(self._seats, 0)
        self._processes = {}
        # A new life costs a fork, and none of the imports that this process has made so far.
        self._forks = multiprocessing.get_context("forkserver")
        loaded = [name for name in sys.modules if name.startswith(("gpupool", "ansible_collections.gpupool"))]
        self._forks.set_forkserver_preload([agents.__name__, "tests.soak.world", *loaded])

    def __enter__(self):
        for name in self._seats:
            self.start(name)
        return self

    def __exit__(self, *_):
        for name in list(self._processes):
            self.kill(name)

    def start(self, name):
        self._lives[name] += 1
        claims = agents.open_claims(self._history.catch_up(self._world.history), name)
        terms = self._seats[name], self._seed, self._lives[name], claims, self._stop_file
        self._processes[name] = self._forks.Process(target=agents.live, args=terms)
        self._processes[name].start()

    def kill(self, name):
        """SIGKILL, to it alone: an ssh that it has started may still deliver its request."""
        process = self._processes.pop(name)
        process.kill()
        process.join()

    def is_whole(self):
        return all(process.is_alive() for process in self._processes.values())

    def stop(self):
        """Each ends the operation that it is in."""
        self._stop_file.touch()
        deadline = time.monotonic() + _HUNG_SECONDS
        for name, process in self._processes.items():
            process.join(max(0, deadline - time.monotonic()))
            if process.exitcode != 0:
                fate = "hangs" if process.exitcode is None else f"died with status {process.exitcode}"
                record(self._world.history, "mishap", text=f"{name} {fate}")
        for log in self._world.folder.glob("*.stderr"):
            if "Traceback" in (said := log.read_text(errors="replace")):
                record(self._world.history, "mishap", text=f"{log.stem} printed: {said[-3000:]}")
