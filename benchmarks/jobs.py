"""From submitting a job to its first instruction: gpupool on a plain host, bare sbatch, and gpupool on Slurm.

Run it as: scripts/run-engine-tests --exec python -m benchmarks.jobs
"""

import argparse
import os
import platform
import random
import shlex
import statistics
import time
from itertools import count

from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from tests.engines.conftest import in_own_namespaces
from tests.engines.slurm_lab import ACCOUNT, SlurmCluster
from tests.lab import Lab, scratch_folder
from tests.user import User, eventually

# Longer than the three seconds that Slurm keeps between two rounds of scheduling for batch jobs.
PAUSE_SECONDS = (3, 6)
PLAIN, SBATCH = "gpupool job submit, plain host", "sbatch, on the login node"


class Bench:
    """Every job asks for one GPU, and writes the time to a file."""

    def __init__(self, lab, cluster):
        self.cluster = cluster
        self.user = User(lab.folder / "user")
        # An installed gpupool has its bytecode.
        self.user.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.user.enrol(lab.host("plain"))
        cluster.enrol(self.user)
        self.stamps = lab.folder / "stamps"
        self.stamps.mkdir()
        self.stamps.chmod(0o1777)
        self.numbers = count()
        self.contenders = {
            PLAIN: lambda line: self.gpupool("plain", line),
            "the same, called in process": self.in_process,
            SBATCH: lambda line: self.slurm(*self.sbatch(line)),
            "ssh login sbatch": self.over_ssh,
            "gpupool job submit, Slurm": lambda line: self.gpupool(cluster.host.name, line),
        }

    def seconds_for(self, name):
        """Returns once the job has ended and its GPU is free."""
        stamp = self.stamps / str(next(self.numbers))
        submitted = time.time()
        job_id = self.contenders[name](f"date +%s.%N > {stamp}")
        eventually(lambda: stamp.exists() and stamp.read_text(), pause=0.02)
        if job_id:
            self.user.gpupool("job", "wait", job_id, "--no-backup")
        eventually(lambda: not self.user.execute("squeue", "--noheader", env=self.cluster.variables).stdout, pause=0.02)
        return float(stamp.read_text()) - submitted

    def gpupool(self, server, line):
        return self.user.json("job", "submit", server, "--gpus", 1, "--", "sh", "-c", line)["id"]

    def in_process(self, line):
        return submit(self.user.context(), JobRequest(["sh", "-c", line], server="plain", gpus=1))[0].id

    def sbatch(self, line):
        return ["sbatch", "--gres=gpu:1", "--output=/dev/null", "--wrap", line]

    def slurm(self, *argv):
        self.user.execute(*argv, env=self.cluster.variables)

    def over_ssh(self, line):
        ssh, *login = self.cluster.host.ssh_command(ACCOUNT)
        shared = ["-oControlMaster=auto", "-oControlPersist=10m", f"-oControlPath={self.user.home}/%p"]
        self.slurm(ssh, *shared, *login, shlex.join(self.sbatch(line)))


def measure(bench, rounds):
    idle = {name: [] for name in bench.contenders}
    busy = {name: [] for name in bench.contenders}
    for name in bench.contenders:  # Opens the connections.
        bench.seconds_for(name)
    # In turns, so that a busy moment does not fall on one of them.
    for _ in range(rounds):
        for name in bench.contenders:
            time.sleep(random.uniform(*PAUSE_SECONDS))
            idle[name].append(bench.seconds_for(name))
            busy[name].append(bench.seconds_for(name))
    return idle, busy


def cell(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jobs", description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds is at least 1")
    if not in_own_namespaces():
        parser.error("it starts Slurm, so run it through scripts/run-engine-tests --exec")
    with scratch_folder() as folder, Lab(folder) as lab, SlurmCluster(lab, settings=()) as cluster:
        print(
            f"{arguments.rounds} rounds; {os.cpu_count()} cores ({platform.machine()}), load {os.getloadavg()[0]:.1f}; "
            f"Python {platform.python_version()}, {cluster.administer('sbatch', '--version').strip()} "
            "with its default scheduler settings\n",
            flush=True,
        )
        idle, busy = measure(Bench(lab, cluster), arguments.rounds)

    print("| Submit to start, median (range) | After a pause | Straight after its last job |\n|---|---|---|")
    for name in idle:
        print(f"| {name} | {cell(idle[name])} | {cell(busy[name])} |")
    met = [statistics.median(times[PLAIN]) <= statistics.median(times[SBATCH]) for times in (idle, busy)]
    verdicts = ["met" if each else "MISSED" for each in met]
    print(f"\nTarget (a plain host no slower than sbatch): {verdicts[0]} after a pause, {verdicts[1]} in a loop")
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
