"""Jobs that are handed straight to a lab host's supervisor."""

from pathlib import Path

import psutil

from ansible_collections.gpupool.core.plugins.module_utils import job_runner, job_start, job_state, job_stop
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.bundle import as_program
from tests.user import eventually


class Supervised:
    def __init__(self, user, host, job_id, command, **terms):
        context = user.context()
        self.call = context.host(context.server(host.name)).call
        self.id = job_id
        self.workspace = host.home / "projects" / "work"
        self.folder = Path(job_state.folder_of(str(self.workspace), job_id))
        for part in ("src", "logs"):
            (self.workspace / part).mkdir(parents=True, exist_ok=True)
        self.job = {
            "id": job_id,
            "command": ["sh", "-c", command] if isinstance(command, str) else command,
            "workspace": str(self.workspace),
            "claim_id": None,
            "lease_dir": str(host.lease_dir),
            "data_root": str(host.home),
            "python": context.login(context.server(host.name)).python,
            "bin": [],
            "use_lock": None,
            "variables": {},
            **terms,
        }

    def start(self):
        self.call(job_start.start, self.job)
        return self

    def stage(self):
        return self.call(job_runner.stage, self.job | {"runner": as_program(job_runner.run)})

    def cancel(self, grace):
        return self.call(job_stop.cancel, str(self.workspace), self.id, grace)

    def status(self):
        return job_state.status(str(self.workspace), self.id)

    def end(self):
        return eventually(lambda: (found := self.status()) and found["state"] != "running" and found)

    def log(self, stream="stdout"):
        path = Path(job_state.log_of(str(self.workspace), self.id, stream))
        return path.read_text() if path.exists() else ""

    def printed_processes(self, count):
        eventually(lambda: self.log().count("\n") >= count)
        return [psutil.Process(int(pid)) for pid in self.log().split()]

    def supervisor(self):
        return psutil.Process(self.status()["pid"]).parent()
