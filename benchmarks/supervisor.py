"""The memory and CPU of a job's supervisor, read from /proc, on an sshd host with simulated GPUs."""

import argparse
import platform
import shlex
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from ansible_collections.gpupool.core.plugins.module_utils import job_samples, job_viewer
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from tests.jobs.supervised import Supervised
from tests.lab import Lab, scratch_folder
from tests.user import User, eventually

from .memory import _bytes_of

MOST_MEGABYTES = 20
MOST_PERCENT = 1
VIEWERS = 3
# Name, whether it is recorded, whether it is watched, whether it runs in the foreground, and its processes.
CASES = [
    ("unwatched", False, False, False, 8),
    (f"{VIEWERS} viewers", False, True, False, 8),
    ("--record", True, False, False, 8),
    ("--record, 200 processes", True, False, False, 200),
    ("--record, as Ray and Slurm run it", True, False, True, 8),
]


def start(user, host, number, record, foreground, processes):
    held = claim(user.context(), ClaimRequest("benchmark"))
    command = f"for each in $(seq {processes - 1}); do sleep 9999 & done; echo up; wait"
    job = Supervised(user, host, f"job-{number}", command, claim_id=held.id, gpus=held.gpus, record=record)
    if foreground:
        subprocess.Popen([*host.ssh_command(), shlex.join(job.stage())], stdin=subprocess.DEVNULL)
    else:
        job.start()
    eventually(lambda: job.log() and "pid" in job.status())
    return job


def watch(job, done):
    after = 0
    while not done.is_set():
        sample = job.call(job_viewer.latest, str(job.workspace), job.id, 2 * job_samples.SAMPLE_SECONDS, after)[
            "sample"
        ]
        after = sample["time"] if sample else 0


def cpu_seconds(process):
    """Its own, to the nanosecond, and that of the children that it has waited for: here only nvidia-smi."""
    times = process.cpu_times()
    own = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
    return own, times.children_user + times.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--python", help="the host's Python; else the system's")
    options = parser.parse_args()
    with scratch_folder() as folder, Lab(folder) as lab, ExitStack() as cleanup:
        host, user = lab.host("one", gpus=len(CASES), python=options.python), User(folder / "user")
        user.enrol(host)
        done = threading.Event()
        supervisors = []
        for number, (_, record, watched, foreground, processes) in enumerate(CASES):
            job = start(user, host, number, record, foreground, processes)
            cleanup.callback(job.cancel, 0)
            supervisors.append(job.supervisor())
            for _ in range(VIEWERS if watched else 0):
                viewer = threading.Thread(target=watch, args=(job, done))
                viewer.start()
                cleanup.callback(viewer.join)
                cleanup.callback(done.set)
        before, began = [cpu_seconds(each) for each in supervisors], time.monotonic()
        time.sleep(options.seconds)
        after, seconds = [cpu_seconds(each) for each in supervisors], time.monotonic() - began
        version = host.run("python3 --version").stdout.strip()
        print(f"{version}, {platform.machine()}, {len(psutil.pids())} processes on the host, {seconds:.0f} s\n")
        print("| Job | RSS | Peak RSS | CPU of a core | Its nvidia-smi (simulated) |\n|---|---|---|---|---|")
        within_limits = True
        for (name, *_), supervisor, first, last in zip(CASES, supervisors, before, after, strict=True):
            now, peak = (_bytes_of(supervisor, "status", field) / 1e6 for field in ("VmRSS", "VmHWM"))
            own, helpers = (100 * (end - start) / seconds for start, end in zip(first, last, strict=True))
            print(f"| {name} | {now:.1f} MB | {peak:.1f} MB | {own:.2f}% | {helpers:.2f}% |")
            within_limits &= peak < MOST_MEGABYTES and own < MOST_PERCENT
    if not within_limits:
        sys.exit(f"The limits are {MOST_MEGABYTES} MB and {MOST_PERCENT}% of a core.")


if __name__ == "__main__":
    main()
