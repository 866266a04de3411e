"""The Mac is a Linux host with no /proc or /sys, and stand-ins for sysctl, vm_stat, ioreg and ps."""

import pytest

from gpupool.demo.simulated_mac import SimulatedMac
from tests.hardware.jobs import sample_with_gpus, start_job
from tests.lab import needs_root
from tests.user import eventually

pytestmark = needs_root

HIDE_PROC = "mkdir /run/proc; mount --rbind /proc /run/proc; mount -t tmpfs tmpfs /proc; mount -t tmpfs tmpfs /sys"
# Linux's ps needs /proc, and gets it back for itself alone.
PS = '#!/bin/sh\nexec unshare --mount sh -c \'mount --rbind /run/proc /proc; exec /usr/bin/ps "$@"\' ps "$@"\n'
# The orphan leaves its session and its parent at once, so only its variables show whose it is.
TREE = '(setsid sleep 601 &); touch "$HOME/ready"; exec sleep 600'


@pytest.fixture
def mac(lab, user):
    host = lab.host("mac", gpus=0, own_system=True)
    host.run(HIDE_PROC)
    host.mac = SimulatedMac(host.bin)
    (host.bin / "ps").write_text(PS)
    (host.bin / "ps").chmod(0o755)
    user.enrol(host)
    return host


def test_status_claims_and_a_run(user, mac):
    server = user.server("mac")
    figures = [server[name] for name in ("error", "cpu_cores", "load_1m", "ram_total_mib", "ram_available_mib")]
    assert figures == [None, 16, 1.52, 65536, 16384]
    (gpu,) = server["gpus"]
    assert (gpu["name"], gpu["memory_total_mib"], gpu["memory_used_mib"], gpu["free"]) == (
        "Apple M3 Max",
        65536,
        400,
        True,
    )

    assert user.json("run", "--name", "fit", "--gpu-model", "m3", "--", "true")["exit_code"] == 0
    mac.mac.use_gpu(30000, 0)
    assert "in use" in user.refusal(3, "claim", "--task", "t")


def test_a_job_is_measured_and_cancelled_with_its_orphan(user, mac):
    job = start_job(user, "mac", command=["sh", "-c", TREE])
    eventually((mac.home / "ready").exists)
    assert job["gpus"] == ["APPLE-0"]
    mac.mac.use_gpu(9000, 88)
    sample = sample_with_gpus(user, job)
    assert (sample.processes, sample.gpus[0].memory_used_mib, sample.gpus[0].utilization_percent) == (2, 9000, 88)
    assert sample.rss_mib > 0

    # Naming the job's variables in its arguments does not make a process the job's.
    marks = f"GPUPOOL_RUN={job['id']} GPUPOOL_WORKSPACE={job['workspace']}"
    mac.run(f"env -i setsid sh -c 'sleep 602; :' {marks} </dev/null >/dev/null 2>&1 &")
    assert user.json("job", "cancel", job["id"])["state"] == "cancelled"
    left = mac.run("ps -A -ocommand=").stdout.splitlines()
    assert [line for line in left if line.startswith("sleep")] == ["sleep 602"]
