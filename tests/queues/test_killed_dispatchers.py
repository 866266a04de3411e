"""200 queued jobs on 8 hosts, while dispatchers are killed at random."""

import os
import random
import signal
import time
from collections import Counter

from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.submit import submit
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.views import list_jobs
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run
from ansible_collections.gpupool.core.plugins.plugin_utils.queues.manage import set_queue

JOBS, HOSTS = 200, 8
# The jobs are the witnesses: each makes a folder for each of its GPUs, which fails while another job has that GPU.
WITNESS = """
cd "$1" && echo "$GPUPOOL_RUN $(echo "$CUDA_VISIBLE_DEVICES" | tr , ' ' | wc -w)" >> ran
for gpu in $(echo "$CUDA_VISIBLE_DEVICES" | tr , ' '); do mkdir "$gpu" || echo "$GPUPOOL_RUN $gpu" >> shared; done
sleep "$2"
for gpu in $(echo "$CUDA_VISIBLE_DEVICES" | tr , ' '); do rmdir "$gpu"; done
"""


def test_each_job_runs_once_and_no_gpu_is_shared(lab, user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local/share"))
    chance, context, witness = random.Random(5), user.context(), lab.folder / "witness"
    witness.mkdir()
    for number in range(HOSTS):
        user.enrol(lab.host(f"h{number}", gpus=4))
    set_queue(context, "default", held=True)
    sizes = {f"j{number}": chance.choice([1, 1, 1, 1, 2, 4]) for number in range(JOBS)}
    for name, gpus in sizes.items():
        command = ["sh", "-c", WITNESS, "witness", str(witness), f"{chance.uniform(0.2, 3):.1f}"]
        submit(context, JobRequest(command, name=name, request_id=name, gpus=gpus, priority=chance.randint(0, 2)))
    set_queue(context, "default", held=False)

    # The third has a home of its own, as on another machine, so no local lock keeps it from the others.
    starters = [user, user, user.teammate("ada-elsewhere")]

    def dispatcher(place):
        return starters[place].start("gpupool", "tick", "--agent", "ada", stdout=log, stderr=log)

    def starts():
        return len(context.memory.log("audit.jsonl", '"job.start"'))

    kills = 0
    with open(lab.folder / "dispatchers.log", "w") as log:
        dispatchers = [dispatcher(place) for place in range(len(starters))]
        try:
            # By progress and not by the clock, so that kills fall among starts on a machine of any speed.
            next_kill, progress_at, last = 1, time.monotonic(), 0
            while any(job.may_need_starting for job in context.state().all(Run)):
                if (count := starts()) != last:
                    progress_at, last = time.monotonic(), count
                assert time.monotonic() - progress_at < 600, "dispatching has stopped"
                if count >= next_kill:
                    victim = chance.choice(dispatchers)
                    if victim.poll() is None:
                        os.kill(victim.pid, signal.SIGKILL)
                        victim.wait()
                        kills += 1
                    next_kill = count + chance.randint(1, 8)
                dispatchers = [each if each.poll() is None else dispatcher(n) for n, each in enumerate(dispatchers)]
                time.sleep(chance.uniform(0.1, 0.4))
        finally:
            for each in dispatchers:
                each.kill()
                each.wait()

    while any(job.state == "running" for job in list_jobs(context, finished=0)):
        time.sleep(0.5)
    ran = [line.split() for line in (witness / "ran").read_text().splitlines()]
    assert Counter(name for name, _ in ran) == dict.fromkeys(sizes, 1)
    assert {name: int(gpus) for name, gpus in ran} == sizes
    assert not (witness / "shared").exists()
    assert Counter(job.state for job in list_jobs(context, finished=None)) == {"succeeded": JOBS}
    assert kills >= 10
    print(f"{kills} dispatchers killed; {starts() - JOBS} starts repeated")
