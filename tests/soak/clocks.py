"""Simulated clocks. Each is the true time plus an offset that is kept in a file, so that a fault can step it."""

import os
import time
from datetime import UTC, datetime

# Taken before `Clock.adopt` replaces it.
true_time = time.time

# It sets up the clock, and then does what `python -c CODE` or `python FILE` does.
_HOST_PYTHON = """#!/usr/bin/python3 -IS
import sys, time
def skewed(true_time=time.time):
    with open({offset_file!r}, "rb") as file:
        return true_time() + float(file.read())
time.time = skewed
sys.executable = sys.argv.pop(0)
while sys.argv[0].startswith("-") and sys.argv[0] != "-c":
    del sys.argv[0]
exec(sys.argv.pop(1) if sys.argv[0] == "-c" else open(sys.argv[0]).read(), {{"__name__": "__main__"}})
"""


class Clock:
    def __init__(self, offset_file):
        self._file = offset_file

    def set(self, offset):
        staged = self._file.with_suffix(".new")
        staged.write_text(str(offset))
        os.replace(staged, self._file)

    def time(self):
        return true_time() + float(self._file.read_bytes())

    def now(self):
        return datetime.fromtimestamp(self.time(), UTC)

    def adopt(self):
        """Make it this process's `time.time`."""
        time.time = self.time

    def write_python(self, path):
        """A Python for a host, whose `time.time` is this clock."""
        path.write_text(_HOST_PYTHON.format(offset_file=str(self._file)))
        path.chmod(0o755)
