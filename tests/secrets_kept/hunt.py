"""Secrets that are planted, and the search for them in output, files and command lines."""

import base64
import gzip
import os
import secrets
import stat
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.ssh_files import runtime_folder
from tests.lab.processes import MARKER

_SECONDS_BETWEEN_SAMPLES = 0.05
_LARGEST_FILE = 4 << 20


def forms_of(secret):
    """As it is, and in base64 at each of the three offsets that a user name in front can give it."""
    raw = secret.encode()
    return [raw, *(base64.b64encode(b"\0" * shift + raw)[4:-4] for shift in range(3))]


class Hunt:
    """Command lines are sampled, and so is the user's TMPDIR, where ansible-runner works and then cleans up.

    The processes are this one's descendants, and whatever was started by the user or on a host of the lab.
    """

    def __init__(self, lab, user):
        self._lab, self._user = lab, user
        self._temporary = lab.folder / "tmp"
        self._temporary.mkdir()
        user.env |= {"TMPDIR": str(self._temporary), MARKER: str(lab.folder), "no_proxy": "127.0.0.1"}
        self._plants, self._seen = {}, {"output": set(), "command line": set()}
        self._is_ours, self._stop = {}, threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()

    def plant(self, name, value=None):
        """It has no form that `mask_secrets` knows, so masking hides no leak."""
        self._plants[name] = value or "".join(secrets.choice("bcdfghjkmnpqrstvwxz") for _ in range(24))
        return self._plants[name]

    def heard(self, text):
        self._seen["output"].add(str(text).encode())
        return text

    def execute(self, *argv, **settings):
        done = self._user.execute(*argv, **settings)
        return self.heard(done.stdout + done.stderr)

    def gpupool(self, *words, **settings):
        return self.execute("gpupool", *words, **settings)

    def saw(self, text, place="command line"):
        return any(
            text.encode() in each for name in list(self._seen) if place in name for each in list(self._seen[name])
        )

    def close(self):
        self._stop.set()
        self._sampler.join()

    def found(self):
        """For each plant that is anywhere, its places. A file that others can read says so."""
        self.close()
        self._read(self._lab.folder, runtime_folder())
        places = {
            name: sorted(
                place
                for place, texts in self._seen.items()
                if any(form in text for text in texts for form in forms_of(secret))
            )
            for name, secret in self._plants.items()
        }
        return {name: found for name, found in places.items() if found}

    def _sample(self):
        while not self._stop.wait(_SECONDS_BETWEEN_SAMPLES):
            for pid in psutil.pids():
                with suppress(psutil.Error, OSError):
                    if self._owns(pid):
                        self._seen["command line"].add(Path(f"/proc/{pid}/cmdline").read_bytes())
            self._read(self._temporary)

    def _owns(self, pid):
        if pid not in self._is_ours:
            process = psutil.Process(pid)
            self._is_ours[pid] = pid == os.getpid() or (
                pid > 1 and (self._owns(process.ppid() or 1) or process.environ().get(MARKER) == str(self._lab.folder))
            )
        return self._is_ours[pid]

    def _read(self, *folders):
        for path in (Path(parent, name) for each in folders for parent, _, names in os.walk(each) for name in names):
            with suppress(OSError, EOFError):
                about = path.lstat()
                if stat.S_ISREG(about.st_mode) and about.st_size < _LARGEST_FILE:
                    data = path.read_bytes()
                    place = str(path).removeprefix(f"{self._lab.folder}/") + (
                        " (open)" if about.st_mode & 0o077 else ""
                    )
                    self._seen.setdefault(place, set()).add(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)
