"""Molecule's create step: `python -m tests.scenarios.create SCENARIO FOLDER`.

It leaves a process that serves the lab's web servers and proxies, until `python -m tests.lab down FOLDER/lab`.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.lab import Lab
from tests.lab.processes import MARKER
from tests.user import User

_READY = "ready\n"


def start(scenario, folder):
    log = folder / "lab.log"
    with log.open("w") as errors:
        keeper = subprocess.Popen(
            [sys.executable, "-m", __spec__.name, scenario, folder, "keep"],
            env=os.environ | {MARKER: str(folder / "lab")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        )
    if _READY not in keeper.stdout:
        raise SystemExit(log.read_text())


def keep(scenario, folder):
    from .catalogue import lab_of  # Late, since it imports every stand-in.

    with Lab(folder / "lab") as lab:
        facts = lab_of(scenario)(lab, User(folder, os.environ["GPUPOOL_AGENT"])) or {}
        facts["hosts"] = {name: _described(host) for name, host in lab.hosts.items()}
        sources = {
            "lab.json": {"all": {"vars": {"lab": facts}}},
            # A server that was shut down is disabled. Unlisted, it would pass the idempotence step unseen.
            "pool.gpupool.yml": {"plugin": "gpupool.core.pool", "include_disabled": True},
        }
        for name, source in sources.items():
            (folder / "inventory" / name).write_text(json.dumps(source, default=str))
        print(_READY, end="", flush=True)
        signal.pause()


def _described(host):
    places = {name: getattr(host, name) for name in ("folder", "home", "lease_dir", "port")}
    logins = {account: host.ssh_command(account) for account in [host.user, *host.accounts]}
    return places | {"gpus": host.gpus.uuids if host.gpus else [], "ssh": logins[host.user], "ssh_as": logins}


if __name__ == "__main__":
    (keep if sys.argv[3:] else start)(sys.argv[1], Path(sys.argv[2]).resolve())
