"""The GPUs are simulated."""

import json
import os
from pathlib import Path

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.module_utils import job_samples, job_state
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.metrics import follow_metrics, metrics
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import open_run
from tests.jobs.supervised import Supervised
from tests.lab import faults
from tests.lab.processes import is_alive
from tests.user import eventually

# A child burns a second of CPU and ends; an orphan in a session of its own holds 64 MiB.
TREE = """
import os, subprocess, sys, time
subprocess.run([sys.executable, "-c", "import time\\nwhile time.process_time() < 1: pass"])
if os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
    kept = b"x" * (64 << 20)
    print(os.getpid())
else:
    os.wait()
while not os.path.exists(os.environ["HOME"] + "/go"):
    time.sleep(0.1)
"""
UNTIL_GO = ["python3", "-c", "import os, time\nwhile not os.path.exists(os.environ['HOME'] + '/go'): time.sleep(0.1)"]


def submit(user, *flags, command=UNTIL_GO):
    user.json("job", "submit", "one", "--request-id", "a", *flags, "--", *command)
    shown = eventually(lambda: (job := user.json("job", "show", "a"))["state"] == "running" and job)
    return Path(shown["workspace"]), psutil.Process(shown["pid"]).parent()


def test_viewers_share_the_samples_of_the_whole_tree(user, host):
    workspace, supervisor = submit(user, "--gpus", "2", command=["python3", "-c", TREE])
    orphan = int(eventually((workspace / "logs" / "a.stdout.log").read_text))
    host.gpus.occupy(0, 3000, orphan)
    host.gpus.occupy(0, 500, os.getpid())
    host.gpus.occupy(1, 700)
    assert not (workspace / ".gpupool/jobs/a" / job_samples.SAMPLE).exists()

    viewers = [follow_metrics(user.context(), "a") for _ in range(2)]
    first = next(each for each in viewers[0] if each.time)
    assert (first.cpu_percent, first.processes, first.stale) == (None, 2, False)
    assert first.cpu_seconds >= 1 and first.rss_mib >= 64
    later = next(each for each in viewers[0] if each.gpus)
    # Only in the machine's own PID namespace are the driver's numbers taken as local ones.
    local = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"
    used = [(gpu.memory_used_mib, gpu.memory_scope, gpu.utilization_percent) for gpu in later.gpus]
    assert used == [(3000, "job", 97) if local else (3500, "card", 97), (700, "card", 97)]
    assert later.cpu_percent is not None and later.sampled_peak_rss_mib >= 64
    # With the one sampler paused, another viewer gets the sample that it left, and no newer one.
    supervisor.suspend()
    eventually(lambda: supervisor.status() == psutil.STATUS_STOPPED)
    kept = json.loads((workspace / ".gpupool/jobs/a" / job_samples.SAMPLE).read_text())
    assert next(viewers[1]).time.timestamp() == pytest.approx(kept["time"], abs=0.001)
    supervisor.resume()

    report, _ = user.play(
        [
            {"gpupool.core.job_metrics_info": {"request_id": "a"}, "register": "used"},
            {"ansible.builtin.set_fact": {"report": "{{ used }}"}},
        ],
        "--check",
        hosts="localhost",
    )
    assert (report["changed"], report["metrics"]["processes"]) == (False, 2) and "Sampled peaks" in report["summary"]
    (host.home / "go").touch()
    *_, last = viewers[0]
    assert (last.state, last.stale, last.summary, last.processes is None) == ("succeeded", True, None, False)


def test_following_a_recorded_job_across_a_dropped_link_to_its_backup(user, host):
    submit(user, "--record")
    follower = user.start("gpupool", "job", "metrics", "a", "--follow", "--json")
    lines = map(json.loads, follower.stdout)
    next(line for line in lines if line["time"])
    host.stop()
    silent = next(line for line in lines if line["state"] == "unknown")
    assert (silent["stale"], silent["processes"]) == (True, 1)
    host.start()
    next(line for line in lines if not line["stale"])
    (host.home / "go").touch()
    *_, last = lines
    assert (follower.wait(), last["state"], last["summary"]["complete"]) == (0, "succeeded", True)
    assert "Sampled peaks: " in user.gpupool("job", "metrics", "a").stdout

    user.json("tick")
    logs = Path(user.json("backup", "list")[0]["location"], "logs")
    logged = [json.loads(line) for line in (logs / "a.resources.jsonl").read_text().splitlines()]
    summary = json.loads((logs / "a.resources-summary.json").read_text())
    assert (summary["samples"], logged[0]["cpu_percent"]) == (len(logged), None)
    assert summary["sampled_peak_rss_mib"] == max(each["rss_mib"] for each in logged)
    host.destroy()
    assert metrics(user.context(), "a").summary.samples == len(logged)


def test_an_old_sample_is_stale_and_a_pending_job_has_none(user, host, monkeypatch):
    monkeypatch.setattr(f"{metrics.__module__}._WAIT_SECONDS", 0)
    context = user.context()
    open_run(context, "waits", "n", ["true"])
    waiting = metrics(context, "waits")
    assert (waiting.state, waiting.time) == ("pending", None) and "nothing to measure yet" in waiting.describe()

    workspace, supervisor = submit(user)
    eventually(lambda: metrics(context, "a").time)
    supervisor.suspend()
    # Simulates the minute that would pass.
    folder = job_state.folder_of(str(workspace), "a")
    sample = job_state.read(folder, job_samples.SAMPLE)
    job_state.write(folder, job_samples.SAMPLE, sample | {"time": sample["time"] - 60})
    found = metrics(context, "a")
    assert (found.state, found.stale, found.age_seconds >= 60) == ("running", True, True)
    assert user.json("job", "cancel", "a")["state"] == "cancelled"


def test_a_hanging_nvidia_smi_holds_up_neither_samples_nor_the_end(user, host):
    faults.hang(host.gpus)
    job = Supervised(user, host, "a", UNTIL_GO, gpus=host.gpus.uuids[:1], record=True).start()
    log = Path(job_samples.resource_log_of(str(job.workspace), "a"))
    eventually(lambda: log.exists() and log.read_text().count("\n") >= 2)
    sample = json.loads(log.read_text().splitlines()[1])
    assert (sample["processes"], sample["gpus"], sample["gpu_error"]) == (1, [], "nvidia-smi does not answer")
    hung = faults.hung_processes(host.gpus)
    assert len(hung) <= 2
    (host.home / "go").touch()
    assert job.end()["state"] == "succeeded"
    eventually(lambda: not any(map(is_alive, hung)))


@pytest.mark.parametrize("count", [10, 2001, 9999])
def test_a_full_log_is_thinned_and_still_covers_the_whole_job(tmp_path, count):
    log = job_samples.ResourceLog(str(tmp_path / "log"))
    for number in range(count):
        log.add({"time": number})
    log.catch_up()
    times = [json.loads(line)["time"] for line in (tmp_path / "log").read_text().splitlines()]
    assert len(times) <= job_samples.MOST_LINES
    assert times == sorted({*range(0, count, log.every), count - 1})
