"""A pool with one of everything, which goes back to its first state after each call.

Its host has a system of its own. Its GPUs are simulated, and its `crontab` and `systemctl` are stand-ins.
"""

import itertools
import json
import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from gpupool import Pool
from tests.fetch.web import Web
from tests.lab import Lab, scratch_folder
from tests.lab.sshd import generate_key
from tests.lockdown.machine import MAKE_DEVICES, WRITE_CONSENT
from tests.timers.test_schedule import CRONTAB, NO_SYSTEMD, provide
from tests.user import PROGRAMS, User

THING = "thing"


@contextmanager
def as_user(user):
    """This process becomes a program that the user has started from their home folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - user.env.keys():
            patch.delenv(name)
        for name, value in user.env.items():
            patch.setenv(name, value)
        patch.setattr(tempfile, "tempdir", None)  # It is read from TMPDIR only once.
        patch.chdir(user.home)
        yield


def files_under(*folders):
    walked = (step for folder in folders for step in os.walk(folder))
    return [os.path.join(parent, name) for parent, folders, files in walked for name in folders + files]


@contextmanager
def furnished():
    with scratch_folder() as folder, Lab(folder) as lab, closing(Web({"/file": b"1"})) as web:
        user = User(folder / "users" / "ada")
        user.env |= {
            "no_proxy": "127.0.0.1",
            "HOOK": f"json://127.0.0.1:{web.server_port}",
            "WORD": "word",
            "HF_ENDPOINT": web.url,
        }
        host = lab.host("one", 4, own_system=True, accounts={"bob": None}, env={"PIP_INDEX_URL": f"{web.url}/simple"})
        with as_user(user):
            yield World(lab, user, host, web)


class World:
    def __init__(self, lab, user, host, web):
        self.lab, self.user, self.host, self.web = lab, user, host, web
        self.values = self._furnish()
        self._changing = [user.home / "files", host.home, host.lease_dir]
        for number, folder in enumerate(self._changing):
            shutil.copytree(folder, lab.folder / "first" / str(number), symlinks=True)
        self._stamps = list(map(_stamps, self._changing))
        self._numbers = itertools.count()
        self.memory = self.new_memory()
        self._memory_stamps = _stamps(self.memory)

    def new_memory(self):
        return shutil.copytree(self.user.memory, self.lab.folder / "memories" / str(next(self._numbers)))

    def fill(self, value):
        """Puts in what is known only now, such as the id for `{claim}`."""
        if isinstance(value, dict):
            return {key: self.fill(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.fill, value))
        return value.format_map(self.values) if isinstance(value, str) else value

    def remembered(self):
        """The files that the last call changed, apart from the cache of what was seen on hosts."""
        stamps = _stamps(self.memory).items() - self._memory_stamps.items()
        changed = [(path, stamp) for path, stamp in stamps if not os.path.basename(path).startswith("seen-")]
        return "".join(Path(path).read_text(errors="replace") for path, _ in changed if os.path.isfile(path))

    def paths(self):
        return files_under(self.user.home.parent, self.host.home, self.host.lease_dir.parent, self.memory) + [
            str(path)
            for folder in (self.host.folder, self.host.folder.parent, self.lab.folder)
            for path in folder.iterdir()
        ]

    def reset(self):
        for job in Pool(self.memory).jobs(states=["running"]) if '"job.start"' in self.remembered() else []:
            Pool(self.memory).wait(job)
        for path in self.paths():
            if os.path.basename(path) in ("RAN", "UP"):
                shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)
        for number, folder in enumerate(self._changing):
            if _stamps(folder) != self._stamps[number]:
                for child in folder.iterdir():
                    shutil.rmtree(child) if child.is_dir() and not child.is_symlink() else child.unlink()
                shutil.copytree(self.lab.folder / "first" / str(number), folder, symlinks=True, dirs_exist_ok=True)
                self._stamps[number] = _stamps(folder)
        if _stamps(self.memory) != self._memory_stamps:
            shutil.rmtree(self.memory)
            self.memory = self.new_memory()
            self._memory_stamps = _stamps(self.memory)

    def _furnish(self):
        host, pool, files = self.host, Pool(), self.user.home / "files"
        provide(host.bin, crontab=CRONTAB, systemctl=NO_SYSTEMD)
        self.web.publish_on_hugging_face("org/model", {"a": b"1"})
        host.run(f"set -e\n{MAKE_DEVICES}\n{WRITE_CONSENT}")
        (dataset := host.home / "shared" / "datasets" / THING).mkdir(parents=True)
        (dataset / "a").write_text("1")
        (files / "src").mkdir(parents=True)
        (files / "mounted").mkdir()
        (files / "src" / "a.py").write_text("")
        (files / "proxies.txt").write_text(self.web.url)
        (files / "tasks.yml").write_text(json.dumps([{"name": THING}]))
        generate_key(self.lab.folder / "guest")
        os.chdir(files)
        pool.add_server("one", host.connect_string, lease_dir=str(host.lease_dir), tags=[THING])
        pool.add_dataset("one", THING)
        pool.add_target(THING, folder=files / "shelf", is_default=True)
        pool.set_queue(THING)
        pool.set_note("one", THING, "a note")
        pool.add_path("one", files / "mounted", str(host.home))
        pool.add_mirror(THING, self.web.url, kind="conda", tag="far")
        pool.add_alert(THING, when="gpu_temperature", above=99, notify_env="HOOK")
        pool.record_pitfall(THING, "Bus error", "Use fewer workers.")
        done = pool.submit(["sh", "-c", "echo 1 >$GPUPOOL_OUTPUT/a"], server="one", request_id="done")
        pool.wait(done)
        backup = pool.backup_run(done)
        pool.submit(["true"], request_id="waiting", hold=True)
        claim = pool.claim("one", task=THING, duration="9h")
        pool.export("pool.yml")
        pool.export_pitfalls("pitfalls.yml")
        pool.snapshot_memory("memory.json.gz")
        return {
            "backup": backup.id,
            "claim": claim.id,
            "home": host.home,
            "key": f"{self.lab.folder}/guest.pub",
            "leases": host.lease_dir,
            "memory": self.user.memory,
            "program": PROGRAMS / "gpupool",
            "proxy": self.web.url.replace("//", "//me@"),
            "ssh": host.connect_string,
            "web": self.web.url,
            "workspace": pool.job(done).workspace,
        }


def _stamps(folder):
    found = ((path, os.lstat(path)) for path in files_under(folder))
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in found}
